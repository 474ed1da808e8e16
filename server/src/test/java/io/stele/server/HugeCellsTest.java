package io.stele.server;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.stele.Stele;
import io.stele.engine.Batch;
import io.stele.engine.Family;
import io.stele.engine.Store;
import io.stele.engine.TableSchema;
import io.stele.engine.Upkeep;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Reads and a compaction merge so many files that one cell of each would fill the heap. */
@Tag("slow")
class HugeCellsTest {
  private static final TableName T = TableName.valueOf("t");
  private static final int FILES = 24;
  private static final int CELL_BYTES = 6_000_000;

  @Test
  @Timeout(300)
  void aMergeHoldsOneOfThem(@TempDir Path directory) throws Exception {
    try (Store store = Stele.open(directory.resolve("store"))) {
      store.schema().createTable(TableSchema.of("t", Family.named("f")).withUpkeep(Upkeep.NONE));
      byte[] value = new byte[CELL_BYTES];
      for (int file = 1; file <= FILES; file++) {
        Arrays.fill(value, (byte) file);
        String row = file == 5 ? "a" : file == 9 ? "c" : "b";
        store.write(new Batch().put("t", toBytes(row), "f", toBytes("q"), file, value));
        store.maintenance().flush();
      }
    }
    try (SmallServer server = new SmallServer(directory.resolve("store"));
        Connection hbase = server.connect();
        Table table = hbase.getTable(T)) {
      Callable<Void> calls =
          () -> {
            checkReads(table);
            hbase
                .getAdmin()
                .modifyTable(
                    TableDescriptorBuilder.newBuilder(table.getDescriptor())
                        .setCompactionEnabled(true)
                        .build());
            hbase.getAdmin().majorCompact(T);
            checkReads(table);
            return null;
          };
      server.atOnce(List.of(calls));
      assertThat(
              hbase
                  .getAdmin()
                  .getRegionMetrics(
                      hbase.getRegionLocator(T).getRegionLocation(toBytes("a")).getServerName(), T))
          .singleElement()
          .satisfies(region -> assertThat(region.getStoreFileCount()).isOne());
    }
  }

  private static void checkReads(Table table) throws IOException {
    assertThat(describe(table.get(new Get(toBytes("b"))))).isEqualTo("b" + FILES);
    assertThat(rows(table, new Scan())).containsExactly("a5", "b" + FILES, "c9");
    assertThat(rows(table, new Scan().setReversed(true))).containsExactly("c9", "b" + FILES, "a5");
  }

  private static List<String> rows(Table table, Scan scan) throws IOException {
    List<String> rows = new ArrayList<>();
    table.getScanner(scan).forEach(row -> rows.add(describe(row)));
    return rows;
  }

  /** Returns the row and the timestamp, with which the value must be filled. */
  private static String describe(Result row) {
    Cell cell = row.rawCells()[0];
    byte[] expected = new byte[CELL_BYTES];
    Arrays.fill(expected, (byte) cell.getTimestamp());
    assertThat(Arrays.mismatch(CellUtil.cloneValue(cell), expected)).isEqualTo(-1);
    return Bytes.toString(row.getRow()) + cell.getTimestamp();
  }
}
