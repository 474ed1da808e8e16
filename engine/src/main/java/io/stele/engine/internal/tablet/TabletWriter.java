package io.stele.engine.internal.tablet;

import static java.util.Objects.requireNonNull;

import io.stele.engine.Read;
import io.stele.engine.internal.cell.EncodedRow;
import io.stele.engine.internal.cell.RowKey;
import io.stele.engine.internal.cell.RowRange;
import io.stele.engine.internal.cell.StoredCell;
import io.stele.engine.internal.crypto.AesGcm;
import io.stele.engine.internal.io.Checksums;
import io.stele.engine.internal.io.Disk;
import io.stele.engine.internal.lmdb.Lmdb;
import io.stele.engine.internal.lmdb.LmdbWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Writes one tablet file. */
public final class TabletWriter implements Closeable {
  /** How much of the first and the last row the catalog holds. */
  private static final int BOUND_BYTES = 128;

  /** A block is on the heap twice while it is stored, so the writers of huge ones take turns. */
  private static final Object HUGE_TURN = new Object();

  private final Path path;
  private final FileName name;
  private final LmdbWriter lmdb;
  private final BloomFilter.Builder bloom;
  private final long time;
  private final int salt = ThreadLocalRandom.current().nextInt();
  private final @Nullable AesGcm seal;
  private final BlockBuilder block;
  private final PackWriter blocks;
  private final SealedIndex.@Nullable Builder sealedIndex;
  private long lastBlock;
  private byte[] firstKey = {};
  private byte[] key = {};
  private long rows;
  private Section section = Section.WHOLE;

  /** The row whose key is {@link #key}, or an empty one at the start of a section. */
  private byte[] row = {};

  private CellSummary.Builder summary = new CellSummary.Builder();
  private boolean finished;

  TabletWriter(
      Path path, FileName name, long expectedRows, long time, @Nullable AesGcm seal, long leftFree)
      throws IOException {
    this.seal = seal;
    block = new BlockBuilder(name.tier(), salt, seal);
    this.path = path;
    this.name = name;
    this.time = time;
    this.bloom = new BloomFilter.Builder(expectedRows);
    // LMDB would add to a file that an earlier crash left under this name.
    Disk.create(path);
    lmdb = new LmdbWriter(path);
    blocks = new PackWriter(path, lmdb, 0, leftFree);
    sealedIndex =
        seal == null
            ? null
            : new SealedIndex.Builder(
                new PackWriter(path, lmdb, SealedIndex.FIRST_ADDRESS, leftFree), seal);
  }

  /** Adds a cell, which must sort after all so far, with the sequence to store for it. */
  public void add(StoredCell cell, long sequence) throws IOException {
    boolean newRow = !Arrays.equals(row, cell.sharedRow());
    if (block.isFullFor((long) cell.qualifierLength() + cell.valueLength(), newRow)) {
      finishBlock(!newRow);
    }
    if (newRow) {
      startRow(cell.sharedRow());
    }
    block.add(key, cell, sequence, newRow);
    summary.add(cell);
  }

  /** Returns whether a row is small enough for {@link #addRow}. */
  public static boolean takesWhole(EncodedRow cells) {
    return cells.encodedBytes() <= BlockBuilder.MOST_CELL_BYTES;
  }

  /** Adds all of a new row, with the sequence to store for its first cell. */
  public void addRow(byte[] newRow, EncodedRow cells, long firstSequence) throws IOException {
    if (block.isFullFor(cells.encodedBytes(), true)) {
      finishBlock(false);
    }
    startRow(newRow);
    block.addRow(key, cells, firstSequence);
    summary.add(cells);
  }

  private void startRow(byte[] newRow) {
    row = newRow;
    key = section.key(row);
    bloom.add(new RowKey(key));
    firstKey = rows == 0 ? key : firstKey;
    rows++;
  }

  /** Starts the rows of another family. A file that has sections must start with one. */
  public void nextSection() {
    section = section.next();
    row = new byte[0];
  }

  public Section section() {
    return section;
  }

  /** Returns the summary of the cells since the last call. */
  public CellSummary takeSummary() {
    CellSummary taken = summary.build();
    summary = new CellSummary.Builder();
    return taken;
  }

  /** Returns whether a file that is to have about so many bytes should end before this row. */
  public boolean isFullBefore(byte[] next, long bytes) {
    return (blocks.address() >= bytes || rows >= BloomFilter.Builder.MOST_HELD)
        && !Arrays.equals(row, next);
  }

  /** Completes and fsyncs the file and its directory entry. Without a cell there is no file. */
  public Optional<FileInfo> finish() throws IOException {
    if (rows == 0) {
      return Optional.empty();
    }
    finishBlock(false);
    blocks.finish();
    byte[] bits = bloom.finish();
    byte[] filter = sealedIndex == null ? bits : sealedIndex.finish(bits);
    lmdb.put(LmdbKeys.BLOOM, filter, filter.length);
    lmdb.finish();
    lmdb.close();
    Disk.sync(path);
    Disk.sync(requireNonNull(path.getParent()));
    FileInfo info =
        new FileInfo(
            name,
            Files.size(path),
            checks(filter),
            blocks.address(),
            block.rawBytes(),
            lastBlock,
            rows,
            bounds(),
            bits.length,
            time,
            0,
            seal);
    finished = true;
    return Optional.of(info);
  }

  private FileInfo.Checks checks(byte[] filter) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
      return new FileInfo.Checks(
          Checksums.passing(file, file.length(), (bytes, offset, length) -> {}),
          Lmdb.indexChecksum(path),
          Checksums.of(filter, 0, filter.length),
          salt);
    } catch (IOException e) {
      throw Disk.cannotWrite(path, e);
    }
  }

  private RowRange bounds() {
    return new RowRange(
        shorten(firstKey),
        key.length <= BOUND_BYTES ? Read.after(key) : new Read().prefix(shorten(key)).to());
  }

  private static byte[] shorten(byte[] whole) {
    return Arrays.copyOf(whole, Math.min(whole.length, BOUND_BYTES));
  }

  private void finishBlock(boolean rowGoesOn) throws IOException {
    lastBlock = blocks.address();
    byte[] indexKey = LmdbKeys.index(key, lastBlock);
    if (sealedIndex == null) {
      lmdb.append(indexKey);
    } else {
      sealedIndex.add(indexKey);
    }
    if (block.isHuge()) {
      synchronized (HUGE_TURN) {
        storeBlock(rowGoesOn);
      }
    } else {
      storeBlock(rowGoesOn);
    }
  }

  private void storeBlock(boolean rowGoesOn) throws IOException {
    block.finish(blocks.out, lastBlock, rowGoesOn);
    blocks.next();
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
