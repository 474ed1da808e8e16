package io.stele.bigtable.internal.admin;

import com.google.bigtable.admin.v2.BigtableTableAdminGrpc;
import io.grpc.ServerServiceDefinition;
import io.stele.bigtable.internal.call.Exchange;
import io.stele.bigtable.internal.call.Methods;
import io.stele.server.internal.access.Grants;

/** {@code google.bigtable.admin.v2.BigtableTableAdmin}. */
public final class AdminService {
  private AdminService() {}

  public static ServerServiceDefinition define(Exchange.Shared shared) {
    Grants grants = shared.terms().grants();
    Methods methods = new Methods(BigtableTableAdminGrpc.SERVICE_NAME, shared);
    TableCalls tables = new TableCalls(grants.store());
    tables.addTo(methods);
    new BackupCalls(grants.store(), tables).addTo(methods);
    new ViewCalls(grants).addTo(methods);
    return methods.build();
  }
}
