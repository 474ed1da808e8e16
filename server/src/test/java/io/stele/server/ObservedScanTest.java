package io.stele.server;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.hbase.ArrayBackedTag;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.Tag;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.regionserver.InternalScanner;
import org.apache.hadoop.hbase.regionserver.RegionScanner;
import org.apache.hadoop.hbase.regionserver.ScanType;
import org.apache.hadoop.hbase.regionserver.ScannerContext;
import org.apache.hadoop.hbase.regionserver.Store;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionRequest;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;
import org.apache.hadoop.hbase.wal.WALEdit;
import org.apache.hbase.thirdparty.com.google.common.reflect.Reflection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A client's reads of a table with observers. */
class ObservedScanTest extends CoprocessorCase {
  public static class SeesFilteredRows extends Observer {
    @Override
    public boolean postScannerFilterRow(
        ObserverContext<RegionCoprocessorEnvironment> context,
        InternalScanner scanner,
        Cell first,
        boolean more) {
      EVENTS.add(first.getType() + " " + Bytes.toString(CellUtil.cloneRow(first)));
      return more;
    }
  }

  public static class TakesLongOverFilteredRows extends Observer {
    @Override
    public boolean postScannerFilterRow(
        ObserverContext<RegionCoprocessorEnvironment> context,
        InternalScanner scanner,
        Cell first,
        boolean more) {
      advanceSeconds(31);
      return more;
    }
  }

  public static class FailsItsSecondCall extends Observer {
    private final AtomicInteger calls = new AtomicInteger();

    @Override
    public boolean postScannerNext(
        ObserverContext<RegionCoprocessorEnvironment> context,
        InternalScanner scanner,
        List<Result> results,
        int limit,
        boolean more)
        throws IOException {
      if (calls.incrementAndGet() == 2) {
        EVENTS.add("failed");
        throw new IOException("Not now");
      }
      return more;
    }
  }

  public static class FailsOnceInsideTheScanner extends Observer {
    private final AtomicInteger rows = new AtomicInteger();

    @Override
    public RegionScanner postScannerOpen(
        ObserverContext<RegionCoprocessorEnvironment> context, Scan scan, RegionScanner stored) {
      InvocationHandler failing =
          (proxy, method, arguments) -> {
            if (method.getName().equals("nextRaw") && rows.incrementAndGet() == 2) {
              EVENTS.add("failed");
              throw new IllegalStateException("Not now");
            }
            return method.invoke(stored, arguments);
          };
      return Reflection.newProxy(RegionScanner.class, failing);
    }
  }

  public static class Tags extends Observer {
    private static final byte TYPE = 70;

    @Override
    public void prePut(
        ObserverContext<RegionCoprocessorEnvironment> context,
        Put put,
        WALEdit edit,
        Durability durability) {
      tag(put);
    }

    @Override
    public void preDelete(
        ObserverContext<RegionCoprocessorEnvironment> context,
        Delete delete,
        WALEdit edit,
        Durability durability) {
      tag(delete);
    }

    private static void tag(Mutation mutation) {
      List<Tag> tags = List.of(new ArrayBackedTag(TYPE, mutation.getRow()));
      mutation.getFamilyCellMap().get(F).replaceAll(cell -> PrivateCellUtil.createCell(cell, tags));
    }

    @Override
    public boolean postScannerNext(
        ObserverContext<RegionCoprocessorEnvironment> context,
        InternalScanner scanner,
        List<Result> results,
        int limit,
        boolean more) {
      results.forEach(result -> postGetOp(context, null, result.listCells()));
      return more;
    }

    @Override
    public void postGetOp(
        ObserverContext<RegionCoprocessorEnvironment> context, Get get, List<Cell> cells) {
      EVENTS.add(
          PrivateCellUtil.getTag(cells.get(0), TYPE).map(Tag::getValueAsString).orElse("none"));
    }

    @Override
    public InternalScanner preCompact(
        ObserverContext<RegionCoprocessorEnvironment> context,
        Store store,
        InternalScanner scanner,
        ScanType type,
        CompactionLifeCycleTracker tracker,
        CompactionRequest request) {
      return new InternalScanner() {
        @Override
        public boolean next(List<Cell> cells, ScannerContext limits) throws IOException {
          return scanner.next(cells, limits);
        }

        @Override
        public void close() throws IOException {
          scanner.close();
        }
      };
    }
  }

  private static void advanceSeconds(int seconds) {
    long later = EnvironmentEdgeManager.currentTime() + seconds * 1000L;
    EnvironmentEdgeManager.injectEdge(() -> later);
  }

  private Table filled(Route route, Class<?> observer) throws IOException {
    Connection connection = open(route);
    connection.getAdmin().createTable(observedBy(observer));
    Table table = connection.getTable(T);
    table.put(List.of(put("a"), put("b"), put("c")));
    return table;
  }

  @Test
  void anObserverSeesTheFirstCellOfEachRowThatAFilterRefuses() throws IOException {
    Table table = filled(Route.EMBEDDED, SeesFilteredRows.class);
    assertThat(rows(table, new Scan().addColumn(F, toBytes("absent")))).isEmpty();
    assertThat(events()).isEmpty();
    assertThat(rows(table, new Scan().setFilter(new PrefixFilter(toBytes("c")))))
        .containsExactly("c");
    assertThat(events()).startsWith("Put a");
  }

  @ParameterizedTest
  @EnumSource
  void aScanGoesOnAfterAFailureThatMayPass(Route route) throws IOException {
    Table table = filled(route, FailsItsSecondCall.class);
    assertThat(rows(table, new Scan().setCaching(1))).containsExactly("a", "b", "c");
    assertThat(events()).containsExactly("failed");
  }

  @ParameterizedTest
  @EnumSource
  void aScanGoesOnAfterAnUncheckedFailureOfItsScanner(Route route) throws IOException {
    Table table = filled(route, FailsOnceInsideTheScanner.class);
    assertThat(rows(table, new Scan())).containsExactly("a", "b", "c");
    assertThat(events()).containsExactly("failed");
  }

  @Test
  void aSlowScanTellsItsPlace() throws IOException {
    Table table = filled(Route.EMBEDDED, TakesLongOverFilteredRows.class);
    Scan scan = new Scan().setFilter(new PrefixFilter(toBytes("c"))).setNeedCursorResult(true);
    try (ResultScanner scanner = table.getScanner(scan)) {
      assertThat(scanner.next().getCursor().getRow()).isEqualTo(toBytes("a"));
    }
  }

  @Test
  void aLeaseThatHasEndedIsNotRenewed() throws IOException {
    try (ResultScanner scanner =
        filled(Route.EMBEDDED, Observer.class).getScanner(new Scan().setCaching(1))) {
      scanner.next();
      advanceSeconds(59);
      assertThat(scanner.renewLease()).isTrue();
      advanceSeconds(61);
      assertThat(scanner.renewLease()).isFalse();
    }
  }

  @Test
  void anObserversTagsOutlastARestartAndACompaction() throws IOException {
    try (Connection first = embedded()) {
      first.getAdmin().createTable(observedBy(Tags.class));
      first.getTable(T).put(List.of(put("a"), put("b").setTTL(3_600_000)));
      first.getTable(T).get(new Get(toBytes("a")));
    }
    Connection second = embedded();
    second.getTable(T).get(new Get(toBytes("b")));
    second.getAdmin().flush(T);
    second.getAdmin().majorCompact(T);
    second.getTable(T).get(new Get(toBytes("a")));
    assertThat(second.getTable(T).get(new Get(toBytes("b"))).value()).isEqualTo(toBytes("b"));
    assertThat(events()).containsExactly("a", "b", "a", "b");
  }

  @Test
  void aMarkerKeepsItsTagAndStillDeletes() throws IOException {
    Table table = filled(Route.EMBEDDED, Tags.class);
    table.delete(new Delete(toBytes("a")).addColumns(F, Q));
    embedded().getAdmin().flush(T);
    assertThat(rows(table, new Scan())).containsExactly("b", "c");
    events();
    try (ResultScanner raw = table.getScanner(new Scan().setRaw(true).setLimit(1))) {
      assertThat(raw.next().rawCells()[0].getType()).isEqualTo(Cell.Type.DeleteColumn);
    }
    assertThat(events()).containsExactly("a");
  }

  @Test
  void aCompactionThatLeavesNothingStillHasItsTime() throws IOException {
    Table table = filled(Route.EMBEDDED, Observer.class);
    for (String row : List.of("a", "b", "c")) {
      table.delete(new Delete(toBytes(row)));
    }
    Admin admin = embedded().getAdmin();
    admin.flush(T);
    advanceSeconds(1);
    assertThat(admin.getLastMajorCompactionTimestamp(T)).isZero();
    admin.majorCompact(T);
    assertThat(admin.getLastMajorCompactionTimestamp(T))
        .isEqualTo(EnvironmentEdgeManager.currentTime());
  }

  @Test
  void aClientGetsNoTagThatItsCodecDrops() throws IOException {
    Table table = filled(Route.EMBEDDED, Observer.class);
    table.put(put("0").setTTL(3_600_000));
    try (ResultScanner scanner = table.getScanner(new Scan())) {
      assertThat(List.of(scanner.next(), table.get(new Get(toBytes("0")))))
          .extracting(result -> result.rawCells()[0].getTagsLength())
          .containsExactly(0, 0);
    }
  }
}
