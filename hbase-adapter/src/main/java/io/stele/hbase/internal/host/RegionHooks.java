package io.stele.hbase.internal.host;

import io.stele.hbase.internal.loading.CoprocessorKind;
import io.stele.hbase.internal.table.RelocatingLoader;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.coprocessor.EndpointObserver;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;

/** The started coprocessors of one region. */
final class RegionHooks {
  private static final String SKIP_REPEATS = "hbase.skip.load.duplicate.table.coprocessor";

  /** Those of a region whose coprocessors are still starting. */
  static final RegionHooks NONE = new RegionHooks(List.of());

  final List<RegionEnvironment> environments;
  final ObserverChain<RegionObserver, RegionCoprocessorEnvironment> observers;

  // The observers for the hooks that cost something even if nobody listens.
  final ObserverChain<RegionObserver, RegionCoprocessorEnvironment> ofFilteredRows;
  final ObserverChain<RegionObserver, RegionCoprocessorEnvironment> ofStoreScanners;

  private final ObserverChain<EndpointObserver, RegionCoprocessorEnvironment> ofEndpoints;
  private final RegionServices services =
      RelocatingLoader.create("ProtobufServices", RegionServices.class);

  private RegionHooks(List<RegionEnvironment> environments) {
    this.environments = environments;
    observers = ObserverChain.of(environments, RegionCoprocessor::getRegionObserver);
    ofFilteredRows = observers.overriding(RegionObserver.class, "postScannerFilterRow");
    ofStoreScanners = observers.overriding(RegionObserver.class, "preStoreScannerOpen");
    ofEndpoints = ObserverChain.of(environments, RegionCoprocessor::getEndpointObserver);
    environments.forEach(each -> services.register(each.getInstance()));
  }

  /** Starts all of a region's coprocessors, or none. */
  static RegionHooks start(HostedRegion region, List<CoprocessorSpec> specs) throws IOException {
    StoreHost host = region.table.host;
    boolean skipsRepeats = region.configuration().getBoolean(SKIP_REPEATS, false);
    List<RegionEnvironment> started =
        HostEnvironment.startAll(
            specs.stream().filter(spec -> !(skipsRepeats && spec.repeatsSite(specs))).toList(),
            (spec, sequence) ->
                new RegionEnvironment(
                    instantiate(host.load(spec, CoprocessorKind.REGION)), spec, sequence, region));
    try {
      return new RegionHooks(started);
    } catch (RuntimeException | Error e) {
      HostEnvironment.stopAll(started);
      throw ObserverChain.failure("of " + region, e);
    }
  }

  @SuppressWarnings("deprecation") // HBase 2 still takes the endpoints of HBase 1.
  private static RegionCoprocessor instantiate(Class<?> type) throws ReflectiveOperationException {
    Object instance = type.getDeclaredConstructor().newInstance();
    return instance instanceof RegionCoprocessor coprocessor
        ? coprocessor
        : new org.apache.hadoop.hbase.coprocessor.CoprocessorServiceBackwardCompatiblity
            .RegionCoprocessorService(
            (org.apache.hadoop.hbase.coprocessor.CoprocessorService) instance);
  }

  byte[] callEndpoint(HostedRegion region, String service, String method, byte[] request)
      throws IOException {
    return services.call(region.getRegionInfo(), service, method, request, ofEndpoints);
  }

  void stop() {
    HostEnvironment.stopAll(environments);
  }
}
