package io.stele.transfer;

import io.stele.coprocessors.support.FamilyRule;
import io.stele.engine.Cell;
import io.stele.engine.Cursor;
import io.stele.engine.Read;
import io.stele.engine.TabletInfo;
import io.stele.engine.View;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.regionserver.ScanInfo;
import org.apache.hadoop.hbase.regionserver.querymatcher.ScanQueryMatcher;
import org.apache.hadoop.hbase.regionserver.querymatcher.ScanQueryMatcher.MatchCode;
import org.apache.hadoop.hbase.regionserver.querymatcher.UserScanQueryMatcher;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * The cells of one tablet of a family with both {@code NEW_VERSION_BEHAVIOR} and {@code
 * KEEP_DELETED_CELLS}. Their sequence ids follow the order of writing.
 *
 * <p>That is not always enough: HBase miscounts some histories, and an overwritten or expired cell,
 * which is not exported, may have displaced another. So each column is put to HBase's own matcher,
 * for each time at which the answer may change, and must show what it shows in Stele.
 */
final class ExportedHistory implements CellStream {
  /** Hears of a column whose past HBase would show otherwise. It gets the live cells right. */
  @FunctionalInterface
  interface Inexact {
    void column(String name) throws IOException;
  }

  private static final long PRESENT = Long.MAX_VALUE;

  /** A family marker's id is a multiple of this, which leaves room for any column's cells. */
  private static final long GAP = 1L << 32;

  private static final Comparator<Cell> WRITTEN =
      Comparator.comparingLong(Cell::sequence).thenComparing(Cell::kind, Comparator.reverseOrder());

  private final View view;
  private final String table;
  private final ColumnFamilyDescriptor family;
  private final boolean statedRule;
  private final boolean countsVersions;
  private final ScanInfo settings;
  private final Inexact inexact;
  private final Cursor raw;
  private final Queue<KeyValue> ready = new ArrayDeque<>();

  private byte[] row = {};
  private List<Cell> familyMarkers = List.of();

  /** The first cell of the row's next column, or null between rows. */
  private @Nullable Cell ahead;

  ExportedHistory(
      View view,
      String table,
      ColumnFamilyDescriptor family,
      TabletInfo tablet,
      Configuration conf,
      Inexact inexact)
      throws IOException {
    this.view = view;
    this.table = table;
    this.family = family;
    long ttl =
        family.getTimeToLive() == HConstants.FOREVER
            ? Long.MAX_VALUE
            : family.getTimeToLive() * 1000L;
    settings = new ScanInfo(conf, family, ttl, 0, CellComparator.getInstance());
    this.inexact = inexact;
    statedRule = FamilyRule.stated(family).isPresent();
    countsVersions =
        statedRule || family.getMaxVersions() < Integer.MAX_VALUE || family.getMinVersions() > 0;
    raw =
        view.cursor(
            table, family.getNameAsString(), new Read().rows(tablet.from(), tablet.to()).raw(true));
  }

  @Override
  public @Nullable KeyValue next() throws IOException {
    for (byte[] at = raw.row(); ready.isEmpty() && at != null; at = raw.row()) {
      if (ahead == null) {
        row = at.clone();
        familyMarkers = List.of();
        ahead = raw.next();
      }
      List<Cell> column = new ArrayList<>();
      for (;
          ahead != null && (column.isEmpty() || ahead.sameColumn(column.get(0)));
          ahead = raw.next()) {
        column.add(ahead);
      }
      if (!column.isEmpty()) {
        add(column);
      }
      if (ahead == null) {
        raw.nextRow();
      }
    }
    return ready.poll();
  }

  /** A raw read has the family's markers among the cells of the empty qualifier. */
  private void add(List<Cell> column) throws IOException {
    byte[] qualifier = column.get(0).qualifier();
    if (qualifier.length == 0) {
      familyMarkers = column.stream().filter(cell -> cell.kind().isFamilyWide()).toList();
    }
    List<KeyValue> all =
        numbered(
            qualifier.length == 0
                ? column
                : Stream.concat(familyMarkers.stream(), column.stream()).toList());
    choose(qualifier, all).stream()
        .filter(cell -> cell.getQualifierLength() == qualifier.length)
        .forEach(ready::add);
  }

  private List<KeyValue> numbered(List<Cell> cells) {
    IdentityHashMap<Cell, Long> ids = new IdentityHashMap<>();
    long id = 0;
    for (Cell cell : cells.stream().sorted(WRITTEN).toList()) {
      id = cell.kind().isFamilyWide() ? (id / GAP + 1) * GAP : id + 1;
      ids.put(cell, id);
    }
    return cells.stream()
        .map(
            cell ->
                ExportedCells.toKeyValue(row, family.getName(), cell, ids.getOrDefault(cell, 0L)))
        .toList();
  }

  /** Returns the fullest form of a column that HBase reads as Stele does. */
  private List<KeyValue> choose(byte[] qualifier, List<KeyValue> all) throws IOException {
    List<Long> live = shown(qualifier, PRESENT);
    // Where nothing is counted, nothing is miscounted. This spares a long history a quadratic cost.
    if (!countsVersions && qualifier.length > 0 && shows(all, PRESENT, live)) {
      return all;
    }
    Map<Long, List<Long>> past = new TreeMap<>();
    Set<Long> everShown = new HashSet<>(live);
    for (long before : timesToCheck(all)) {
      List<Long> shown = shown(qualifier, before);
      past.put(before, shown);
      everShown.addAll(shown);
    }
    List<KeyValue> fallback = null;
    for (List<KeyValue> form :
        List.of(all, withPuts(all, everShown::contains), onlyLive(all, Set.copyOf(live)))) {
      if (shows(form, PRESENT, live)) {
        if (showsAll(form, past)) {
          return form;
        }
        fallback = fallback == null ? form : fallback;
      }
    }
    inexact.column(
        "%s:%s of row '%s'"
            .formatted(
                family.getNameAsString(),
                Bytes.toStringBinary(qualifier),
                Bytes.toStringBinary(row)));
    return fallback == null ? onlyLive(all, Set.copyOf(live)) : fallback;
  }

  /** Between two markers' timestamps an earlier time only shows fewer, but for MIN_VERSIONS. */
  private List<Long> timesToCheck(List<KeyValue> cells) {
    return cells.stream()
        .filter(cell -> CellUtil.isDelete(cell) || family.getMinVersions() > 0)
        .map(KeyValue::getTimestamp)
        .distinct()
        .toList();
  }

  private static List<KeyValue> withPuts(List<KeyValue> cells, Predicate<Long> timestamps) {
    return cells.stream()
        .filter(cell -> CellUtil.isDelete(cell) || timestamps.test(cell.getTimestamp()))
        .toList();
  }

  /** Returns the family's markers, and the live puts as if they were written after those. */
  private List<KeyValue> onlyLive(List<KeyValue> cells, Set<Long> live) {
    List<KeyValue> form = new ArrayList<>();
    for (KeyValue cell : withPuts(cells, live::contains)) {
      if (!CellUtil.isDelete(cell)) {
        KeyValue put = cell.shallowCopy();
        put.setSequenceId((familyMarkers.size() + 1) * GAP - 1 - form.size());
        form.add(put);
      } else if (cell.getSequenceId() % GAP == 0) {
        form.add(cell);
      }
    }
    return form;
  }

  /**
   * Returns the timestamps that Stele shows of the time before one, less a stated rule's garbage.
   */
  private List<Long> shown(byte[] qualifier, long before) throws IOException {
    Cursor cursor =
        view.cursor(
            table,
            family.getNameAsString(),
            new Read()
                .row(row)
                .columns(List.of(qualifier))
                .timeRange(0, before)
                .ruleWithinTimeRange(!statedRule));
    List<Long> timestamps = new ArrayList<>();
    for (Cell cell = cursor.next(); cell != null; cell = cursor.next()) {
      timestamps.add(cell.timestamp());
    }
    return timestamps;
  }

  private boolean showsAll(List<KeyValue> form, Map<Long, List<Long>> past) throws IOException {
    for (Map.Entry<Long, List<Long>> time : past.entrySet()) {
      if (!shows(form, time.getKey(), time.getValue())) {
        return false;
      }
    }
    return true;
  }

  /** Returns whether HBase would show just these timestamps of the time before one. */
  private boolean shows(List<KeyValue> form, long before, List<Long> timestamps)
      throws IOException {
    // HBase's matcher throws on this.
    if (form.stream()
        .anyMatch(
            cell ->
                cell.getQualifierLength() == 0
                    && cell.getTypeByte() == KeyValue.Type.Delete.getCode())) {
      return false;
    }
    ScanQueryMatcher matcher =
        UserScanQueryMatcher.create(
            new Scan().readAllVersions().setTimeRange(0, before),
            settings,
            null,
            view.time() - settings.getTtl(),
            view.time(),
            null);
    matcher.setToNewRow(new KeyValue(row, PRESENT));
    List<Long> shown = new ArrayList<>();
    for (KeyValue cell : form) {
      MatchCode code = matcher.match(cell);
      if (code == MatchCode.INCLUDE || code == MatchCode.INCLUDE_AND_SEEK_NEXT_COL) {
        shown.add(cell.getTimestamp());
      }
      if (code != MatchCode.INCLUDE && code != MatchCode.SKIP) {
        break;
      }
    }
    return shown.equals(timestamps);
  }
}
