package io.stele.engine.internal.cell;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Several sources as one. They are few, so it compares them in turn and keeps no heap. Of those
 * that stand on a huge value, all are {@linkplain #park parked} but the one whose turn it is.
 */
public final class MergedSource extends CellSource {
  private final CellSource[] sources;
  private final int direction;

  /** The first {@link #onRowCount} are the sources that stand on the current row. */
  private final CellSource[] onRow;

  private int onRowCount;
  private int cellOwner;
  private boolean hasParked;

  private MergedSource(List<CellSource> sources, boolean reversed) throws IOException {
    this.sources = sources.toArray(new CellSource[0]);
    this.onRow = new CellSource[this.sources.length];
    this.direction = reversed ? -1 : 1;
    for (CellSource source : this.sources) {
      hasParked |= source.isParked();
      parkIfHuge(source);
    }
    pickRow();
  }

  /** Adds a source that has just been opened to those that will be merged. */
  public static void add(List<CellSource> sources, CellSource source) {
    if (!sources.isEmpty()) {
      sources.get(sources.size() - 1).park();
    }
    sources.add(source);
  }

  /** Merges sources that were opened in one direction and have not moved. */
  public static CellSource of(List<CellSource> sources, boolean reversed) throws IOException {
    return sources.size() == 1 ? sources.get(0) : new MergedSource(sources, reversed);
  }

  @Override
  public void nextRow() throws IOException {
    for (int i = 0; i < onRowCount; i++) {
      onRow[i].nextRow();
      parkIfHuge(onRow[i]);
    }
    pickRow();
  }

  @Override
  public void leavePlainRow() throws IOException {
    cell = null;
    onRow[0].leavePlainRow();
    parkIfHuge(onRow[0]);
    pickRow();
  }

  @Override
  public void seekRow(byte[] target) throws IOException {
    for (CellSource source : sources) {
      byte[] current = source.row();
      if (current != null && direction * Arrays.compareUnsigned(current, target) < 0) {
        source.seekRow(target);
        parkIfHuge(source);
      }
    }
    pickRow();
  }

  @Override
  public void nextCell() throws IOException {
    onRow[cellOwner].nextCell();
    parkIfHuge(onRow[cellOwner]);
    pickCell();
  }

  @Override
  public void nextColumn() throws IOException {
    StoredCell column = requireNonNull(cell);
    for (int i = 0; i < onRowCount; i++) {
      StoredCell own = onRow[i].cell();
      if (own != null && own.sameColumn(column)) {
        onRow[i].nextColumn();
        parkIfHuge(onRow[i]);
      }
    }
    pickCell();
  }

  @Override
  public void skipWrittenBefore(long sequence) throws IOException {
    StoredCell column = requireNonNull(cell);
    for (int i = 0; i < onRowCount; i++) {
      StoredCell own = onRow[i].cell();
      if (own != null && StoredCell.compareColumns(own, column) == 0) {
        onRow[i].skipWrittenBefore(sequence);
        parkIfHuge(onRow[i]);
      }
    }
    pickCell();
  }

  @Override
  public void seekCell(StoredCell key) throws IOException {
    for (int i = 0; i < onRowCount; i++) {
      onRow[i].seekCell(key);
      parkIfHuge(onRow[i]);
    }
    pickCell();
  }

  @Override
  public @Nullable EncodedRow plainRow() {
    return onRowCount == 1 ? onRow[0].plainRow() : null;
  }

  @Override
  public void park() {
    if (cell != null && parkIfHuge(onRow[cellOwner])) {
      cell = onRow[cellOwner].cell();
    }
  }

  @Override
  public boolean isParked() {
    return cell != null && onRow[cellOwner].isParked();
  }

  @Override
  public void unpark() throws IOException {
    pickCell();
  }

  private boolean parkIfHuge(CellSource source) {
    StoredCell own = source.cell();
    if (own == null || own.valueLength() < HUGE_BYTES) {
      return false;
    }
    hasParked = true;
    source.park();
    return true;
  }

  private void pickRow() throws IOException {
    byte[] nearest = null;
    onRowCount = 0;
    for (CellSource source : sources) {
      byte[] candidate = source.row();
      if (candidate == null) {
        continue;
      }
      int order = nearest == null ? -1 : direction * Arrays.compareUnsigned(candidate, nearest);
      if (order < 0) {
        nearest = candidate;
        onRowCount = 0;
      }
      if (order <= 0) {
        onRow[onRowCount++] = source;
      }
    }
    row = nearest;
    pickCell();
  }

  private void pickCell() throws IOException {
    StoredCell first = null;
    for (int i = 0; i < onRowCount; i++) {
      StoredCell candidate = onRow[i].cell();
      if (candidate != null && (first == null || StoredCell.compare(candidate, first) < 0)) {
        first = candidate;
        cellOwner = i;
      }
    }
    if (hasParked && first != null && onRow[cellOwner].isParked()) {
      // The last cell may be huge too.
      cell = null;
      onRow[cellOwner].unpark();
      first = onRow[cellOwner].cell();
    }
    cell = first;
  }

  @Override
  public long heapBytes() {
    long bytes = 0;
    for (CellSource source : sources) {
      bytes += source.heapBytes();
    }
    return bytes;
  }
}
