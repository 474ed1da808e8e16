package io.stele.hbase.internal.host;

import io.stele.hbase.internal.loading.CoprocessorKind;
import io.stele.hbase.region.UnsupportedFeature;
import java.io.IOException;
import java.util.Optional;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.coprocessor.MasterCoprocessor;
import org.apache.hadoop.hbase.coprocessor.MasterCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.MasterObserver;
import org.apache.hadoop.hbase.coprocessor.MetricsCoprocessor;
import org.apache.hadoop.hbase.metrics.MetricRegistry;

/** What one coprocessor of the master sees. */
final class MasterEnvironment extends HostEnvironment<MasterCoprocessor>
    implements MasterCoprocessorEnvironment {
  MasterEnvironment(MasterCoprocessor instance, int priority, int sequence, StoreHost host) {
    super(instance, priority, sequence, host.configuration(), host);
  }

  @Override
  void checkStarted() throws IOException {
    Class<?> type = getInstance().getClass();
    if (getInstance().getServices().iterator().hasNext()
        && CoprocessorKind.isChecked(type, host.configuration())) {
      throw new DoNotRetryIOException(
          "Coprocessor %s is refused: it has a service, and %s"
              .formatted(type.getName(), UnsupportedFeature.ENDPOINTS.message()));
    }
    Optional<MasterObserver> observer = getInstance().getMasterObserver();
    if (observer.isPresent()) {
      CoprocessorKind.MASTER.checkObserver(type, observer.get().getClass(), host.configuration());
    }
  }

  @Override
  public MetricRegistry getMetricRegistryForMaster() {
    return metrics(MetricsCoprocessor::createRegistryForMasterCoprocessor);
  }
}
