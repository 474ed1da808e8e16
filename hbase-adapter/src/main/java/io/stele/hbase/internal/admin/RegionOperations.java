package io.stele.hbase.internal.admin;

import io.stele.engine.Batch;
import io.stele.engine.Cursor;
import io.stele.engine.Family;
import io.stele.engine.Maintenance;
import io.stele.engine.Read;
import io.stele.engine.Store;
import io.stele.engine.TableInfo;
import io.stele.engine.TableSchema;
import io.stele.engine.TabletInfo;
import io.stele.engine.View;
import io.stele.hbase.internal.admin.TableLookup.FoundRegion;
import io.stele.hbase.internal.schema.Regions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.client.DoNotRetryRegionException;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.exceptions.MergeRegionException;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/** Splits, merges and empties regions. */
final class RegionOperations {
  private static final int ERASES_PER_BATCH = 1000;

  /** How the names of the families start in which Phoenix keeps its local indexes. */
  private static final String LOCAL_INDEX = "L#";

  private final TableLookup catalog;
  private final Switches switches;

  RegionOperations(TableLookup catalog, Switches switches) {
    this.catalog = catalog;
    this.switches = switches;
  }

  /** Splits the region that holds a row there, or with no row every region in its middle. */
  void split(TableName name, byte @Nullable [] row) throws IOException {
    TableInfo table = catalog.table(name);
    for (TabletInfo tablet : table.tablets()) {
      RegionInfo info = Regions.info(name, tablet);
      if (row == null || info.containsRow(row)) {
        split(new FoundRegion(table, tablet, info), row);
      }
    }
  }

  void split(FoundRegion region, byte @Nullable [] row) throws IOException {
    RegionInfo info = primary(region, "split");
    String subject = "Region " + info.getEncodedName();
    if (Arrays.equals(row, info.getStartKey())) {
      throw new IOException(subject + " cannot be split at its own start key");
    }
    checkAllowed(region, Maintenance.Task.SPLIT, region.table().schema().upkeep().split());
    if (!region.table().enabled()) {
      throw new TableNotEnabledException(info.getTable());
    }
    byte[] at = row == null || row.length == 0 ? middleRow(region) : row.clone();
    if (!info.containsRow(at)) {
      throw new DoNotRetryIOException(subject + " does not hold row " + Bytes.toStringBinary(at));
    }
    String table = region.table().schema().name();
    catalog
        .master()
        .split(
            info,
            row,
            at,
            () -> catalog.change(info.getTable(), store -> store.maintenance().split(table, at)));
  }

  private byte[] middleRow(FoundRegion region) throws IOException {
    return catalog
        .ask(store -> SplitRow.find(store, region.table(), region.tablet()))
        .orElseThrow(
            () ->
                new DoNotRetryIOException(
                    "Region "
                        + region.info().getEncodedName()
                        + " is too small to have a middle. Name the row to split it at."));
  }

  /** Merges adjacent regions. HBase can be forced to merge others, into overlaps; Stele cannot. */
  void merge(byte[][] names) throws IOException {
    if (names.length < 2) {
      throw new IllegalArgumentException("A merge takes two regions or more, not " + names.length);
    }
    FoundRegion first = catalog.region(names[0]);
    Set<Long> ids = new HashSet<>();
    List<RegionInfo> parts = new ArrayList<>();
    for (byte[] name : names) {
      FoundRegion region = catalog.region(name);
      TableName table = primary(region, "merge").getTable();
      if (!table.equals(first.info().getTable())) {
        throw new IllegalArgumentException(
            "Regions of " + first.info().getTable() + " and " + table + " cannot be merged");
      }
      ids.add(region.tablet().id());
      parts.add(region.info());
    }
    checkAllowed(first, Maintenance.Task.MERGE, first.table().schema().upkeep().merge());
    if (ids.size() < names.length) {
      throw new MergeRegionException("A region cannot be merged with itself");
    }
    if (!first.table().enabled()) {
      throw new MergeRegionException(TableLookup.closed(first));
    }
    parts.sort(RegionInfo.COMPARATOR);
    TableName table = first.info().getTable();
    catalog
        .master()
        .merge(
            parts,
            () ->
                catalog.change(
                    table, store -> store.maintenance().merge(table.getNameAsString(), ids)));
  }

  /** Erases a region's rows, a batch at a time. */
  void truncate(byte[] name) throws IOException {
    FoundRegion region = catalog.regionArgument(name);
    // Callers compare these two messages with HBase's.
    if (TableLookup.isMeta(region.table())) {
      throw new IllegalArgumentException("Invalid region: " + Bytes.toStringBinary(name));
    }
    if (region.isReplica()) {
      throw new IllegalArgumentException(
          "Can't truncate replicas directly."
              + "Replicas are auto-truncated when their primary is truncated.");
    }
    if (!region.table().enabled()) {
      throw new DoNotRetryRegionException(TableLookup.closed(region));
    }
    catalog
        .master()
        .truncateRegion(
            region.info(),
            () ->
                catalog.run(
                    store ->
                        erase(
                            catalog.open(region.info().getTable()),
                            region.table().schema(),
                            region.tablet())));
  }

  /** Erases whole rows, so that neither a reader nor a crash finds a part of one. */
  private static void erase(Store store, TableSchema table, TabletInfo tablet) throws IOException {
    for (Family family : table.families()) {
      try (View view = store.view()) {
        Cursor cursor =
            view.cursor(
                table.name(), family.name(), new Read().rows(tablet.from(), tablet.to()).raw(true));
        Batch batch = new Batch();
        for (byte[] row = cursor.row(); row != null; row = cursor.row()) {
          for (Family each : table.families()) {
            batch.eraseFamily(table.name(), row.clone(), each.name());
          }
          cursor.nextRow();
          if (cursor.row() == null) {
            store.write(batch.fsync());
          } else if (batch.edits().size() >= ERASES_PER_BATCH) {
            store.write(batch);
            batch = new Batch();
          }
        }
      }
    }
  }

  /** A region of an enabled table is always open on the one server: there is only this to check. */
  void checkOpen(byte[] name) throws IOException {
    FoundRegion region = catalog.region(name);
    if (!region.table().enabled()) {
      throw new DoNotRetryRegionException(TableLookup.closed(region));
    }
  }

  private void checkAllowed(FoundRegion region, Maintenance.Task task, boolean byTable)
      throws IOException {
    String verb = task.name().toLowerCase(Locale.ROOT);
    String failure = "Cannot " + verb + " region " + region.info().getEncodedName() + ": ";
    if (!switches.isOn(task)) {
      throw new DoNotRetryIOException(failure + "the " + verb + " switch is off");
    }
    if (!byTable || TableLookup.isMeta(region.table())) {
      throw new DoNotRetryIOException(
          failure + "table " + region.info().getTable() + " does not allow it");
    }
    if (region.table().schema().families().stream()
        .anyMatch(family -> family.name().startsWith(LOCAL_INDEX))) {
      throw new DoNotRetryIOException(
          failure + "the rows of a local index of Phoenix hold the start of their region");
    }
  }

  private static RegionInfo primary(FoundRegion region, String verb) {
    if (region.isReplica()) {
      throw new IllegalArgumentException("Name the primary region to " + verb + ", not a replica");
    }
    return region.info();
  }
}
