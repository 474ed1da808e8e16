package io.stele.testing;

import java.io.IOException;
import java.time.Duration;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.Waiter;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.regionserver.HRegion;
import org.apache.hadoop.hbase.regionserver.RegionCoprocessorHost;

/** The calls of an {@link HRegion} that {@link Admin} can answer. */
record RegionStandIn(HBaseTestingUtility utility, RunningServer server, RegionInfo region) {
  private static final Duration LONGEST_COMPACTION = Duration.ofMinutes(10);
  private static final long POLL_MILLIS = 10;

  public RegionInfo getRegionInfo() {
    return region;
  }

  public TableDescriptor getTableDescriptor() throws IOException {
    return utility.getAdmin().getDescriptor(region.getTable());
  }

  public RegionCoprocessorHost getCoprocessorHost() throws IOException {
    return StandIn.of(
        RegionCoprocessorHost.class, new CoprocessorHostStandIn(server.coprocessors(region)));
  }

  public HRegion.FlushResult flush(boolean unusedAllFamilies) throws IOException {
    utility.getAdmin().flushRegion(region.getRegionName());
    // Admin does not say whether there was anything to flush, so a test that asks is refused.
    return StandIn.of(HRegion.FlushResult.class, new Object());
  }

  public void compact(boolean major) throws IOException {
    if (major) {
      utility.getAdmin().majorCompactRegion(region.getRegionName());
    } else {
      utility.getAdmin().compactRegion(region.getRegionName());
    }
    waitForFlushesAndCompactions();
  }

  public void waitForFlushesAndCompactions() throws IOException {
    Admin admin = utility.getAdmin();
    awaitCompactions(
        utility,
        () -> admin.getCompactionStateForRegion(region.getRegionName()) == CompactionState.NONE);
  }

  static void awaitCompactions(HBaseTestingUtility utility, Waiter.Predicate<IOException> ended)
      throws IOException {
    utility.waitFor(LONGEST_COMPACTION.toMillis(), POLL_MILLIS, ended);
  }
}
