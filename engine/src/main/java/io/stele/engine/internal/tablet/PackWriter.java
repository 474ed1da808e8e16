package io.stele.engine.internal.tablet;

import io.stele.engine.internal.cell.CellSource;
import io.stele.engine.internal.io.Disk;
import io.stele.engine.internal.io.Encoder;
import io.stele.engine.internal.lmdb.LmdbWriter;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Writes a series of blocks or pages as large LMDB values, since LMDB rounds each value of a few
 * kilobytes up to whole pages.
 */
final class PackWriter {
  private static final int PACK_BYTES = 1 << 20;

  /** The array for a huge block is given up at once, even if the block has shrunk to little. */
  private static final long KEPT_BYTES = 2L * PACK_BYTES + CellSource.HUGE_BYTES;

  /** Takes the next block or page. */
  final Encoder out = new Encoder(32 << 10);

  private final Path path;
  private final LmdbWriter lmdb;
  private final long leftFree;
  private long start;

  /** Fails rather than leave fewer than {@code leftFree} bytes on the disk. */
  PackWriter(Path path, LmdbWriter lmdb, long firstAddress, long leftFree) {
    this.leftFree = leftFree;
    this.path = path;
    this.lmdb = lmdb;
    start = firstAddress;
  }

  /** Returns the address of what is appended next. */
  long address() {
    return start + out.size();
  }

  /** Marks the end of a block or a page, at which a pack may end. */
  void next() throws IOException {
    if (out.size() >= PACK_BYTES || out.array().length > KEPT_BYTES) {
      finish();
    }
  }

  void finish() throws IOException {
    if (out.size() > 0) {
      if (!Disk.hasRoom(path, out.size() + leftFree)) {
        throw Disk.cannotWrite(path, new IOException("No space left on device"));
      }
      lmdb.put(LmdbKeys.pack(start), out.array(), out.size());
      start += out.size();
      out.clear(KEPT_BYTES);
    }
  }
}
