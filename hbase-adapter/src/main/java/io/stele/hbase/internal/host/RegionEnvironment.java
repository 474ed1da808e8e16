package io.stele.hbase.internal.host;

import io.stele.hbase.internal.loading.CoprocessorKind;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.ConcurrentMap;
import org.apache.hadoop.hbase.RawCellBuilder;
import org.apache.hadoop.hbase.RawCellBuilderFactory;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.coprocessor.MetricsCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.metrics.MetricRegistry;
import org.apache.hadoop.hbase.regionserver.OnlineRegions;
import org.apache.hadoop.hbase.regionserver.Region;

/** What one coprocessor of one region sees. */
final class RegionEnvironment extends HostEnvironment<RegionCoprocessor>
    implements RegionCoprocessorEnvironment {
  private final HostedRegion region;

  RegionEnvironment(
      RegionCoprocessor instance, CoprocessorSpec spec, int sequence, HostedRegion region) {
    super(
        instance,
        spec.priority(),
        sequence,
        spec.configuration(region.configuration()),
        region.table.host);
    this.region = region;
  }

  @Override
  void checkStarted() throws IOException {
    Optional<RegionObserver> observer = getInstance().getRegionObserver();
    if (observer.isPresent()) {
      CoprocessorKind.REGION.checkObserver(
          getInstance().getClass(), observer.get().getClass(), host.configuration());
    }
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
  public MetricRegistry getMetricRegistryForRegionServer() {
    return metrics(MetricsCoprocessor::createRegistryForRegionCoprocessor);
  }

  @Override
  public RawCellBuilder getCellBuilder() {
    return RawCellBuilderFactory.create();
  }
}
