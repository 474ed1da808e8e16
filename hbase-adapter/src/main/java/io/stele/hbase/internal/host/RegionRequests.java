package io.stele.hbase.internal.host;

import io.stele.engine.Compaction;
import io.stele.engine.TabletInfo;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.regionserver.FlushLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.Store;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionLifeCycleTracker;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The flushes and compactions that a region's coprocessors ask for. A repeated request adds none.
 */
final class RegionRequests {
  private static final Logger LOG = LoggerFactory.getLogger(RegionRequests.class);

  private record Wanted(List<Store> stores, boolean major) {}

  private final HostedRegion region;
  private final Set<Wanted> waiting = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean flushWaits = new AtomicBoolean();

  /** Those that wait or run. Guarded by this. */
  private int flushes;

  RegionRequests(HostedRegion region) {
    this.region = region;
  }

  void flush(FlushLifeCycleTracker tracker) {
    if (!flushWaits.compareAndSet(false, true)) {
      tracker.notExecuted("A flush of " + region + " has been requested already");
      return;
    }
    countFlushes(1);
    region.table.requests.execute(
        () -> {
          flushWaits.set(false);
          try {
            runFlush(tracker);
          } finally {
            countFlushes(-1);
          }
        });
  }

  private void runFlush(FlushLifeCycleTracker tracker) {
    if (region.isClosing()) {
      tracker.notExecuted(region + " is closing");
      return;
    }
    tracker.beforeExecution();
    try {
      region
          .table
          .claim()
          .flush(
              this::isOwn,
              new RegionMaintenance(
                  region.table,
                  tracker,
                  CompactionLifeCycleTracker.DUMMY,
                  Store.PRIORITY_USER,
                  () -> {}));
    } catch (IOException e) {
      LOG.warn("A flush that a coprocessor of {} asked for failed", region, e);
    }
    tracker.afterExecution();
  }

  private synchronized void countFlushes(int more) {
    flushes += more;
    notifyAll();
  }

  /** Returns whether the requested flushes have ended in time. Zero is no limit. */
  synchronized boolean awaitFlushes(long millis) {
    long left = millis > 0 ? TimeUnit.MILLISECONDS.toNanos(millis) : Long.MAX_VALUE;
    try {
      while (flushes > 0 && left > 0) {
        long start = System.nanoTime();
        TimeUnit.NANOSECONDS.timedWait(this, left);
        left -= System.nanoTime() - start;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return flushes == 0;
  }

  void compact(
      Collection<? extends Store> stores,
      int priority,
      boolean major,
      CompactionLifeCycleTracker tracker) {
    Wanted wanted = new Wanted(List.copyOf(stores), major);
    if (!waiting.add(wanted)) {
      stores.forEach(store -> tracker.notExecuted(store, "It has been requested already"));
      tracker.completed();
      return;
    }
    region.table.requests.execute(
        () -> {
          waiting.remove(wanted);
          wanted.stores.forEach(store -> runCompaction(store, priority, major, tracker));
          tracker.completed();
        });
  }

  private void runCompaction(
      Store store, int priority, boolean major, CompactionLifeCycleTracker tracker) {
    AtomicBoolean begun = new AtomicBoolean();
    // A compaction starts over if its inputs change.
    Runnable begin =
        () -> {
          if (begun.compareAndSet(false, true)) {
            tracker.beforeExecution(store);
          }
        };
    String reason = "There is nothing to compact, or a coprocessor has cancelled it";
    try {
      region
          .table
          .claim()
          .compact(
              this::isOwn,
              store.getColumnFamilyName()::equals,
              major,
              new RegionMaintenance(
                  region.table, FlushLifeCycleTracker.DUMMY, tracker, priority, begin));
    } catch (IOException e) {
      LOG.warn("A compaction that a coprocessor of {} asked for failed", region, e);
      reason = e.toString();
    }
    if (begun.get()) {
      tracker.afterExecution(store);
    } else {
      tracker.notExecuted(store, reason);
    }
  }

  private boolean isOwn(TabletInfo tablet) {
    return tablet.id() == region.tablet().id();
  }

  CompactionState state() {
    Compaction.Kind running =
        region.table.host.store().maintenance().compacting(region.tablet().id()).orElse(null);
    boolean major = running == Compaction.Kind.MAJOR || waiting.stream().anyMatch(Wanted::major);
    boolean minor =
        running == Compaction.Kind.MINOR || waiting.stream().anyMatch(each -> !each.major);
    if (major) {
      return minor ? CompactionState.MAJOR_AND_MINOR : CompactionState.MAJOR;
    }
    return minor ? CompactionState.MINOR : CompactionState.NONE;
  }
}
