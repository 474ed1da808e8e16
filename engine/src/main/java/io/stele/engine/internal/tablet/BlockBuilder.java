package io.stele.engine.internal.tablet;

import io.stele.engine.internal.cell.CellCodec;
import io.stele.engine.internal.cell.Entry;
import io.stele.engine.internal.io.Checksums;
import io.stele.engine.internal.io.Encoder;
import net.jpountz.lz4.LZ4Compressor;

/** Gathers cells into one {@link Block} after another. */
final class BlockBuilder {
  /** A block ends between rows from this size on. Row offsets so fit in 16 bits. */
  private static final int TARGET_BYTES = 7 << 10;

  /** The same where size buys no compression: a get then copies and checks all of its block. */
  private static final int PLAIN_TARGET_BYTES = 2 << 10;

  /** A block ends within a row rather than let its cells pass this size. */
  private static final int MOST_CELL_BYTES = 8 << 10;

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
  private byte[] compressed = {};
  private int untriedLeft;
  private int untriedNext;
  private final int salt;

  BlockBuilder(int salt) {
    this.salt = salt;
  }

  /** Returns whether the block must be finished before this cell is added. */
  boolean isFullFor(Entry cell, boolean newRow) {
    long withCell = (long) raw.size() + cell.qualifierLength() + cell.valueLength();
    // Each part of a large row repeats its key, so a long key needs more cells to pay for it.
    return raw.size() > 0
        && ((newRow && raw.size() >= (untriedLeft > 0 ? PLAIN_TARGET_BYTES : TARGET_BYTES))
            || withCell > MOST_CELL_BYTES + 4L * lastRowLength);
  }

  void add(Entry cell, long sequence, boolean newRow) {
    if (raw.size() == 0) {
      baseTimestamp = cell.timestamp();
      baseSequence = sequence;
      beganEarlier = !newRow;
    }
    if (newRow || raw.size() == 0) {
      byte[] row = cell.sharedRow();
      rowOffsets.u16(raw.size());
      raw.u16(row.length).raw(row, 0, row.length);
      lastRowLength = row.length;
      codec.reset(baseTimestamp, baseSequence);
    }
    codec.write(raw, cell, sequence);
  }

  /** Appends the block's stored form to {@code out}, and starts the next block. */
  void finish(Encoder out, long address, boolean rowGoesOn) {
    raw.raw(rowOffsets.array(), 0, rowOffsets.size())
        .i64(baseTimestamp)
        .i64(baseSequence)
        .u16(rowOffsets.size() / Short.BYTES);
    raw.u8(
        (beganEarlier ? Block.FIRST_ROW_BEGAN_EARLIER : 0)
            | (rowGoesOn ? Block.LAST_ROW_GOES_ON : 0));

    int payload = compress();
    boolean plain = payload == raw.size();
    int start = out.size();
    out.i32(0)
        .i32(Block.HEADER_BYTES + payload)
        .i64(address)
        .i32(previousSize)
        .i32(raw.size())
        .u8(plain ? Block.PLAIN : Block.LZ4)
        .u8(Block.NO_CIPHER);
    out.raw(plain ? raw.array() : compressed, 0, payload);
    out.setI32(start, Checksums.of(out.array(), start + Integer.BYTES, out.size()) ^ salt);

    previousSize = Block.HEADER_BYTES + payload;
    rawBytes += Block.HEADER_BYTES + raw.size();
    raw.clear();
    rowOffsets.clear();
  }

  /** Returns the size of all finished blocks, had none been compressed. */
  long rawBytes() {
    return rawBytes;
  }

  /** Returns the compressed size, or the raw size if compression saves less than an eighth. */
  private int compress() {
    if (untriedLeft > 0) {
      untriedLeft--;
      return raw.size();
    }
    LZ4Compressor compressor = Block.Codec.FACTORY.fastCompressor();
    int most = compressor.maxCompressedLength(raw.size());
    if (compressed.length < most) {
      compressed = new byte[most];
    }
    int size = compressor.compress(raw.array(), 0, raw.size(), compressed, 0, most);
    if (size < raw.size() - raw.size() / 8) {
      untriedNext = 0;
      return size;
    }
    untriedLeft = untriedNext;
    untriedNext = Math.min(MOST_UNTRIED, 2 * untriedNext + 1);
    return raw.size();
  }
}
