package io.stele.hbase.internal.host;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.ConcurrentMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.RawCellBuilder;
import org.apache.hadoop.hbase.RawCellBuilderFactory;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.coprocessor.BaseEnvironment;
import org.apache.hadoop.hbase.coprocessor.MetricsCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.metrics.MetricRegistry;
import org.apache.hadoop.hbase.regionserver.OnlineRegions;
import org.apache.hadoop.hbase.regionserver.Region;
import org.jspecify.annotations.Nullable;

/** What one coprocessor of one region sees. */
final class RegionEnvironment extends BaseEnvironment<RegionCoprocessor>
    implements RegionCoprocessorEnvironment {
  private final StoreHost host;
  private final HostedRegion region;

  /** Made when first asked for, since that starts Hadoop's metrics. Guarded by this. */
  private @Nullable MetricRegistry metrics;

  RegionEnvironment(
      RegionCoprocessor instance, CoprocessorSpec spec, int sequence, HostedRegion region) {
    super(instance, spec.priority(), sequence, spec.configuration(region.configuration()));
    this.host = region.table.host;
    this.region = region;
  }

  @Override
  public Region getRegion() {
    return region;
  }

  @Override
  public RegionInfo getRegionInfo() {
    return region.getRegionInfo();
  }

  @Override
  public OnlineRegions getOnlineRegions() {
    return host;
  }

  @Override
  public ConcurrentMap<String, Object> getSharedData() {
    return host.sharedData(getInstance().getClass());
  }

  @Override
  public ServerName getServerName() {
    return host.serverName();
  }

  @Override
  public Connection getConnection() {
    try {
      return host.connection();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Connection createConnection(Configuration conf) throws IOException {
    return host.createConnection(conf);
  }

  @Override
  public synchronized MetricRegistry getMetricRegistryForRegionServer() {
    if (metrics == null) {
      metrics =
          MetricsCoprocessor.createRegistryForRegionCoprocessor(getInstance().getClass().getName());
    }
    return metrics;
  }

  @Override
  public RawCellBuilder getCellBuilder() {
    return RawCellBuilderFactory.create();
  }

  @Override
  public void shutdown() {
    super.shutdown();
    synchronized (this) {
      if (metrics != null) {
        MetricsCoprocessor.removeRegistry(metrics);
      }
    }
  }
}
