package io.stele.engine.internal.tablet;

import static java.util.Objects.requireNonNull;

import io.stele.engine.Read;
import io.stele.engine.internal.cell.CellCodec;
import io.stele.engine.internal.cell.CellSource;
import io.stele.engine.internal.cell.EncodedRow;
import io.stele.engine.internal.cell.RowRange;
import io.stele.engine.internal.cell.StoredCell;
import io.stele.engine.internal.io.Decoder;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A range of a tablet file's rows. It holds one block at a time. */
final class FileSource extends CellSource {
  private final TabletFile file;
  private final Section section;

  /** In the file's keys, as is all that the private methods take. */
  private final RowRange range;

  private final boolean reversed;
  private final boolean cache;
  private final CellCodec codec = new CellCodec();
  private @Nullable ReadAhead readAhead;

  // The part of the current row that is being read.
  private @Nullable Block block;
  private int index;
  private byte[] rowKey = {};
  private @Nullable Decoder cells;
  private int cellsEnd;

  /** How many rows of the block may have cells in a caller's hands, the current one included. */
  private int partsHeld;

  FileSource(TabletFile file, Section section, RowRange rows, boolean reversed, boolean cache)
      throws IOException {
    this.file = file;
    this.section = section;
    range = section.keys(rows);
    this.reversed = reversed;
    this.cache = cache;
    if (reversed) {
      moveBelow(range.to());
    } else {
      moveToCeiling(range.from());
    }
  }

  @Override
  public void nextRow() throws IOException {
    Block current = requireNonNull(block);
    if (reversed && current.beganEarlier(index)) {
      moveBelow(rowKey);
    } else if (reversed) {
      enterRowBefore(current, index);
    } else if (index + 1 < current.rows()) {
      enterRow(current, index + 1);
    } else if (current.goesOn(index)) {
      moveToCeiling(Read.after(rowKey));
    } else if (current.nextAddress() < file.info().storedBytes()) {
      enterRow(step(current, current.nextAddress()), 0);
    } else {
      end();
    }
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public void leavePlainRow() throws IOException {
    Block left = requireNonNull(block);
    boolean unheld = partsHeld == 1;
    if (isLastInRange()) {
      end();
    } else {
      nextRow();
    }
    if (block == left) {
      partsHeld--;
    } else if (unheld) {
      left.recycle();
    }
  }

  /** Spares a get the next block. */
  private boolean isLastInRange() {
    byte[] to = range.to();
    return !reversed
        && to != null
        && to.length == rowKey.length + 1
        && to[rowKey.length] == 0
        && Arrays.equals(to, 0, rowKey.length, rowKey, 0, rowKey.length);
  }

  @Override
  public void seekRow(byte[] target) throws IOException {
    if (reversed) {
      moveBelow(Read.after(section.key(target)));
    } else {
      moveToCeiling(section.key(target));
    }
  }

  @Override
  public void nextCell() throws IOException {
    Decoder in = requireNonNull(cells);
    if (in.position() < cellsEnd) {
      cell = codec.read(in, requireNonNull(row));
    } else if (requireNonNull(block).goesOn(index)) {
      enterPart(step(block, block.nextAddress()), 0);
    } else {
      cell = null;
      if (block.isHuge()) {
        block = block.hollowed();
        cells = null;
      }
    }
  }

  @Override
  public void park() {
    if (cell != null && cell.valueLength() >= HUGE_BYTES) {
      Block hollow = requireNonNull(block).hollowed();
      if (hollow.isHollow()) {
        enterPart(hollow, 0);
      }
    }
  }

  @Override
  public boolean isParked() {
    return cell != null && requireNonNull(block).isHollow();
  }

  @Override
  public void unpark() throws IOException {
    enterPart(file.block(requireNonNull(block).address(), cache), 0);
  }

  @Override
  public void nextColumn() throws IOException {
    StoredCell column = requireNonNull(cell);
    nextCell();
    if (cell != null && cell.sameColumn(column)) {
      seekCell(column.endOfColumn());
    }
  }

  @Override
  public void skipWrittenBefore(long sequence) throws IOException {
    StoredCell column = requireNonNull(cell);
    while (cell != null
        && cell.sequence() < sequence
        && StoredCell.compareColumns(cell, column) == 0) {
      if (cell.isLastWritten()) {
        seekCell(column.endOfColumn());
      } else {
        nextCell();
      }
    }
  }

  @Override
  public void seekCell(StoredCell key) throws IOException {
    while (cell != null && StoredCell.compare(cell, key) < 0) {
      Block current = requireNonNull(block);
      if (requireNonNull(cells).position() == cellsEnd && current.goesOn(index)) {
        enterPart(requireNonNull(file.find(rowKey, key, current.nextAddress(), cache)), 0);
      } else {
        nextCell();
      }
    }
  }

  @Override
  public @Nullable EncodedRow plainRow() {
    return requireNonNull(block).plainRow(index);
  }

  /** Returns a block's neighbour. */
  private Block step(Block from, long address) throws IOException {
    if (file.isPageByPage()) {
      readAhead = readAhead == null ? new ReadAhead(file) : readAhead;
      readAhead.step(from.address(), address);
    }
    return file.block(address, cache);
  }

  private void moveToCeiling(byte[] key) throws IOException {
    Block found =
        block != null && !block.endsBefore(key, null) ? block : file.find(key, null, 0, cache);
    if (found == null) {
      end();
    } else {
      enterRow(found, found.ceiling(key));
    }
  }

  /** Moves to the last row before {@code key}, or to the very last if that is null. */
  private void moveBelow(byte @Nullable [] key) throws IOException {
    Block found = key == null ? null : file.find(key, null, 0, cache);
    if (key == null || found == null) {
      Block last = file.block(file.info().lastBlock(), cache);
      enterRowBefore(last, last.rows());
    } else {
      enterRowBefore(found, found.ceiling(key));
    }
  }

  /** Moves to the start of the row before one that starts at {@code successor}. */
  private void enterRowBefore(Block holder, int successor) throws IOException {
    if (successor == 0 && holder.address() == 0) {
      end();
      return;
    }
    Block found = successor > 0 ? holder : step(holder, holder.previousAddress());
    int position = (successor > 0 ? successor : found.rows()) - 1;
    if (found.beganEarlier(position)) {
      found = requireNonNull(file.find(found.key(position), null, 0, cache));
      position = found.rows() - 1;
    }
    enterRow(found, position);
  }

  private void enterRow(Block holder, int position) {
    rowKey = holder.key(position);
    if (reversed ? RowRange.below(rowKey, range.from()) : !RowRange.below(rowKey, range.to())) {
      end();
    } else {
      row = section.row(rowKey);
      enterPart(holder, position);
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private void enterPart(Block holder, int position) {
    partsHeld = holder == block ? partsHeld + 1 : 1;
    block = holder;
    index = position;
    cells = holder.cells(position, codec);
    cellsEnd = holder.rowEnd(position);
    cell = codec.read(cells, requireNonNull(row));
  }

  private void end() {
    block = null;
    cells = null;
    row = null;
    cell = null;
  }

  @Override
  public long heapBytes() {
    Block held = block;
    return held == null ? 0 : held.heapBytes();
  }
}
