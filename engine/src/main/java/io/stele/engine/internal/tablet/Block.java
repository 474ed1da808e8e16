package io.stele.engine.internal.tablet;

import io.stele.engine.internal.cell.CellCodec;
import io.stele.engine.internal.cell.CellSource;
import io.stele.engine.internal.cell.EncodedRow;
import io.stele.engine.internal.cell.StoredCell;
import io.stele.engine.internal.crypto.AesGcm;
import io.stele.engine.internal.io.Checksums;
import io.stele.engine.internal.io.Decoder;
import io.stele.engine.internal.io.Encoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A decoded block: rows with their cells, then a table of where each row starts. A large row spans
 * blocks. It is on the heap, and does not change until it is {@linkplain #recycle recycled}.
 */
final class Block {
  /** The checksum, own size, address, previous block's size, raw size, codec and cipher. */
  static final int HEADER_BYTES = 26;

  static final int ADDRESS_OFFSET = 8;

  /** The base timestamp, base sequence, row count and flags. */
  static final int TRAILER_BYTES = 19;

  private static final Codec[] CODECS = Codec.values();
  static final int FIRST_ROW_BEGAN_EARLIER = 1;
  static final int LAST_ROW_GOES_ON = 2;

  private static final byte[] NO_ROW = {};

  private final long address;
  private final long sequenceOffset;
  private final int storedSize;
  private final int previousSize;
  private final boolean compressed;
  private final byte[] data;
  private final int start;
  private final int table;
  private final int trailer;
  private final int rows;
  private final boolean hollow;

  /** Found on demand, by any thread. An entry's fields are final, so the race does no harm. */
  private @Nullable StoredCell lastCell;

  /**
   * Returns whether bytes could be the header of a block of a file. Few others can, which spares a
   * search their checksums.
   */
  static boolean isHeader(byte[] bytes, FileInfo file) {
    Decoder header = new Decoder(bytes, Integer.BYTES);
    int size = header.i32();
    long address = header.i64();
    int previous = header.i32();
    int saved = header.i32() - (size - HEADER_BYTES - AesGcm.trailerBytes(file.seal()));
    int codec = header.u8();
    return address >= 0
        && address <= file.storedBytes() - size
        && previous <= address
        && (previous > HEADER_BYTES || address == 0)
        && codec < CODECS.length
        && (CODECS[codec] == Codec.PLAIN ? saved == 0 : saved > 0)
        && header.u8() == (file.seal() == null ? 0 : 1);
  }

  /**
   * Returns whether an array's first bytes are the block or the page that was written at an address
   * of a file, and decrypts them in place.
   */
  static boolean open(byte[] stored, int size, long address, FileInfo file) {
    AesGcm seal = file.seal();
    return Decoder.i64(stored, ADDRESS_OFFSET) == address
        && (seal != null
            ? seal.open(
                stored,
                0,
                address < SealedIndex.FIRST_ADDRESS ? HEADER_BYTES : SealedIndex.HEADER_BYTES,
                size)
            : Decoder.i32(stored, 0)
                == (Checksums.of(stored, Integer.BYTES, size) ^ file.checks().salt()));
  }

  /** Decodes stored bytes that are {@linkplain #open sound}. */
  Block(byte[] stored, FileInfo file, long sequenceOffset) {
    Decoder header = new Decoder(stored, Integer.BYTES);

    this.sequenceOffset = sequenceOffset;
    storedSize = header.i32();
    address = header.i64();
    previousSize = header.i32();
    int rawSize = header.i32();
    Codec codec = CODECS[header.u8()];
    compressed = codec != Codec.PLAIN;
    if (compressed) {
      data = new byte[(int) Objects.checkIndex(rawSize, file.rawBytes())];
      codec.decompress(
          stored, HEADER_BYTES, storedSize - HEADER_BYTES - AesGcm.trailerBytes(file.seal()), data);
    } else {
      data = stored;
    }
    start = compressed ? 0 : HEADER_BYTES;
    trailer = start + rawSize - TRAILER_BYTES;
    rows = Decoder.u16(data, trailer + 2 * Long.BYTES);
    table = trailer - Short.BYTES * rows;
    hollow = false;
  }

  private Block(Block whole, int valueLength) {
    address = whole.address;
    sequenceOffset = whole.sequenceOffset;
    storedSize = whole.storedSize;
    previousSize = whole.previousSize;
    compressed = whole.compressed;
    int keyEnd = whole.table - valueLength - Encoder.varintBytes(valueLength);
    data =
        new Encoder(0)
            .raw(whole.data, whole.start, keyEnd - whole.start)
            .varint(0)
            .raw(whole.data, whole.table, Short.BYTES + TRAILER_BYTES)
            .toArray();
    start = 0;
    trailer = data.length - TRAILER_BYTES;
    rows = 1;
    table = trailer - Short.BYTES;
    hollow = true;
  }

  boolean isHuge() {
    return data.length >= CellSource.HUGE_BYTES;
  }

  /**
   * Returns a block in which the only cell has an empty value. A huge cell is always alone in its
   * block; any other block is returned as it is.
   */
  Block hollowed() {
    CellCodec codec = new CellCodec();
    Decoder in = cells(0, codec);
    int valueLength = codec.read(in, NO_ROW).valueLength();
    return in.position() == table ? new Block(this, valueLength) : this;
  }

  boolean isHollow() {
    return hollow;
  }

  long address() {
    return address;
  }

  long nextAddress() {
    return address + storedSize;
  }

  /** Returns the address of the block before. The first block, at 0, has none. */
  long previousAddress() {
    return address - previousSize;
  }

  boolean wasCompressed() {
    return compressed;
  }

  /** Ends the block's life. Nothing may read it, or a cell of it, any more. */
  void recycle() {
    // The cache may hold one that was compressed.
    if (!compressed) {
      SpareArray.give(data);
    }
  }

  int heapBytes() {
    return data.length + 160;
  }

  int rows() {
    return rows;
  }

  /** Returns whether the row has cells in the block before. */
  boolean beganEarlier(int row) {
    return row == 0 && (data[trailer + TRAILER_BYTES - 1] & FIRST_ROW_BEGAN_EARLIER) != 0;
  }

  /** Returns whether the row has cells in the next block. */
  boolean goesOn(int row) {
    return row == rows - 1 && (data[trailer + TRAILER_BYTES - 1] & LAST_ROW_GOES_ON) != 0;
  }

  int compareRow(int row, byte[] key) {
    int offset = rowStart(row) + Short.BYTES;
    return Arrays.compareUnsigned(data, offset, offset + keyLength(row), key, 0, key.length);
  }

  /** Returns the first row at or after {@code key}, or {@link #rows} if there is none. */
  int ceiling(byte[] key) {
    int low = 0;
    int high = rows;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (compareRow(middle, key) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** Returns where the first row at or after a key would start, if all rows were of one size. */
  long addressOf(byte[] key) {
    return address + (long) storedSize * ceiling(key) / rows;
  }

  byte[] key(int row) {
    int offset = rowStart(row) + Short.BYTES;
    return Arrays.copyOfRange(data, offset, offset + keyLength(row));
  }

  /** Readies {@code codec} for a row, and returns a decoder on its first cell. */
  Decoder cells(int row, CellCodec codec) {
    codec.reset(baseTimestamp(), baseSequence());
    return new Decoder(data, cellsStart(row));
  }

  /** Returns a row if it is plain, and no other block has part of it. */
  @Nullable EncodedRow plainRow(int row) {
    return hollow || beganEarlier(row) || goesOn(row)
        ? null
        : EncodedRow.of(data, cellsStart(row), rowEnd(row), baseTimestamp(), baseSequence());
  }

  private long baseTimestamp() {
    return Decoder.i64(data, trailer);
  }

  private long baseSequence() {
    return Decoder.i64(data, trailer + Long.BYTES) + sequenceOffset;
  }

  private int cellsStart(int row) {
    return rowStart(row) + Short.BYTES + keyLength(row);
  }

  /** Decodes every cell. */
  List<StoredCell> allCells() {
    List<StoredCell> all = new ArrayList<>();
    CellCodec codec = new CellCodec();
    for (int row = 0; row < rows; row++) {
      byte[] key = key(row);
      for (Decoder in = cells(row, codec); in.position() < rowEnd(row); ) {
        all.add(codec.read(in, key));
      }
    }
    return all;
  }

  /** Returns the offset at which a row's cells end. */
  int rowEnd(int row) {
    return row == rows - 1 ? table : rowStart(row + 1);
  }

  /**
   * Returns whether the first cell at or after {@code key}, in {@code row}, is in a later block.
   */
  boolean endsBefore(byte[] row, @Nullable StoredCell key) {
    int order = compareRow(rows - 1, row);
    if (order != 0 || key == null || !goesOn(rows - 1)) {
      return order < 0;
    }
    StoredCell last = lastCell;
    if (last == null) {
      CellCodec codec = new CellCodec();
      Decoder in = cells(rows - 1, codec);
      do {
        last = codec.read(in, NO_ROW);
      } while (in.position() < table);
      lastCell = last;
    }
    return StoredCell.compare(last, key) < 0;
  }

  private int rowStart(int row) {
    return start + Decoder.u16(data, table + Short.BYTES * row);
  }

  private int keyLength(int row) {
    return Decoder.u16(data, rowStart(row));
  }
}
