package io.stele.engine.internal.read;

import io.stele.engine.Read;
import io.stele.engine.internal.catalog.Slice;
import io.stele.engine.internal.catalog.StoredTable;
import io.stele.engine.internal.catalog.Tablet;
import io.stele.engine.internal.cell.CellSource;
import io.stele.engine.internal.cell.EncodedRow;
import io.stele.engine.internal.cell.MergedSource;
import io.stele.engine.internal.cell.RowRange;
import io.stele.engine.internal.cell.StoredCell;
import io.stele.engine.internal.tablet.TabletFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One family's files across a table's tablets. It goes through one <em>stretch</em> at a time: rows
 * among which no tablet or slice starts or ends. Only that stretch's slices are open.
 */
public final class TableSource extends CellSource {
  private final StoredTable table;
  private final String family;
  private final RowRange range;
  private final boolean reversed;
  private final long minTimestamp;
  private final TabletFiles files;
  private RowRange stretch;
  private CellSource slices;

  /** Opens a non-empty range. Slices with nothing from {@code minTimestamp} on are left out. */
  public TableSource(
      StoredTable table,
      String family,
      RowRange range,
      boolean reversed,
      long minTimestamp,
      TabletFiles files)
      throws IOException {
    this.table = table;
    this.family = family;
    this.range = range;
    this.reversed = reversed;
    this.minTimestamp = minTimestamp;
    this.files = files;
    open(range);
    skipEmptyStretches();
  }

  @Override
  public void nextRow() throws IOException {
    slices.nextRow();
    skipEmptyStretches();
  }

  @Override
  public void leavePlainRow() throws IOException {
    cell = null;
    slices.leavePlainRow();
    skipEmptyStretches();
  }

  @Override
  public void seekRow(byte[] row) throws IOException {
    if (stretch.contains(row)) {
      slices.seekRow(row);
    } else {
      open(
          range.intersect(
              reversed ? new RowRange(range.from(), Read.after(row)) : new RowRange(row, null)));
    }
    skipEmptyStretches();
  }

  @Override
  public void nextCell() throws IOException {
    slices.nextCell();
    cell = slices.cell();
  }

  @Override
  public void nextColumn() throws IOException {
    slices.nextColumn();
    cell = slices.cell();
  }

  @Override
  public void skipWrittenBefore(long sequence) throws IOException {
    slices.skipWrittenBefore(sequence);
    cell = slices.cell();
  }

  @Override
  public void seekCell(StoredCell key) throws IOException {
    slices.seekCell(key);
    cell = slices.cell();
  }

  @Override
  public void park() {
    slices.park();
    cell = slices.cell();
  }

  @Override
  public boolean isParked() {
    return slices.isParked();
  }

  @Override
  public void unpark() throws IOException {
    slices.unpark();
    cell = slices.cell();
  }

  @Override
  public long heapBytes() {
    return slices.heapBytes();
  }

  @Override
  public @Nullable EncodedRow plainRow() {
    return slices.plainRow();
  }

  private void skipEmptyStretches() throws IOException {
    while (slices.row() == null && !rest().isEmpty()) {
      open(rest());
    }
    row = slices.row();
    cell = slices.cell();
  }

  /** Returns the rows beyond the current stretch. */
  private RowRange rest() {
    byte[] end = stretch.to();
    return reversed || end == null
        ? new RowRange(range.from(), reversed ? stretch.from() : range.from())
        : new RowRange(end, range.to());
  }

  /** Opens the first stretch of some rows. */
  private void open(RowRange rows) throws IOException {
    Tablet tablet = firstTablet(rows);
    List<Slice> all = tablet.slices(family);
    RowRange first = rows.intersect(tablet.range());
    for (Slice slice : all) {
      first = cut(cut(first, slice.range().from()), slice.range().to());
    }
    stretch = first;
    List<CellSource> sources = new ArrayList<>();
    for (Slice slice : all) {
      CellSource source =
          slice.cells().maxTimestamp() < minTimestamp ? null : slice.open(files, first, reversed);
      if (source != null) {
        MergedSource.add(sources, source);
      }
    }
    slices = MergedSource.of(sources, reversed);
  }

  private Tablet firstTablet(RowRange rows) {
    byte[] start = reversed ? rows.to() : rows.from();
    int index = start == null ? table.tablets().size() - 1 : table.indexOf(start);
    // A range ends before its last key.
    boolean before =
        reversed && index > 0 && Arrays.equals(start, table.tablets().get(index).info().from());
    return table.tablets().get(before ? index - 1 : index);
  }

  /** Returns the rows that come before a boundary, in the order of reading. */
  private RowRange cut(RowRange rows, byte @Nullable [] boundary) {
    if (boundary == null
        || !RowRange.below(rows.from(), boundary)
        || !RowRange.below(boundary, rows.to())) {
      return rows;
    }
    return reversed ? new RowRange(boundary, rows.to()) : new RowRange(rows.from(), boundary);
  }
}
