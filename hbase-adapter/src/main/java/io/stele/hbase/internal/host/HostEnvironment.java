package io.stele.hbase.internal.host;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Coprocessor;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.coprocessor.BaseEnvironment;
import org.apache.hadoop.hbase.coprocessor.MetricsCoprocessor;
import org.apache.hadoop.hbase.metrics.MetricRegistry;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What coprocessors of every kind see, and how they start and stop. It is public for those that
 * call their environment by reflection.
 */
public abstract class HostEnvironment<C extends Coprocessor> extends BaseEnvironment<C> {
  private static final Logger LOG = LoggerFactory.getLogger(HostEnvironment.class);

  private static final String ABORT_ON_ERROR = "hbase.coprocessor.abortonerror";

  /** Makes a coprocessor and its environment. */
  @FunctionalInterface
  interface Maker<E> {
    E make(CoprocessorSpec spec, int sequence) throws IOException, ReflectiveOperationException;
  }

  final StoreHost host;
  private final AtomicBoolean stopped = new AtomicBoolean();
  private volatile boolean removed;

  /** Made when first asked for, since that starts Hadoop's metrics. Guarded by this. */
  private @Nullable MetricRegistry metrics;

  HostEnvironment(C instance, int priority, int sequence, Configuration conf, StoreHost host) {
    super(instance, priority, sequence, conf);
    this.host = host;
  }

  /** Starts all of some coprocessors, or none. */
  static <E extends HostEnvironment<?>> List<E> startAll(
      List<CoprocessorSpec> specs, Maker<E> maker) throws IOException {
    List<E> started = new ArrayList<>();
    try {
      for (CoprocessorSpec spec : specs) {
        try {
          E environment = maker.make(spec, started.size() + 1);
          environment.startup();
          started.add(environment);
          environment.checkStarted();
        } catch (InvocationTargetException | ExceptionInInitializerError e) {
          throw ObserverChain.failure(spec.code().name(), requireNonNullElse(e.getCause(), e));
        } catch (ReflectiveOperationException | RuntimeException | Error e) {
          throw ObserverChain.failure(spec.code().name(), e);
        }
      }
      return List.copyOf(started);
    } catch (IOException e) {
      stopAll(started);
      throw e;
    }
  }

  /** Throws if the coprocessor's observer or services turn out to need what Stele lacks. */
  abstract void checkStarted() throws IOException;

  static void stopAll(List<? extends HostEnvironment<?>> environments) {
    for (HostEnvironment<?> environment : environments) {
      try {
        environment.shutdown();
      } catch (RuntimeException | Error e) {
        LOG.warn("Coprocessor {} failed to stop", environment.getInstance().getClass(), e);
      }
    }
  }

  /**
   * Returns the failure of a call in which the coprocessor threw what no hook declares. Only a site
   * that has asked for it goes on without this instance.
   */
  IOException failed(Throwable thrown) {
    String name = getInstance().getClass().getName();
    if (host.configuration().getBoolean(ABORT_ON_ERROR, true)) {
      return ObserverChain.failure(name, thrown);
    }
    removed = true;
    LOG.error("Coprocessor {} has failed, and is removed as {} says", name, ABORT_ON_ERROR, thrown);
    stopAll(List.of(this));
    return new DoNotRetryIOException(
        "Coprocessor %s threw %s, and has been removed from the active coprocessor set"
            .formatted(name, thrown),
        thrown);
  }

  boolean isRemoved() {
    return removed;
  }

  public ServerName getServerName() {
    return host.serverName();
  }

  public Connection getConnection() {
    try {
      return host.connection();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Connection createConnection(Configuration conf) throws IOException {
    return host.createConnection(conf);
  }

  synchronized MetricRegistry metrics(Function<String, MetricRegistry> ofClass) {
    if (metrics == null) {
      metrics = ofClass.apply(getInstance().getClass().getName());
    }
    return metrics;
  }

  @Override
  public void shutdown() {
    if (stopped.getAndSet(true)) {
      return;
    }
    super.shutdown();
    synchronized (this) {
      if (metrics != null) {
        MetricsCoprocessor.removeRegistry(metrics);
      }
    }
  }
}
