package io.stele.engine.internal.state;

import io.stele.engine.internal.catalog.Tablet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** How many rows this process has read and written in each tablet. */
public final class RequestCounters {
  /**
   * One tablet's counts.
   *
   * @param emptied by family, when a major compaction last left no file that could tell its time
   */
  public record Counts(LongAdder reads, LongAdder writes, Map<String, Long> emptied) {
    public long total() {
      return reads.sum() + writes.sum();
    }
  }

  private final Map<Long, Counts> tablets = new ConcurrentHashMap<>();

  public Counts of(Tablet tablet) {
    Counts counts = tablets.get(tablet.id());
    return counts != null
        ? counts
        : tablets.computeIfAbsent(
            tablet.id(),
            id -> new Counts(new LongAdder(), new LongAdder(), new ConcurrentHashMap<>()));
  }

  /** Forgets all tablets but these. */
  public void retain(Set<Long> tabletIds) {
    tablets.keySet().retainAll(tabletIds);
  }
}
