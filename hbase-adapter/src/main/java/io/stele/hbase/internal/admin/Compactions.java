package io.stele.hbase.internal.admin;

import io.stele.engine.Compaction;
import io.stele.engine.Maintenance;
import io.stele.engine.TableInfo;
import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.admin.TableLookup.FoundRegion;
import io.stele.hbase.region.MaintenanceQueue;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.CompactType;
import org.apache.hadoop.hbase.client.CompactionState;
import org.jspecify.annotations.Nullable;

/**
 * Flushes and compactions. HBase queues a compaction; these calls return, or complete their future,
 * when it is done.
 */
final class Compactions {
  private final TableLookup catalog;
  private final Switches switches;
  private final MaintenanceQueue queue;

  Compactions(TableLookup catalog, Switches switches, MaintenanceQueue queue) {
    this.queue = queue;
    this.catalog = catalog;
    this.switches = switches;
  }

  /** All tables share one memtable, so to flush any part is to flush the whole store. */
  void flush(TableInfo table, List<byte @Nullable []> families) throws IOException {
    for (byte[] family : families) {
      checkFlushed(table, family);
    }
    catalog.open(TableLookup.name(table));
    catalog.run(store -> store.maintenance().flush(table.schema().name()));
  }

  CompletableFuture<@Nullable Void> queueFlush(byte[] region, byte @Nullable [] family)
      throws IOException {
    TableInfo table = catalog.openRegion(region).table();
    checkFlushed(table, family);
    catalog.open(TableLookup.name(table));
    return queue.flush(table.schema().name());
  }

  private static void checkFlushed(TableInfo table, byte @Nullable [] family) throws IOException {
    if (family != null && family.length > 0) {
      TableLookup.family(table, family);
    }
  }

  void flush(ServerName server) throws IOException {
    for (TableInfo table : catalog.tablesOn(server)) {
      catalog.reopen(TableLookup.name(table));
    }
    catalog.run(store -> store.maintenance().flush());
  }

  void compact(ServerName server, boolean major) throws IOException {
    for (TableInfo table : catalog.tablesOn(server)) {
      compact(table, tablet -> true, null, major);
    }
  }

  void compact(TableName name, byte @Nullable [] family, CompactType type, boolean major)
      throws IOException {
    TableInfo table = catalog.table(name);
    // Large values lie in the same files as all others, so there are no MOB files to compact.
    if (type == CompactType.NORMAL && table.enabled()) {
      compact(table, tablet -> true, family, major);
    }
  }

  void compactRegion(byte[] name, byte @Nullable [] family, boolean major) throws IOException {
    FoundRegion region = catalog.openRegion(name);
    compact(region.table(), tablet -> tablet.id() == region.tablet().id(), family, major);
  }

  CompletableFuture<@Nullable Void> queueCompaction(
      byte[] name, byte @Nullable [] family, boolean major) throws IOException {
    FoundRegion region = catalog.openRegion(name);
    String only = family == null ? null : TableLookup.family(region.table(), family);
    if (!isOn(region.table())) {
      return CompletableFuture.completedFuture(null);
    }
    catalog.open(region.info().getTable());
    return queue.compact(region.table().schema().name(), region.tablet().id(), only, major);
  }

  void clearQueue(ServerName server) throws IOException {
    catalog.tablesOn(server);
    queue.clearCompactions();
  }

  /** As in HBase, a request is dropped where compaction is off. */
  private boolean isOn(TableInfo table) throws IOException {
    return !TableLookup.isMeta(table)
        && table.schema().upkeep().compact()
        && switches.isOn(Maintenance.Task.COMPACT);
  }

  private void compact(
      TableInfo table, Predicate<TabletInfo> tablets, byte @Nullable [] family, boolean major)
      throws IOException {
    Predicate<String> families =
        family == null ? any -> true : TableLookup.family(table, family)::equals;
    if (isOn(table)) {
      catalog.open(TableLookup.name(table));
      catalog.run(
          store -> store.maintenance().compact(table.schema().name(), tablets, families, major));
    }
  }

  CompactionState state(List<TabletInfo> tablets) throws IOException {
    Set<Compaction.Kind> running = EnumSet.noneOf(Compaction.Kind.class);
    for (TabletInfo tablet : tablets) {
      catalog.ask(store -> store.maintenance().compacting(tablet.id())).ifPresent(running::add);
      for (boolean major : new boolean[] {false, true}) {
        if (queue.has(tablet.id(), major)) {
          running.add(major ? Compaction.Kind.MAJOR : Compaction.Kind.MINOR);
        }
      }
    }
    boolean minor = running.contains(Compaction.Kind.MINOR);
    if (running.contains(Compaction.Kind.MAJOR)) {
      return minor ? CompactionState.MAJOR_AND_MINOR : CompactionState.MAJOR;
    }
    return minor ? CompactionState.MINOR : CompactionState.NONE;
  }
}
