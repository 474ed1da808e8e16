package io.stele.engine.internal.cell;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A sorted run of one family's stored cells, within a range of rows. Rows come in the direction
 * that it was opened with, and the cells of each in {@link StoredCell#ORDER}. It starts on its
 * first row's first cell, and only moves onward. Past the end, only {@link #row} may be called.
 */
public abstract class CellSource {
  /** A value of this size is <em>huge</em>: the heap may have no room for one from each file. */
  public static final long HUGE_BYTES = Math.max(512 << 10, Runtime.getRuntime().maxMemory() / 256);

  // Fields, since a merge asks for them several times for each cell.
  protected byte @Nullable [] row;
  protected @Nullable StoredCell cell;

  /** Returns the current row, or null past the end. */
  public final byte @Nullable [] row() {
    return row;
  }

  public abstract void nextRow() throws IOException;

  /** Moves to {@code row} or the first row beyond. It must lie beyond the current row. */
  public abstract void seekRow(byte[] row) throws IOException;

  /** Returns the current cell, or null when the row has no more. */
  public final @Nullable StoredCell cell() {
    return cell;
  }

  /**
   * Returns the current row if it is plain and lies in one piece. The source must be on the row's
   * first cell, and stays there. Null is always safe.
   */
  public @Nullable EncodedRow plainRow() {
    return null;
  }

  /**
   * Does what {@link #nextRow} does, for a caller that has taken the row only by {@link #plainRow},
   * is done with that, and keeps no cell of it. The row's bytes may then be written over, so a
   * source that fails here must be left with no {@link #cell}.
   */
  public void leavePlainRow() throws IOException {
    nextRow();
  }

  /** Moves on from the current cell, which must exist. */
  public abstract void nextCell() throws IOException;

  /** Moves past the column of the current cell, which must exist and not be family-wide. */
  public abstract void nextColumn() throws IOException;

  /** Moves within the row to the first cell at or after {@code key}, unless it is there or past. */
  public abstract void seekCell(StoredCell key) throws IOException;

  /**
   * Moves to the first cell, from the current one on, that has at least this sequence or is beyond
   * the current one's column. The family's markers count as a column.
   */
  public abstract void skipWrittenBefore(long sequence) throws IOException;

  /**
   * Lets go of the current cell's value if that is huge and can be read again. The cell then serves
   * only for its key, until the source is {@linkplain #unpark unparked} or moves on.
   */
  public void park() {}

  public boolean isParked() {
    return false;
  }

  /** Gives the current cell of a {@linkplain #park parked} source its value back. */
  public void unpark() throws IOException {}

  /** Estimates the heap that it keeps in blocks. Any thread may ask. */
  public long heapBytes() {
    return 0;
  }
}
