package io.stele.engine.internal.tablet;

import static java.util.Objects.requireNonNull;

import io.stele.engine.CellKind;
import io.stele.engine.Read;
import io.stele.engine.internal.cell.Entry;
import io.stele.engine.internal.cell.RowKey;
import io.stele.engine.internal.cell.RowRange;
import io.stele.engine.internal.io.Checksums;
import io.stele.engine.internal.io.Disk;
import io.stele.engine.internal.io.Encoder;
import io.stele.engine.internal.io.FileWindow;
import io.stele.engine.internal.lmdb.LmdbWriter;
import io.stele.engine.internal.lmdb.TreePages;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Writes one tablet file. Blocks are packed into large LMDB values, since LMDB rounds each value of
 * a few kilobytes up to whole pages.
 */
public final class TabletWriter implements Closeable {
  private static final int PACK_BYTES = 1 << 20;

  /** The last of a disk is for the log and the catalog, through which space comes back. */
  private static final int LEFT_FREE_BYTES = 1 << 20;

  /** How much of the first and the last row the catalog holds. */
  private static final int BOUND_BYTES = 128;

  private final Path path;
  private final FileName name;
  private final LmdbWriter lmdb;
  private final BloomFilter bloom;
  private final int salt = ThreadLocalRandom.current().nextInt();
  private final BlockBuilder block = new BlockBuilder(salt);
  private final Encoder pack = new Encoder(32 << 10);
  private long packAddress;
  private long lastBlock;
  private byte[] firstRow = {};
  private byte[] row = {};
  private long rows;
  private long earliestPut = Long.MAX_VALUE;
  private long maxTimestamp;
  private boolean versionMarkers;
  private boolean finished;

  TabletWriter(Path path, FileName name, long expectedRows) throws IOException {
    this.path = path;
    this.name = name;
    this.bloom = new BloomFilter(expectedRows);
    // LMDB would add to a file that an earlier crash left under this name.
    Disk.create(path);
    this.lmdb = new LmdbWriter(path);
  }

  /** Adds a cell, which must sort after all so far, with the sequence to store for it. */
  public void add(Entry cell, long sequence) throws IOException {
    boolean newRow = !Arrays.equals(row, cell.sharedRow());
    if (block.isFullFor(cell, newRow)) {
      finishBlock(!newRow);
    }
    row = cell.sharedRow();
    if (newRow) {
      bloom.add(new RowKey(row));
      firstRow = rows == 0 ? row : firstRow;
      rows++;
    }
    block.add(cell, sequence, newRow);
    maxTimestamp = Math.max(maxTimestamp, cell.timestamp());
    if (cell.kind() == CellKind.PUT) {
      earliestPut = Math.min(earliestPut, cell.timestamp());
    } else if (cell.kind() == CellKind.DELETE_VERSION
        || cell.kind() == CellKind.DELETE_FAMILY_VERSION) {
      versionMarkers = true;
    }
  }

  /** Completes and fsyncs the file and its directory entry. Without a cell there is no file. */
  public Optional<FileInfo> finish() throws IOException {
    if (rows == 0) {
      return Optional.empty();
    }
    finishBlock(false);
    finishPack();
    byte[] filter = bloom.bytes();
    lmdb.put(Keys.BLOOM, filter, filter.length);
    lmdb.finish();
    lmdb.close();
    Disk.sync(path);
    Disk.sync(requireNonNull(path.getParent()));
    FileInfo info =
        new FileInfo(
            name,
            Files.size(path),
            checks(filter),
            packAddress,
            block.rawBytes(),
            lastBlock,
            rows,
            bounds(),
            filter.length,
            earliestPut,
            maxTimestamp,
            versionMarkers,
            0);
    finished = true;
    return Optional.of(info);
  }

  private FileInfo.Checks checks(byte[] filter) throws IOException {
    try (FileWindow file = new FileWindow(path)) {
      return new FileInfo.Checks(
          file.checksum(), TreePages.checksum(path), Checksums.of(filter, 0, filter.length), salt);
    }
  }

  private RowRange bounds() {
    return new RowRange(
        shorten(firstRow),
        row.length <= BOUND_BYTES ? Read.after(row) : new Read().prefix(shorten(row)).to());
  }

  private static byte[] shorten(byte[] key) {
    return Arrays.copyOf(key, Math.min(key.length, BOUND_BYTES));
  }

  private void finishBlock(boolean rowGoesOn) throws IOException {
    lastBlock = packAddress + pack.size();
    lmdb.append(Keys.index(row, lastBlock));
    block.finish(pack, lastBlock, rowGoesOn);
    if (pack.size() >= PACK_BYTES) {
      finishPack();
    }
  }

  private void finishPack() throws IOException {
    if (pack.size() > 0) {
      if (!Disk.hasRoom(path, (long) pack.size() + LEFT_FREE_BYTES)) {
        throw Disk.cannotWrite(path, new IOException("No space left on device"));
      }
      lmdb.put(Keys.pack(packAddress), pack.array(), pack.size());
      packAddress += pack.size();
      pack.clear();
    }
  }

  /** Deletes the file, unless {@link #finish} has returned it. */
  @Override
  public void close() throws IOException {
    lmdb.close();
    if (!finished) {
      Files.deleteIfExists(path);
    }
  }
}
