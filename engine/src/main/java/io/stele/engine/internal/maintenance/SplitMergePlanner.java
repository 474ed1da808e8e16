package io.stele.engine.internal.maintenance;

import io.stele.engine.Maintenance;
import io.stele.engine.SchemaException;
import io.stele.engine.Upkeep;
import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.catalog.StoredTable;
import io.stele.engine.internal.catalog.Tablet;
import io.stele.engine.internal.state.LiveState;
import io.stele.engine.internal.state.RequestCounters;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Decides which tablets to split and to merge in the background. For one thread. */
public final class SplitMergePlanner {
  /** Activity is judged over windows of this length. */
  private static final long WINDOW_MILLIS = 60_000;

  /** A tablet with this many rows read or written in a window is busy. */
  private static final long BUSY_ROWS = 100_000;

  // As fractions of the size at which a tablet splits. The halves of a busy split are too large to
  // merge again.
  private static final int BUSY_SPLIT_DIVISOR = 4;
  private static final int MERGE_DIVISOR = 16;

  private final LiveState liveState;
  private final MaintenanceSchedule schedule;
  private final SplitMergeExecutor executor;
  private final long defaultTabletBytes;

  private long windowStart;
  private Map<Long, Long> countsAtWindowStart = Map.of();

  /** Rows in the last whole window, for the tablets that lived through it. */
  private Map<Long, Long> lastWindow = Map.of();

  /** Tablets that have no row to split at, with their size when that was found. */
  private final Map<Long, Long> unsplittable = new HashMap<>();

  public SplitMergePlanner(
      LiveState liveState,
      MaintenanceSchedule schedule,
      SplitMergeExecutor executor,
      long defaultTabletBytes) {
    this.liveState = liveState;
    this.schedule = schedule;
    this.executor = executor;
    this.defaultTabletBytes = defaultTabletBytes;

    windowStart = Long.MIN_VALUE / 2;
  }

  /** Makes one split or merge if any is due. Returns whether it did. */
  public boolean balanceOne() throws IOException {
    Catalog catalog = liveState.catalog();
    advanceWindow(catalog);
    for (StoredTable table : catalog.tables().values()) {
      Upkeep upkeep = table.schema().upkeep();
      long limit = upkeep.tabletBytes() > 0 ? upkeep.tabletBytes() : defaultTabletBytes;
      try {
        // Coprocessors rely on split policies, which Stele does not run.
        if (table.info().enabled()
            && !catalog.isHosted(table)
            && ((upkeep.split()
                    && schedule.automatic().contains(Maintenance.Task.SPLIT)
                    && splitOne(table, limit))
                || (upkeep.merge()
                    && schedule.automatic().contains(Maintenance.Task.MERGE)
                    && mergeOne(table, limit)))) {
          return true;
        }
      } catch (SchemaException changedMeanwhile) {
        return true;
      }
    }
    return false;
  }

  private boolean splitOne(StoredTable table, long limit) throws IOException {
    for (Tablet tablet : table.tablets()) {
      long bytes = tablet.storedBytes();
      boolean busy = lastWindow.getOrDefault(tablet.id(), 0L) >= BUSY_ROWS;
      if (bytes > (busy ? limit / BUSY_SPLIT_DIVISOR : limit)
          && unsplittable.getOrDefault(tablet.id(), 0L) != bytes) {
        unsplittable.put(tablet.id(), bytes);
        Optional<byte[]> middle = executor.middleRow(table.name(), tablet.id());
        if (middle.isPresent() && executor.split(table.name(), middle.get(), false)) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean mergeOne(StoredTable table, long limit) throws IOException {
    for (int i = 1; i < table.tablets().size(); i++) {
      Tablet low = table.tablets().get(i - 1);
      Tablet high = table.tablets().get(i);
      if (!high.askedFor()
          && isIdle(low)
          && isIdle(high)
          && low.storedBytes() + high.storedBytes() < limit / MERGE_DIVISOR) {
        executor.merge(table.name(), Set.of(low.id(), high.id()));
        return true;
      }
    }
    return false;
  }

  private boolean isIdle(Tablet tablet) {
    return lastWindow.getOrDefault(tablet.id(), 1L) == 0;
  }

  private void advanceWindow(Catalog catalog) {
    long now = liveState.now();
    if (Math.abs(now - windowStart) < WINDOW_MILLIS) {
      return;
    }
    RequestCounters counters = liveState.counters();
    Map<Long, Long> counts = new HashMap<>();
    catalog
        .tables()
        .values()
        .forEach(
            table ->
                table
                    .tablets()
                    .forEach(tablet -> counts.put(tablet.id(), counters.of(tablet).total())));
    Map<Long, Long> window = new HashMap<>(countsAtWindowStart);
    window.keySet().retainAll(counts.keySet());
    window.replaceAll((id, before) -> counts.getOrDefault(id, before) - before);
    counters.retain(counts.keySet());
    unsplittable.clear();
    lastWindow = window;
    countsAtWindowStart = counts;
    windowStart = now;
  }
}
