package io.stele.server;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.engine.access.Grant;
import io.stele.engine.access.Grants;
import io.stele.engine.access.Role;
import io.stele.engine.access.Scope;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.security.AccessDeniedException;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.RequestConverter;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutateRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutateResponse;
import org.apache.phoenix.PhoenixStandIn;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only a server adds to calls on a table with coprocessors: nonces and roles. */
class HostedCallsTest extends CoprocessorCase {
  /** Stores a row for each read, as Phoenix's scans of UPSERT SELECT do. */
  public static final class WritingReads extends Observer {
    @Override
    public void preScannerOpen(ObserverContext<RegionCoprocessorEnvironment> context, Scan scan)
        throws IOException {
      if (scan.getAttribute("write") != null) {
        context.getEnvironment().getRegion().put(put("written"));
      }
    }

    @Override
    public void preGetOp(
        ObserverContext<RegionCoprocessorEnvironment> context, Get get, List<Cell> cells)
        throws IOException {
      EVENTS.add(context.getCaller().orElseThrow().getName());
      context.getEnvironment().getRegion().increment(new Increment(Q).addColumn(F, Q, 1));
    }
  }

  private MutateResponse send(MutateRequest request) throws IOException {
    try (Wire wire = new Wire(server)) {
      return wire.call("Mutate", request).as(MutateResponse.parser());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRetriedIncrementCountsOnceAcrossARestart(boolean conditional) throws IOException {
    Connection connection = open(Route.SERVED);
    connection.getAdmin().createTable(observedBy(Observer.class));
    byte[] region = connection.getAdmin().getRegions(T).get(0).getRegionName();
    Increment increment = new Increment(Q).addColumn(F, Q, 1);
    MutateRequest request =
        conditional
            ? RequestConverter.buildMutateRequest(
                region, Q, F, Q, CompareOperator.EQUAL, null, null, null, increment, 7, 1, false)
            : RequestConverter.buildMutateRequest(region, increment, 7, 1);
    MutateResponse first = send(request);
    assertThat(ProtobufUtil.toResult(first.getResult()).value()).isEqualTo(toBytes(1L));
    assertThat(connection.getTable(T).incrementColumnValue(Q, F, Q, 1)).isEqualTo(2);
    assertThat(send(request)).isEqualTo(first);
    server.close();
    Table table = open(Route.SERVED).getTable(T);
    assertThat(send(request)).isEqualTo(first);
    assertThat(table.get(new Get(Q)).value()).isEqualTo(toBytes(2L));
  }

  @Test
  void aReaderCannotMakeACoprocessorWriteToItsRegion(@TempDir Path keys) throws Exception {
    Certificates certificates = new Certificates(keys);
    start(certificates.options().allowedCoprocessors(Set.of(WritingReads.class.getName())));
    Grants grants = new Grants(store());
    grants.grant(new Grant("root", Scope.STORE, Role.ADMIN, null));
    Connection root = connect(certificates.configure(client(), "root"));
    root.getAdmin().createTable(observedBy(WritingReads.class));
    grants.grant(new Grant("alice", Scope.table("t"), Role.READER, null));
    Table table = connect(certificates.configure(client(), "alice")).getTable(T);
    Scan writing = new Scan().setAttribute("write", Q);

    assertThatThrownBy(() -> rows(table, writing)).isInstanceOf(AccessDeniedException.class);
    assertThatThrownBy(() -> table.get(new Get(Q))).isInstanceOf(AccessDeniedException.class);
    assertThatThrownBy(() -> table.put(put("a"))).isInstanceOf(AccessDeniedException.class);
    assertThat(rows(table, new Scan())).isEmpty();
    assertThat(events()).containsExactly("alice");

    grants.grant(new Grant("alice", Scope.table("t"), Role.WRITER, null));
    assertThat(rows(table, writing)).containsExactly("written");
  }

  @Test
  void onlyAnAdminOfTheStoreUsesATableOfPhoenix(@TempDir Path keys) throws Exception {
    Certificates certificates = new Certificates(keys);
    start(certificates.options().allowedCoprocessors(Set.of("org.apache.phoenix.*")));
    Grants grants = new Grants(store());
    grants.grant(new Grant("root", Scope.STORE, Role.ADMIN, null));
    grants.grant(new Grant("alice", Scope.STORE, Role.WRITER, null));
    Connection root = connect(certificates.configure(client(), "root"));
    root.getAdmin().createTable(observedBy(PhoenixStandIn.class));
    root.getTable(T).put(put("a"));
    Table table = connect(certificates.configure(client(), "alice")).getTable(T);

    assertThatThrownBy(() -> rows(table, new Scan())).hasMessageContaining("admin of the store");
    assertThatThrownBy(() -> table.get(new Get(Q))).isInstanceOf(AccessDeniedException.class);
    assertThatThrownBy(() -> table.put(put("b"))).isInstanceOf(AccessDeniedException.class);
    assertThat(rows(root.getTable(T), new Scan())).containsExactly("a");
  }
}
