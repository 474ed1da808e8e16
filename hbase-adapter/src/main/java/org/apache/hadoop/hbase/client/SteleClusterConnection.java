package org.apache.hadoop.hbase.client;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.MasterNotRunningException;
import org.apache.hadoop.hbase.RegionLocations;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.client.backoff.ClientBackoffPolicy;
import org.apache.hadoop.hbase.client.backoff.ClientBackoffPolicyFactory;
import org.apache.hadoop.hbase.ipc.RpcControllerFactory;
import org.apache.hadoop.hbase.shaded.protobuf.generated.AdminProtos.AdminService;
import org.jspecify.annotations.NullMarked;
import org.jspecify.annotations.Nullable;

/**
 * Not for applications. What {@link ClusterConnection} adds to {@link Connection}: questions about
 * tables and regions are answered through the public API, and the parts of HBase's RPC client are
 * refused. Some of those are package-private, which is why this class is in HBase's package.
 */
@NullMarked
public abstract class SteleClusterConnection implements ClusterConnection {
  protected SteleClusterConnection() {}

  /** Defines a class in this package, where it can override package-private methods. */
  public static Class<?> define(byte[] classFile) throws IllegalAccessException {
    return MethodHandles.lookup().defineClass(classFile);
  }

  /** Returns the refusal of a method, given as {@code Class.method}. */
  public static UnsupportedOperationException needsCluster(String method) {
    return new UnsupportedOperationException(
        method
            + " needs a real cluster: it is a private part of HBase's RPC client, and an embedded"
            + " Stele makes no RPC. Use Table and Admin, or connect to 'stele serve'.");
  }

  // Tables

  @Override
  @SuppressWarnings("deprecation")
  public boolean isMasterRunning() throws MasterNotRunningException {
    if (isClosed()) {
      throw new MasterNotRunningException("The connection is closed");
    }
    return true;
  }

  @Override
  @SuppressWarnings("deprecation")
  public boolean isTableAvailable(TableName table, byte @Nullable [][] splitRows)
      throws IOException {
    try (Admin admin = getAdmin()) {
      return admin.isTableAvailable(table, splitRows);
    }
  }

  @Override
  public boolean isTableEnabled(TableName table) throws IOException {
    try (Admin admin = getAdmin()) {
      return admin.isTableEnabled(table);
    }
  }

  @Override
  public boolean isTableDisabled(TableName table) throws IOException {
    return !isTableEnabled(table);
  }

  @Override
  public TableState getTableState(TableName table) throws IOException {
    return new TableState(
        table, isTableEnabled(table) ? TableState.State.ENABLED : TableState.State.DISABLED);
  }

  // Regions. Their locations come straight from the catalog, so there is no cache to keep.

  @Override
  public HRegionLocation locateRegion(TableName table, byte[] row) throws IOException {
    try (RegionLocator locator = getRegionLocator(table)) {
      return locator.getRegionLocation(row);
    }
  }

  @Override
  public HRegionLocation locateRegion(byte[] region) throws IOException {
    return locateRegion(RegionInfo.getTable(region), RegionInfo.getStartKey(region));
  }

  @Override
  public RegionLocations locateRegion(TableName table, byte[] row, boolean cached, boolean retry)
      throws IOException {
    return new RegionLocations(locateRegion(table, row));
  }

  @Override
  public RegionLocations locateRegion(
      TableName table, byte[] row, boolean cached, boolean retry, int replica) throws IOException {
    return locateRegion(table, row, cached, retry);
  }

  @Override
  public HRegionLocation getRegionLocation(TableName table, byte[] row, boolean reload)
      throws IOException {
    return reload ? relocateRegion(table, row) : locateRegion(table, row);
  }

  @Override
  public HRegionLocation relocateRegion(TableName table, byte[] row) throws IOException {
    if (isTableDisabled(table)) {
      throw new TableNotEnabledException(table + " is disabled.");
    }
    return locateRegion(table, row);
  }

  @Override
  public RegionLocations relocateRegion(TableName table, byte[] row, int replica)
      throws IOException {
    return new RegionLocations(relocateRegion(table, row));
  }

  @Override
  public List<HRegionLocation> locateRegions(TableName table) throws IOException {
    try (RegionLocator locator = getRegionLocator(table)) {
      return locator.getAllRegionLocations();
    }
  }

  @Override
  public List<HRegionLocation> locateRegions(TableName table, boolean cached, boolean offline)
      throws IOException {
    return locateRegions(table);
  }

  @Override
  public void clearRegionLocationCache() {}

  @Override
  public void clearRegionCache(TableName table) {}

  @Override
  public void clearCaches(ServerName server) {}

  @Override
  public void cacheLocation(TableName table, RegionLocations location) {}

  @Override
  public void updateCachedLocations(
      TableName table, byte[] region, byte[] row, Object exception, ServerName source) {}

  /** Only 2.2 and 2.3 have it. */
  public void deleteCachedRegionLocation(HRegionLocation location) {}

  // Settings

  @Override
  public ConnectionConfiguration getConnectionConfiguration() {
    return new ConnectionConfiguration(getConfiguration());
  }

  @Override
  public RpcControllerFactory getRpcControllerFactory() {
    return RpcControllerFactory.instantiate(getConfiguration());
  }

  @Override
  public ClientBackoffPolicy getBackoffPolicy() {
    return ClientBackoffPolicyFactory.create(getConfiguration());
  }

  /** As in a client that does not keep them. */
  @Override
  public @Nullable ServerStatisticTracker getStatisticsTracker() {
    return null;
  }

  /** As in a client that does not keep them. */
  @Override
  public @Nullable MetricsConnection getConnectionMetrics() {
    return null;
  }

  @Override
  public boolean hasCellBlockSupport() {
    return false;
  }

  // HBase's RPC client

  @Override
  public MasterKeepAliveConnection getMaster() {
    throw needsCluster("ClusterConnection.getMaster");
  }

  @Override
  public AdminService.BlockingInterface getAdminForMaster() {
    throw needsCluster("ClusterConnection.getAdminForMaster");
  }

  @Override
  public AdminService.BlockingInterface getAdmin(ServerName server) {
    throw needsCluster("ClusterConnection.getAdmin(ServerName)");
  }

  @Override
  public NonceGenerator getNonceGenerator() {
    throw needsCluster("ClusterConnection.getNonceGenerator");
  }

  @Override
  public AsyncProcess getAsyncProcess() {
    throw needsCluster("ClusterConnection.getAsyncProcess");
  }

  @Override
  public RpcRetryingCallerFactory getNewRpcRetryingCallerFactory(Configuration configuration) {
    throw needsCluster("ClusterConnection.getNewRpcRetryingCallerFactory");
  }

  @Override
  public RpcRetryingCallerFactory getRpcRetryingCallerFactory() {
    throw needsCluster("ClusterConnection.getRpcRetryingCallerFactory");
  }

  @Override
  public ConnectionRegistry getConnectionRegistry() {
    throw needsCluster("ClusterConnection.getConnectionRegistry");
  }

  @Override
  public List<ServerName> getLiveRegionServers(Supplier<ServerName> master, int count) {
    throw needsCluster("ClusterConnection.getLiveRegionServers");
  }

  @Override
  public List<ServerName> getAllBootstrapNodes(ServerName server) {
    throw needsCluster("ClusterConnection.getAllBootstrapNodes");
  }
}
