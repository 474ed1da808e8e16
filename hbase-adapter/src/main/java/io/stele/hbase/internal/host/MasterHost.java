package io.stele.hbase.internal.host;

import io.stele.engine.Hosting;
import io.stele.hbase.internal.loading.CoprocessorKind;
import io.stele.hbase.region.HostShare;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.hadoop.hbase.PleaseHoldException;
import org.apache.hadoop.hbase.coprocessor.MasterCoprocessor;
import org.apache.hadoop.hbase.coprocessor.MasterCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.MasterObserver;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The master's coprocessors. Each process that calls {@code Admin} has its own instances, which
 * start anew when the store's list changes.
 */
final class MasterHost {
  private static final Logger LOG = LoggerFactory.getLogger(MasterHost.class);

  private record Started(
      String list,
      List<MasterEnvironment> environments,
      ObserverChain<MasterObserver, MasterCoprocessorEnvironment> observers) {}

  private final StoreHost host;

  /** Held while coprocessors start and stop. */
  private final ReentrantLock starting = new ReentrantLock();

  private volatile @Nullable Started started;

  MasterHost(StoreHost host) {
    this.host = host;
  }

  ObserverChain<MasterObserver, MasterCoprocessorEnvironment> observers() throws IOException {
    return current().observers;
  }

  List<MasterCoprocessor> instances() throws IOException {
    return current().environments.stream()
        .filter(environment -> !environment.isRemoved())
        .map(MasterEnvironment::getInstance)
        .toList();
  }

  private Started current() throws IOException {
    Started seen = started;
    return seen != null && seen.list.equals(storedList())
        ? seen
        : HostShare.inside(host.store().directory(), this::restart);
  }

  private String storedList() throws IOException {
    return host.store().hosting().siteLists().getOrDefault(Hosting.MASTER_CLASSES, "");
  }

  private Started restart() throws IOException {
    lock();
    Started next;
    try {
      String list = storedList();
      Started before = started;
      if (before != null && before.list.equals(list)) {
        return before;
      }
      stop();
      host.checkOpen();
      List<MasterEnvironment> environments =
          HostEnvironment.startAll(CoprocessorSpec.ofMaster(list), this::make);
      next =
          new Started(
              list,
              environments,
              ObserverChain.of(environments, MasterCoprocessor::getMasterObserver));
      started = next;
    } finally {
      starting.unlock();
    }
    announce(next, MasterObserver::preMasterInitialization);
    announce(next, MasterObserver::postStartMaster);
    return next;
  }

  private MasterEnvironment make(CoprocessorSpec spec, int sequence)
      throws IOException, ReflectiveOperationException {
    return new MasterEnvironment(
        host.load(spec, CoprocessorKind.MASTER)
            .asSubclass(MasterCoprocessor.class)
            .getDeclaredConstructor()
            .newInstance(),
        spec.priority(),
        sequence,
        host);
  }

  /** As in HBase, the master runs although these hooks fail. They may call {@code Admin}. */
  private static void announce(
      Started master, ObserverChain.Hook<MasterObserver, MasterCoprocessorEnvironment> hook) {
    try {
      master.observers.run(hook);
    } catch (IOException e) {
      LOG.error("A coprocessor failed as the master started", e);
    }
  }

  private void lock() throws IOException {
    try {
      if (starting.isHeldByCurrentThread()
          || !starting.tryLock(host.closeWait().toMillis(), TimeUnit.MILLISECONDS)) {
        throw new PleaseHoldException(
            "The master's coprocessors are starting. They can call Admin from postStartMaster on.");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while the master's coprocessors started");
    }
  }

  private void stop() {
    Started before = started;
    if (before != null) {
      // They go on observing the calls that they make as they stop.
      HostEnvironment.stopAll(before.environments);
      started = null;
    }
  }

  void close() throws IOException {
    lock();
    try {
      HostShare.inside(
          host.store().directory(),
          () -> {
            stop();
            return this;
          });
    } finally {
      starting.unlock();
    }
  }
}
