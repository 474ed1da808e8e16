package io.stele.engine.internal.catalog;

import io.stele.engine.Family;
import io.stele.engine.SnapshotInfo;
import io.stele.engine.TableSchema;
import io.stele.engine.TabletInfo;
import io.stele.engine.internal.cell.RowRange;
import io.stele.engine.internal.io.Decoder;
import io.stele.engine.internal.io.Encoder;
import io.stele.engine.internal.tablet.FileInfo;
import io.stele.engine.internal.tablet.FileName;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;

/** The body of the catalog file. */
final class CatalogCodec {
  /** Where a file lies. The only tier so far is the store's own directory. */
  private static final int HOT_TIER = 0;

  private CatalogCodec() {}

  static void write(Encoder out, Catalog catalog) {
    out.i64(catalog.storeId().getMostSignificantBits())
        .i64(catalog.storeId().getLeastSignificantBits());
    out.varint(catalog.version())
        .varint(catalog.floor())
        .varint(catalog.flushedTime())
        .varint(catalog.nextId())
        .varint(catalog.nextFileId());
    Collection<FileInfo> files = catalog.files().values();
    out.varint(files.size());
    files.forEach(file -> write(out, file));
    out.varint(catalog.namespaces().size());
    catalog
        .namespaces()
        .forEach((name, attributes) -> SchemaCodec.write(out.text(name), attributes));
    out.varint(catalog.tables().size());
    catalog.tables().values().forEach(table -> write(out, table));
    out.varint(catalog.snapshots().size());
    for (Snapshot snapshot : catalog.snapshots().values()) {
      write(out, snapshot.table());
      SchemaCodec.write(
          out.text(snapshot.info().name()).varint(snapshot.info().createdTime()),
          snapshot.info().attributes());
    }
  }

  private static void write(Encoder out, FileInfo file) {
    out.u8(HOT_TIER).varint(file.name().id()).varint(file.name().birth()).varint(file.length());
    FileInfo.Checks checks = file.checks();
    out.i32(checks.whole()).i32(checks.tree()).i32(checks.bloom()).i32(checks.salt());
    out.varint(file.storedBytes())
        .varint(file.rawBytes())
        .varint(file.lastBlock())
        .varint(file.rows());
    write(out, file.bounds());
    out.varint(file.bloomBytes());
    out.varint(file.earliestPut()).varint(file.maxTimestamp()).flag(file.versionMarkers());
    out.varint(file.sequenceOffset());
  }

  private static void write(Encoder out, Table table) {
    SchemaCodec.write(out.varint(table.info().id()).flag(table.info().enabled()), table.schema());
    table.families().forEach(family -> out.varint(family.id()));
    out.varint(table.tablets().size());
    for (Tablet tablet : table.tablets()) {
      write(out, tablet.range());
      out.varint(tablet.id()).varint(tablet.info().createdTime()).flag(tablet.askedFor());
      for (StoredFamily family : table.families()) {
        out.varint(tablet.slices(family.name()).size());
        for (Slice slice : tablet.slices(family.name())) {
          // Most slices span their tablet, and a long key is then not repeated.
          boolean spans =
              Arrays.equals(slice.range().from(), tablet.info().from())
                  && Arrays.equals(slice.range().to(), tablet.info().to());
          out.varint(slice.file().name().id()).flag(spans);
          if (!spans) {
            write(out, slice.range());
          }
          out.varint(slice.storedBytes()).varint(slice.order()).varint(slice.majorTime());
          out.varint(slice.due().time()).flag(slice.due().remnant()).text(slice.due().failure());
        }
      }
    }
    write(out.varint(table.policyId()), table.sweep());
  }

  private static void write(Encoder out, Sweep sweep) {
    out.varint(sweep.since()).flag(sweep.isUnderWay());
    Optional.ofNullable(sweep.nextRow()).ifPresent(out::bytes);
    out.varint(sweep.skippedSoFar()).varint(sweep.rowsDeleted()).varint(sweep.rowsUndeletable());
    out.varint(sweep.sweptUpTo()).text(sweep.failure());
  }

  /** No row is empty, so an empty end can stand for an open one. */
  private static void write(Encoder out, RowRange range) {
    out.bytes(range.from()).bytes(Objects.requireNonNullElse(range.to(), new byte[0]));
  }

  static Catalog read(Decoder in) {
    UUID storeId = new UUID(in.i64(), in.i64());
    long version = in.varint();
    long floor = in.varint();
    long flushedTime = in.varint();
    long nextId = in.varint();
    long nextFileId = in.varint();
    Map<Long, FileInfo> files = new HashMap<>();
    SchemaCodec.readList(in, () -> readFile(in)).forEach(file -> files.put(file.name().id(), file));
    SortedMap<String, Map<String, String>> namespaces = new TreeMap<>();
    for (int left = in.count(); left > 0; left--) {
      namespaces.put(in.text(), SchemaCodec.readAttributes(in));
    }
    Map<String, Table> tables = new HashMap<>();
    SchemaCodec.readList(in, () -> readTable(in, files))
        .forEach(table -> tables.put(table.name(), table));
    SortedMap<String, Snapshot> snapshots = new TreeMap<>();
    for (int left = in.count(); left > 0; left--) {
      Table table = readTable(in, files);
      SnapshotInfo info =
          new SnapshotInfo(in.text(), table.schema(), in.varint(), SchemaCodec.readAttributes(in));
      snapshots.put(info.name(), new Snapshot(info, table));
    }
    return new Catalog(
        storeId, version, floor, flushedTime, nextId, nextFileId, namespaces, tables, snapshots);
  }

  private static FileInfo readFile(Decoder in) {
    in.skip(1);
    return new FileInfo(
        new FileName(in.varint(), in.varint()),
        in.varint(),
        new FileInfo.Checks(in.i32(), in.i32(), in.i32(), in.i32()),
        in.varint(),
        in.varint(),
        in.varint(),
        in.varint(),
        readRange(in),
        Math.toIntExact(in.varint()),
        in.varint(),
        in.varint(),
        in.flag(),
        in.varint());
  }

  private static Table readTable(Decoder in, Map<Long, FileInfo> files) {
    long id = in.varint();
    boolean enabled = in.flag();
    TableSchema schema = SchemaCodec.readSchema(in);
    Map<String, Long> familyIds = new HashMap<>();
    schema.families().forEach(family -> familyIds.put(family.name(), in.varint()));
    return new Table(
        id,
        schema,
        enabled,
        familyIds,
        SchemaCodec.readList(in, () -> readTablet(in, schema, files)),
        in.varint(),
        readSweep(in));
  }

  private static Sweep readSweep(Decoder in) {
    return new Sweep(
        in.varint(),
        in.flag() ? in.bytes() : null,
        in.varint(),
        in.varint(),
        in.varint(),
        in.varint(),
        in.text());
  }

  private static Tablet readTablet(Decoder in, TableSchema schema, Map<Long, FileInfo> files) {
    RowRange range = readRange(in);
    TabletInfo info = new TabletInfo(in.varint(), range.from(), range.to(), in.varint());
    boolean askedFor = in.flag();
    Map<String, List<Slice>> slices = new HashMap<>();
    for (Family family : schema.families()) {
      slices.put(
          family.name(),
          SchemaCodec.readList(
              in,
              () ->
                  new Slice(
                      listed(files, in.varint()),
                      in.flag() ? range : readRange(in),
                      in.varint(),
                      in.varint(),
                      in.varint(),
                      new Due(in.varint(), in.flag(), in.text()))));
    }
    return new Tablet(info, askedFor, slices);
  }

  private static FileInfo listed(Map<Long, FileInfo> files, long id) {
    FileInfo file = files.get(id);
    if (file == null) {
      throw new IllegalArgumentException("File " + id + " is not listed");
    }
    return file;
  }

  private static RowRange readRange(Decoder in) {
    byte[] from = in.bytes();
    byte[] to = in.bytes();
    return new RowRange(from, to.length == 0 ? null : to);
  }
}
