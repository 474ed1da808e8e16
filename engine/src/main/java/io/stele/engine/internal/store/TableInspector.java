package io.stele.engine.internal.store;

import io.stele.engine.SweepPreview;
import io.stele.engine.TableSchema;
import io.stele.engine.TableStatus;
import io.stele.engine.TabletUsage;
import io.stele.engine.Tally;
import io.stele.engine.internal.catalog.GarbageState;
import io.stele.engine.internal.catalog.Slice;
import io.stele.engine.internal.catalog.StoredFamily;
import io.stele.engine.internal.catalog.StoredTable;
import io.stele.engine.internal.catalog.SweepState;
import io.stele.engine.internal.catalog.Tablet;
import io.stele.engine.internal.hook.BoundRule;
import io.stele.engine.internal.hook.DeferredCalls;
import io.stele.engine.internal.hook.Hooks;
import io.stele.engine.internal.maintenance.CompactionDryRun;
import io.stele.engine.internal.maintenance.Repacker;
import io.stele.engine.internal.state.LiveState;
import io.stele.engine.internal.state.Permit;
import io.stele.engine.internal.state.RequestCounters;
import io.stele.engine.internal.state.StoreView;
import io.stele.engine.internal.sweep.SweepDryRun;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reports a table's figures, and what maintenance would do to it. It changes nothing. */
record TableInspector(LiveState liveState, Hooks hooks, Repacker repacker) {
  SweepPreview previewSweep(TableSchema proposed) throws IOException {
    try (StoreView view = liveState.view().uncounted().limitedTo(Permit.NONE)) {
      view.catalog().table(proposed.name());
      PolicyChecks.check(proposed, view.catalog(), hooks, DeferredCalls.AT_ONCE);
      Optional<BoundRule> rule = hooks.requireRowRule(proposed);
      return rule.isPresent()
          ? SweepDryRun.of(view, proposed, rule.get())
          : new SweepPreview(new TreeMap<>(Map.of(proposed.name(), Tally.NONE)), 0);
    }
  }

  Tally garbage(String table, String family) throws IOException {
    return CompactionDryRun.garbage(liveState, hooks, table, family);
  }

  TableStatus status(String tableName) throws IOException {
    try (StoreView view = liveState.filesView()) {
      StoredTable table = view.catalog().table(tableName);
      return status(table, repacker.deadSince(view, table));
    }
  }

  private TableStatus status(StoredTable table, long deadSince) {
    List<GarbageState> dues =
        table.tablets().stream().flatMap(Tablet::allSlices).map(Slice::garbage).toList();
    SweepState sweep = table.sweep();
    return new TableStatus(
        dues.stream().mapToLong(GarbageState::earliest).reduce(deadSince, Math::min),
        sweep.rowsDeleted(),
        sweep.rowsUndeletable(),
        sweep.sweptUpTo(),
        sweep.isUnderWay(),
        Stream.of(
                dues.stream().map(GarbageState::failure),
                Stream.of(sweep.failure()),
                hooks.unenforced(table.schema()).stream())
            .flatMap(messages -> messages)
            .filter(message -> !message.isEmpty())
            .distinct()
            .toList());
  }

  List<TabletUsage> usage(String tableName) throws IOException {
    try (StoreView view = liveState.view()) {
      StoredTable table = view.catalog().table(tableName);
      List<TabletUsage> usage = new ArrayList<>();
      for (Tablet tablet : table.tablets()) {
        Map<String, TabletUsage.FamilyUsage> families = new TreeMap<>();
        table
            .families()
            .forEach(family -> families.put(family.name(), usage(view, tablet, family)));
        RequestCounters.Counts counts = liveState.counters().of(tablet);
        usage.add(
            new TabletUsage(
                tablet.info(),
                Collections.unmodifiableMap(families),
                counts.reads().sum(),
                counts.writes().sum()));
      }
      return usage;
    }
  }

  private TabletUsage.FamilyUsage usage(StoreView view, Tablet tablet, StoredFamily family) {
    List<Slice> slices = tablet.slices(family.name());
    long emptied = liveState.counters().of(tablet).emptied().getOrDefault(family.name(), 0L);
    return new TabletUsage.FamilyUsage(
        Slice.runs(slices).size(),
        slices.stream().mapToLong(Slice::storedBytes).sum(),
        slices.stream().mapToLong(Slice::rawBytes).sum(),
        slices.stream().filter(Slice::isCold).mapToLong(Slice::storedBytes).sum(),
        slices.stream().mapToLong(slice -> slice.shareOf(slice.file().bloomBytes())).sum(),
        view.memtables().stream()
            .mapToLong(memtable -> memtable.heapBytes(family.id(), tablet.range()))
            .sum(),
        slices.stream().mapToLong(slice -> slice.age().majorTime()).reduce(emptied, Math::max));
  }
}
