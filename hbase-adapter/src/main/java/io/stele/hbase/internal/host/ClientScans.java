package io.stele.hbase.internal.host;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The scans that clients have open in a region. Coprocessors hold memory for them. */
final class ClientScans {
  private static final long SWEEP_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Set<ObservedScan> open = ConcurrentHashMap.newKeySet();
  private volatile long lastSweep = System.nanoTime();

  /**
   * Adds a scan. Applications forget to close theirs, so it also ends those whose lease is over.
   */
  void add(ObservedScan scan) {
    long now = System.nanoTime();
    if (now - lastSweep > SWEEP_NANOS) {
      lastSweep = now;
      open.stream().filter(ObservedScan::isExpired).forEach(ObservedScan::close);
    }
    open.add(scan);
  }

  void remove(ObservedScan scan) {
    open.remove(scan);
  }

  void closeAll() {
    open.forEach(ObservedScan::close);
  }
}
