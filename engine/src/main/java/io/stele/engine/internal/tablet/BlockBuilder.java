package io.stele.engine.internal.tablet;

import io.airlift.compress.Compressor;
import io.stele.engine.internal.cell.CellCodec;
import io.stele.engine.internal.cell.CellSource;
import io.stele.engine.internal.cell.EncodedRow;
import io.stele.engine.internal.cell.StoredCell;
import io.stele.engine.internal.crypto.AesGcm;
import io.stele.engine.internal.io.Checksums;
import io.stele.engine.internal.io.Encoder;
import org.jspecify.annotations.Nullable;

/** Gathers cells into one {@link Block} after another. */
final class BlockBuilder {
  /** A block ends between rows from this size on. Row offsets so fit in 16 bits. */
  private static final int TARGET_BYTES = 7 << 10;

  /** The same where size buys no compression: a get then copies and checks all of its block. */
  private static final int PLAIN_TARGET_BYTES = 2 << 10;

  /** A block ends within a row rather than let its cells pass this size. */
  static final int MOST_CELL_BYTES = 8 << 10;

  /** Cold blocks are so many times larger, which compresses better and costs more to read. */
  private static final int COLD_FACTOR = 4;

  /** After blocks that do not compress, up to this many are stored without trying. */
  private static final int MOST_UNTRIED = 255;

  private final Encoder raw = new Encoder(16 << 10);
  private final Encoder rowOffsets = new Encoder(1 << 10);
  private final CellCodec codec = new CellCodec();
  private long baseTimestamp;
  private long baseSequence;
  private int lastRowLength;
  private boolean beganEarlier;
  private int previousSize;
  private long rawBytes;
  private int untriedLeft;
  private int untriedNext;
  private final int salt;

  private final @Nullable AesGcm seal;
  private final Codec compression;
  private final Compressor compressor;
  private final int factor;

  BlockBuilder(Tier tier, int salt, @Nullable AesGcm seal) {
    compression = Codec.of(tier);
    compressor = compression.newCompressor();
    factor = tier == Tier.COLD ? COLD_FACTOR : 1;
    this.seal = seal;
    this.salt = salt;
  }

  /** Returns whether the block must be finished before so many bytes of cells are added. */
  boolean isFullFor(long bytes, boolean newRow) {
    // Each part of a large row repeats its key, so a long key needs more cells to pay for it.
    return raw.size() > 0
        && ((newRow && raw.size() >= factor * (untriedLeft > 0 ? PLAIN_TARGET_BYTES : TARGET_BYTES))
            || raw.size() + bytes > (long) factor * MOST_CELL_BYTES + 4L * lastRowLength);
  }

  boolean isHuge() {
    return raw.size() >= CellSource.HUGE_BYTES;
  }

  void add(byte[] row, StoredCell cell, long sequence, boolean newRow) {
    if (newRow || raw.size() == 0) {
      startPart(row, cell.timestamp(), sequence, newRow);
    }
    codec.write(raw, cell, sequence);
  }

  void addRow(byte[] row, EncodedRow cells, long firstSequence) {
    startPart(row, cells.maxTimestamp(), firstSequence, true);
    codec.write(raw, cells, firstSequence);
  }

  /** Starts a row's part of this block. The first part gives the block its bases. */
  private void startPart(byte[] row, long timestamp, long sequence, boolean newRow) {
    if (raw.size() == 0) {
      baseTimestamp = timestamp;
      baseSequence = sequence;
      beganEarlier = !newRow;
    }
    rowOffsets.u16(raw.size());
    raw.u16(row.length).raw(row, 0, row.length);
    lastRowLength = row.length;
    codec.reset(baseTimestamp, baseSequence);
  }

  /** Appends the block's stored form to {@code out}, and starts the next block. */
  @SuppressWarnings("EnumOrdinal") // The ordinals are the format.
  void finish(Encoder out, long address, boolean rowGoesOn) {
    raw.raw(rowOffsets.array(), 0, rowOffsets.size())
        .i64(baseTimestamp)
        .i64(baseSequence)
        .u16(rowOffsets.size() / Short.BYTES);
    raw.u8(
        (beganEarlier ? Block.FIRST_ROW_BEGAN_EARLIER : 0)
            | (rowGoesOn ? Block.LAST_ROW_GOES_ON : 0));

    int start = out.size();
    out.i32(0).i32(0).i64(address).i32(previousSize).i32(raw.size());
    int codecOffset = out.size();
    out.u8(compression.ordinal()).flag(seal != null);
    if (!compressTo(out)) {
      out.raw(raw.array(), 0, raw.size()).array()[codecOffset] = (byte) Codec.PLAIN.ordinal();
    }
    int payload = out.size() - start - Block.HEADER_BYTES;
    int size = Block.HEADER_BYTES + payload + AesGcm.trailerBytes(seal);
    out.setI32(start + Integer.BYTES, size);
    if (seal == null) {
      out.setI32(start, Checksums.of(out.array(), start + Integer.BYTES, out.size()) ^ salt);
    } else {
      seal.close(out, start, start + Block.HEADER_BYTES);
    }
    previousSize = size;
    rawBytes += size - payload + raw.size();
    raw.clear(CellSource.HUGE_BYTES);
    rowOffsets.clear();
  }

  /** Returns the size of all finished blocks, had none been compressed. */
  long rawBytes() {
    return rawBytes;
  }

  /** Appends the compressed block, unless compression saves less than an eighth. */
  private boolean compressTo(Encoder out) {
    if (untriedLeft > 0) {
      untriedLeft--;
      return false;
    }
    int start = out.size();
    int room = compressor.maxCompressedLength(raw.size());
    int size = compressor.compress(raw.array(), 0, raw.size(), out.skip(room).array(), start, room);
    if (size < raw.size() - raw.size() / 8) {
      untriedNext = 0;
      out.truncate(start + size);
      return true;
    }
    out.truncate(start);
    untriedLeft = untriedNext;
    untriedNext = Math.min(MOST_UNTRIED, 2 * untriedNext + 1);
    return false;
  }
}
