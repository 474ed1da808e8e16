package io.stele.engine.internal.catalog;

import io.stele.engine.Limits;
import io.stele.engine.Schema;
import io.stele.engine.SchemaException;
import io.stele.engine.SchemaException.Reason;
import io.stele.engine.SnapshotInfo;
import io.stele.engine.TableSchema;
import io.stele.engine.TabletInfo;
import io.stele.engine.internal.cell.RowRange;
import io.stele.engine.internal.tablet.FileInfo;
import io.stele.engine.internal.tablet.FileName;
import io.stele.engine.internal.tablet.TabletFiles;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The next version of the catalog, while it is being changed. */
public final class Draft {
  private final Catalog base;
  private final long time;
  private final SortedMap<String, Map<String, String>> namespaces;
  private final Map<String, Table> tables;
  private final SortedMap<String, Snapshot> snapshots;
  private long floor;
  private long flushedTime;
  private long nextId;

  public Draft(Catalog base, long time) {
    this.base = base;
    this.time = time;
    namespaces = new TreeMap<>(base.namespaces());
    tables = new HashMap<>(base.tables());
    snapshots = new TreeMap<>(base.snapshots());
    floor = base.floor();
    flushedTime = base.flushedTime();
    nextId = base.nextId();
  }

  /** Returns the catalog as it was before this draft. */
  public Catalog base() {
    return base;
  }

  /** Returns when the change is made. */
  public long time() {
    return time;
  }

  public Catalog build(long nextFileId) {
    long tablets = tables.values().stream().mapToLong(table -> table.tablets().size()).sum();
    if (tablets > Limits.TABLETS) {
      throw new IllegalArgumentException(
          "A store has at most "
              + Limits.TABLETS
              + " tablets, with one or more for each table, and this change would make it "
              + tablets
              + ". Merge tablets, or drop tables.");
    }
    return new Catalog(
        base.storeId(),
        base.version() + 1,
        floor,
        flushedTime,
        nextId,
        nextFileId,
        namespaces,
        tables,
        snapshots);
  }

  public void raiseFloor(long position, long lastCommitTime) {
    floor = position;
    flushedTime = Math.max(flushedTime, lastCommitTime);
  }

  /** Returns a table as changed so far, or null if there is none of that name. */
  public @Nullable Table find(String name) {
    return tables.get(name);
  }

  /** Stores a changed table. */
  public void put(Table table) {
    tables.put(table.name(), table);
  }

  public Tablet newTablet(RowRange range, boolean askedFor, Map<String, List<Slice>> slices) {
    return new Tablet(new TabletInfo(nextId++, range.from(), range.to(), time), askedFor, slices);
  }

  /** Returns a table with new ids throughout, and tablets like the given ones. */
  public Table newTable(TableSchema schema, List<Tablet> like) {
    List<Tablet> tablets =
        like.stream().map(old -> newTablet(old.range(), old.askedFor(), old.slices())).toList();
    Map<String, Long> familyIds = new HashMap<>();
    schema.families().forEach(family -> familyIds.put(family.name(), nextId++));
    return new Table(nextId++, schema, true, familyIds, tablets, nextId++, Sweep.awaited(time, 0));
  }

  /** Adds a table whose name must be free, in a namespace that must exist. */
  public void addTable(Table table) throws SchemaException {
    String namespace = table.schema().namespace();
    Catalog.found(namespaces.get(namespace), Reason.NO_SUCH_NAMESPACE, namespace);
    add(tables, table.name(), table, Reason.TABLE_EXISTS);
  }

  public void alterTable(Table table, TableSchema schema) {
    put(table.withSchema(schema, () -> nextId++, time));
  }

  public void dropTable(String name) throws SchemaException {
    Catalog.found(tables.remove(name), Reason.NO_SUCH_TABLE, name);
  }

  /** Puts another file, or none, in the place of one, in all tables and snapshots. */
  public void replaceFile(FileName old, Optional<FileInfo> replacement, TabletFiles files)
      throws IOException {
    for (Table table : List.copyOf(tables.values())) {
      put(table.withReplacement(old, replacement, files));
    }
    for (Snapshot snapshot : List.copyOf(snapshots.values())) {
      snapshots.put(
          snapshot.info().name(),
          new Snapshot(snapshot.info(), snapshot.table().withReplacement(old, replacement, files)));
    }
  }

  public void addNamespace(String name, Map<String, String> attributes) throws SchemaException {
    add(namespaces, name, Map.copyOf(attributes), Reason.NAMESPACE_EXISTS);
  }

  public void alterNamespace(String name, Map<String, String> attributes) throws SchemaException {
    Catalog.found(namespaces.replace(name, Map.copyOf(attributes)), Reason.NO_SUCH_NAMESPACE, name);
  }

  public void dropNamespace(String name) throws SchemaException {
    if (name.equals(Schema.DEFAULT_NAMESPACE)
        || tables.values().stream().anyMatch(table -> table.schema().namespace().equals(name))) {
      throw new SchemaException(Reason.NAMESPACE_IN_USE, name);
    }
    Catalog.found(namespaces.remove(name), Reason.NO_SUCH_NAMESPACE, name);
  }

  public Snapshot snapshot(String name) throws SchemaException {
    return Catalog.found(snapshots.get(name), Reason.NO_SUCH_SNAPSHOT, name);
  }

  public void addSnapshot(String name, Table table, Map<String, String> attributes)
      throws SchemaException {
    add(
        snapshots,
        name,
        new Snapshot(new SnapshotInfo(name, table.schema(), time, Map.copyOf(attributes)), table),
        Reason.SNAPSHOT_EXISTS);
  }

  public void dropSnapshot(String name) throws SchemaException {
    Catalog.found(snapshots.remove(name), Reason.NO_SUCH_SNAPSHOT, name);
  }

  private static <T> void add(Map<String, T> map, String name, T value, Reason ifTaken)
      throws SchemaException {
    if (map.putIfAbsent(name, value) != null) {
      throw new SchemaException(ifTaken, name);
    }
  }
}
