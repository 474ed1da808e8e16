package io.stele.hbase.internal.host;

import io.stele.hbase.internal.table.RelocatingLoader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.coprocessor.EndpointObserver;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The started coprocessors of one region. */
final class RegionHooks {
  private static final Logger LOG = LoggerFactory.getLogger(RegionHooks.class);

  /** Those of a region whose coprocessors are still starting. */
  static final RegionHooks NONE = new RegionHooks(List.of());

  final List<RegionEnvironment> environments;
  final ObserverChain<RegionObserver, RegionCoprocessorEnvironment> observers;

  // The observers for the hooks that cost something even if nobody listens.
  final ObserverChain<RegionObserver, RegionCoprocessorEnvironment> ofFilteredRows;
  final ObserverChain<RegionObserver, RegionCoprocessorEnvironment> ofStoreScanners;
  final ObserverChain<RegionObserver, RegionCoprocessorEnvironment> ofDeltas;

  private final ObserverChain<EndpointObserver, RegionCoprocessorEnvironment> ofEndpoints;
  private final RegionServices services =
      RelocatingLoader.create("ProtobufServices", RegionServices.class);

  private RegionHooks(List<RegionEnvironment> environments) {
    this.environments = environments;
    observers = ObserverChain.of(environments, RegionCoprocessor::getRegionObserver);
    ofFilteredRows = observers.overriding(RegionObserver.class, "postScannerFilterRow");
    ofStoreScanners = observers.overriding(RegionObserver.class, "preStoreScannerOpen");
    ofDeltas =
        observers.overriding(
            RegionObserver.class,
            "postIncrementBeforeWAL",
            "postAppendBeforeWAL",
            "postMutationBeforeWAL");
    ofEndpoints = ObserverChain.of(environments, RegionCoprocessor::getEndpointObserver);
    environments.forEach(each -> services.register(each.getInstance()));
  }

  /** Starts all of a region's coprocessors, or none. */
  static RegionHooks start(HostedRegion region, List<CoprocessorSpec> specs) throws IOException {
    List<RegionEnvironment> started = new ArrayList<>();
    boolean done = false;
    try {
      for (CoprocessorSpec spec : specs) {
        try {
          RegionEnvironment environment =
              new RegionEnvironment(instantiate(spec, region), spec, started.size() + 1, region);
          environment.startup();
          started.add(environment);
        } catch (ReflectiveOperationException | RuntimeException | Error e) {
          throw ObserverChain.failure(spec.className(), e);
        }
      }
      RegionHooks hooks = new RegionHooks(List.copyOf(started));
      done = true;
      return hooks;
    } finally {
      if (!done) {
        stop(started);
      }
    }
  }

  private static RegionCoprocessor instantiate(CoprocessorSpec spec, HostedRegion region)
      throws IOException, ReflectiveOperationException {
    Class<?> type = spec.load(spec.configuration(region.configuration()));
    if (!RegionCoprocessor.class.isAssignableFrom(type)) {
      throw new DoNotRetryIOException(
          spec.className() + " does not implement " + RegionCoprocessor.class.getName());
    }
    return type.asSubclass(RegionCoprocessor.class).getDeclaredConstructor().newInstance();
  }

  byte[] callEndpoint(HostedRegion region, String service, String method, byte[] request)
      throws IOException {
    return services.call(region.getRegionInfo(), service, method, request, ofEndpoints);
  }

  void stop() {
    stop(environments);
  }

  private static void stop(List<RegionEnvironment> environments) {
    for (RegionEnvironment environment : environments) {
      try {
        environment.shutdown();
      } catch (RuntimeException | Error e) {
        LOG.warn("Coprocessor {} failed to stop", environment.getInstance().getClass(), e);
      }
    }
  }
}
