package io.stele.testing;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.ClusterMetrics;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.MiniHBaseCluster;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hbase.regionserver.HRegion;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.util.JVMClusterUtil.MasterThread;
import org.apache.hadoop.hbase.util.JVMClusterUtil.RegionServerThread;
import org.jspecify.annotations.Nullable;

/** The calls of a {@link MiniHBaseCluster} that have a meaning with one Stele server. */
record ClusterStandIn(HBaseTestingUtility utility, RunningServer server, Closeable stop) {
  public Configuration getConfiguration() {
    return utility.getConfiguration();
  }

  public Configuration getConf() {
    return getConfiguration();
  }

  public boolean isDistributedCluster() {
    return false;
  }

  public ClusterMetrics getClusterMetrics() throws IOException {
    return utility.getAdmin().getClusterMetrics();
  }

  public boolean waitForActiveAndReadyMaster() throws IOException {
    return utility.getAdmin().getMaster() != null;
  }

  public boolean waitForActiveAndReadyMaster(long unusedMillis) throws IOException {
    return waitForActiveAndReadyMaster();
  }

  public HMaster getMaster() {
    return StandIn.of(HMaster.class, new MasterStandIn(utility, server));
  }

  public List<MasterThread> getMasterThreads() {
    return List.of(new MasterThread(getMaster(), 0));
  }

  public List<MasterThread> getLiveMasterThreads() {
    return getMasterThreads();
  }

  public int getNumLiveRegionServers() throws IOException {
    return utility.getAdmin().getRegionServers().size();
  }

  public HRegionServer getRegionServer(int index) {
    if (index != 0) {
      throw StandIn.refusal("A second server, here number " + index + ",");
    }
    return StandIn.of(HRegionServer.class, regionServer());
  }

  public @Nullable HRegionServer getRegionServer(ServerName wanted) {
    return wanted.equals(server.name()) ? getRegionServer(0) : null;
  }

  public List<RegionServerThread> getRegionServerThreads() {
    return List.of(server.thread(getRegionServer(0)));
  }

  public List<RegionServerThread> getLiveRegionServerThreads() {
    return getRegionServerThreads();
  }

  public int getServerWith(byte[] region) throws IOException {
    return regionServer().getOnlineRegion(region) == null ? -1 : 0;
  }

  public @Nullable ServerName getServerHoldingRegion(TableName unusedTable, byte[] region)
      throws IOException {
    return getServerWith(region) < 0 ? null : server.name();
  }

  public ServerName getServerHoldingMeta() {
    return server.name();
  }

  public List<HRegion> getRegions(TableName table) throws IOException {
    return regionServer().getRegions(table);
  }

  public List<HRegion> getRegions(byte[] table) throws IOException {
    return getRegions(TableName.valueOf(table));
  }

  public List<HRegion> findRegionsForTable(TableName table) throws IOException {
    return getRegions(table);
  }

  public void flushcache() throws IOException {
    for (TableName table : utility.getAdmin().listTableNames()) {
      flushcache(table);
    }
  }

  public void flushcache(TableName table) throws IOException {
    if (hasData(table)) {
      utility.getAdmin().flush(table);
    }
  }

  public void compact(boolean major) throws IOException {
    for (TableName table : utility.getAdmin().listTableNames()) {
      compact(table, major);
    }
  }

  /** Returns when the compaction has ended, unlike {@link Admin#compact}. */
  public void compact(TableName table, boolean major) throws IOException {
    if (!hasData(table)) {
      return;
    }
    Admin admin = utility.getAdmin();
    if (major) {
      admin.majorCompact(table);
    } else {
      admin.compact(table);
    }
    RegionStandIn.awaitCompactions(
        utility, () -> admin.getCompactionState(table) == CompactionState.NONE);
  }

  public void shutdown() throws IOException {
    stop.close();
  }

  public void close() throws IOException {
    shutdown();
  }

  /** A kill loses no write that has returned, so a later start finds the same as after this. */
  public void killAll() throws IOException {
    shutdown();
  }

  /** Has nothing to wait for, since {@link #shutdown} does. */
  public void waitUntilShutDown() {}

  /** HBase passes over a table with no open regions, and Stele does not store hbase:meta. */
  private boolean hasData(TableName table) throws IOException {
    Admin admin = utility.getAdmin();
    return !table.isSystemTable() && admin.tableExists(table) && admin.isTableEnabled(table);
  }

  private RegionServerStandIn regionServer() {
    return new RegionServerStandIn(utility, server);
  }
}
