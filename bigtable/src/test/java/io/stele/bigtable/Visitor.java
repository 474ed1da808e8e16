package io.stele.bigtable;

import static java.util.Objects.requireNonNull;

import com.google.cloud.bigtable.admin.v2.BigtableTableAdminClient;
import com.google.cloud.bigtable.admin.v2.models.CreateTableRequest;
import com.google.cloud.bigtable.data.v2.BigtableDataClient;
import com.google.cloud.bigtable.data.v2.models.ReadModifyWriteRow;
import com.google.cloud.bigtable.data.v2.models.TableId;
import java.io.IOException;

/**
 * A program for the tests of the {@code stele} command: it counts its visits to the server in
 * {@code BIGTABLE_EMULATOR_HOST}.
 */
public final class Visitor {
  private Visitor() {}

  public static void main(String[] unused) throws IOException {
    // Without it, Google's client would look for credentials.
    requireNonNull(System.getenv("BIGTABLE_EMULATOR_HOST"));
    try (BigtableTableAdminClient admin = BigtableTableAdminClient.create("p", "default");
        BigtableDataClient data = BigtableDataClient.create("p", "default")) {
      if (!admin.exists("visits")) {
        admin.createTable(CreateTableRequest.of("visits").addFamily("f"));
      }
      System.out.println(
          data.readModifyWriteRow(
                  ReadModifyWriteRow.create(TableId.of("visits"), "r").append("f", "q", "x"))
              .getCells()
              .get(0)
              .getValue()
              .toStringUtf8());
    }
  }
}
