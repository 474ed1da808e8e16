package io.stele.engine.internal.cell;

import static io.stele.engine.internal.cell.CellCodec.NEW_SEQUENCE;
import static io.stele.engine.internal.cell.CellCodec.NEW_TIMESTAMP;

import io.stele.engine.CellKind;
import io.stele.engine.PlainRow;
import io.stele.engine.internal.io.Decoder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A plain row as a log record or a block has it. Each cell is stored relative to the one before, so
 * the row moves from one to the other as it is, but for the head of its first cell.
 */
public final class EncodedRow implements PlainRow {
  @SuppressWarnings("EnumOrdinal") // The ordinals are the format.
  private static final int PUT = CellKind.PUT.ordinal();

  final byte[] data;

  /** Where the first cell's head ends. */
  int start;

  final int end;
  long firstTimestamp;
  private long firstSequence;
  private boolean oneSequence = true;
  private long minTimestamp;
  private long maxTimestamp;
  private int cells;
  private int versions = 1;
  private int bytes;

  // The current cell, and where the next starts.
  private int position;
  private long timestamp;
  private int qualifierOffset;
  private int qualifierLength;
  private int valueOffset;
  private int valueLength;

  private EncodedRow(byte[] data, int end) {
    this.data = data;
    this.end = end;
  }

  /** Returns the cells in {@code data[offset, end)}, or null unless they are plain and in order. */
  public static @Nullable EncodedRow of(
      byte[] data, int offset, int end, long baseTimestamp, long baseSequence) {
    EncodedRow row = new EncodedRow(data, end);
    return row.summarize(offset, baseTimestamp, baseSequence) ? row : null;
  }

  /**
   * Passes over so many cells if they are plain, in order, and all have the bases of their series.
   * Returns the size of their qualifiers and values, or else -1 and stays put.
   */
  public static int uniformBytes(Decoder cells, int count) {
    byte[] data = cells.array();
    Decoder in = new Decoder(data, cells.position());
    int bytes = 0;
    int lastOffset = 0;
    int lastLength = -1;
    for (int i = 0; i < count; i++) {
      if (in.u8() != PUT) {
        return -1;
      }
      int length = in.count();
      int at = in.skip(length);
      if (compare(data, lastOffset, lastLength, at, length) >= 0) {
        return -1;
      }
      lastOffset = at;
      lastLength = length;
      int size = in.count();
      in.skip(size);
      bytes += length + size;
    }
    cells.skip(in.position() - cells.position());
    return count == 0 ? -1 : bytes;
  }

  /** Returns cells that {@link #uniformBytes} has passed, without reading them. */
  public static EncodedRow uniform(
      byte[] data, int offset, int end, int cells, int bytes, long timestamp, long sequence) {
    EncodedRow row = new EncodedRow(data, end);
    row.start = row.position = offset + 1;
    row.firstTimestamp = row.minTimestamp = row.maxTimestamp = row.timestamp = timestamp;
    row.firstSequence = sequence;
    row.cells = cells;
    row.bytes = bytes;
    return row;
  }

  /** Compares two qualifiers. A length of -1 stands for none, which comes first. */
  private static int compare(byte[] data, int a, int aLength, int b, int bLength) {
    if (aLength < 0) {
      return -1;
    }
    int order =
        Long.compareUnsigned(Decoder.head(data, a, aLength), Decoder.head(data, b, bLength));
    return order != 0 ? order : Arrays.compareUnsigned(data, a, a + aLength, data, b, b + bLength);
  }

  private boolean summarize(int offset, long baseTimestamp, long baseSequence) {
    Decoder in = new Decoder(data, offset);
    long time = baseTimestamp;
    long lowest = Long.MAX_VALUE;
    long highest = 0;
    int lastOffset = 0;
    int lastLength = -1;
    int count = 0;
    int sum = 0;
    int inColumn = 0;
    for (; in.position() < end; count++) {
      long timeBefore = time;
      int head = in.u8();
      if ((head & ~(NEW_TIMESTAMP | NEW_SEQUENCE)) != PUT) {
        return false;
      }
      if (head != PUT || count == 0) {
        time += (head & NEW_TIMESTAMP) == 0 ? 0 : in.zigzag();
        lowest = Math.min(lowest, time);
        highest = Math.max(highest, time);
        long sequenceStep = (head & NEW_SEQUENCE) == 0 ? 0 : in.zigzag();
        if (count == 0) {
          start = in.position();
          firstTimestamp = time;
          firstSequence = baseSequence + sequenceStep;
        } else if (sequenceStep != 0) {
          oneSequence = false;
        }
      }
      int length = in.count();
      int at = in.skip(length);
      int order = compare(data, lastOffset, lastLength, at, length);
      if (order < 0) {
        inColumn = 1;
      } else if (order == 0 && time < timeBefore) {
        versions = Math.max(versions, ++inColumn);
      } else {
        return false;
      }
      lastOffset = at;
      lastLength = length;
      int size = in.count();
      in.skip(size);
      sum += length + size;
    }
    cells = count;
    bytes = sum;
    minTimestamp = lowest;
    maxTimestamp = highest;
    position = start;
    timestamp = firstTimestamp;
    return cells > 0;
  }

  public long minTimestamp() {
    return minTimestamp;
  }

  public long maxTimestamp() {
    return maxTimestamp;
  }

  /** Returns the most versions that one of its columns has. */
  public int versions() {
    return versions;
  }

  public long firstSequence() {
    return firstSequence;
  }

  /** Returns whether all cells have the first one's sequence. */
  public boolean hasOneSequence() {
    return oneSequence;
  }

  /** Returns about how much of a block the cells take. */
  public int encodedBytes() {
    return end - start;
  }

  @Override
  public int cells() {
    return cells;
  }

  @Override
  public int bytes() {
    return bytes;
  }

  @Override
  public boolean next() {
    if (position == end) {
      return false;
    }
    Decoder in = new Decoder(data, position);
    int head = position == start ? PUT : in.u8();
    if ((head & NEW_TIMESTAMP) != 0) {
      timestamp += in.zigzag();
    }
    if ((head & NEW_SEQUENCE) != 0) {
      in.varint();
    }
    qualifierLength = (int) in.varint();
    qualifierOffset = in.skip(qualifierLength);
    valueLength = (int) in.varint();
    valueOffset = in.skip(valueLength);
    position = in.position();
    return true;
  }

  @Override
  public long timestamp() {
    return timestamp;
  }

  @Override
  public int qualifierLength() {
    return qualifierLength;
  }

  @Override
  public int valueLength() {
    return valueLength;
  }

  @Override
  public void copyQualifier(byte[] target, int offset) {
    System.arraycopy(data, qualifierOffset, target, offset, qualifierLength);
  }

  @Override
  public void copyValue(byte[] target, int offset) {
    System.arraycopy(data, valueOffset, target, offset, valueLength);
  }
}
