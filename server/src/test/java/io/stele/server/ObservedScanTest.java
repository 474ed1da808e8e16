package io.stele.server;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.regionserver.InternalScanner;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;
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
