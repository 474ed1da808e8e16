package io.stele.engine.internal.tablet;

import static java.util.Objects.requireNonNull;

import io.stele.engine.DamagedStoreException;
import io.stele.engine.Read;
import io.stele.engine.internal.cell.CellSource;
import io.stele.engine.internal.cell.RowKey;
import io.stele.engine.internal.cell.RowRange;
import io.stele.engine.internal.cell.StoredCell;
import io.stele.engine.internal.lmdb.AddressSpace;
import io.stele.engine.internal.lmdb.LmdbReader;
import io.stele.engine.support.CallMemory;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads one tablet file. It may be unmapped between any two reads, and maps itself again when it is
 * next needed, so callers hold nothing native.
 */
public final class TabletFile {

  // A smaller file has only a few blocks, and a larger one's keys would crowd the heap.
  private static final int FEWEST_INDEXED_BYTES = 32 << 10;
  private static final int MOST_INDEXED_BYTES = 128 << 20;

  /** A search of the tree takes as long as reading the index keys of about so many bytes. */
  private static final int BYTES_PER_SEARCH = 16 << 10;

  /** After so many hits in a row, the Bloom filter would likely cost more than it saves. */
  private static final int HITS_TO_SKIP_FILTER = 64;

  static final int PAGE_BYTES = 4 << 10;

  private final FileInfo info;
  private final TabletFiles files;
  private volatile @Nullable MappedTabletFile mapping;

  /** Whether its index and its filter have passed their checksums. Guarded by this. */
  private boolean checked;

  /** A hint for {@link TabletFiles}; a lost update only unmaps the file early. */
  boolean recentlyUsed;

  /** Those since the cache last got the file's {@link HeadIndex}. A lost update does no harm. */
  private int searches;

  /** Gets that have found their row since one did not. A lost update does no harm. */
  private int hitsInARow;

  @FunctionalInterface
  private interface Access<T> {
    @Nullable T apply(MappedTabletFile mapping, LmdbReader.Lane lane);
  }

  TabletFile(FileInfo info, TabletFiles files) {
    this.info = info;
    this.files = files;
  }

  /** Opens a range of rows. With {@code cache}, decompressed blocks are kept for other reads. */
  public CellSource openRange(Section section, RowRange range, boolean reversed, boolean cache)
      throws IOException {
    CellSource source = new FileSource(this, section, range, reversed, cache);
    CallMemory.current().addCursor(source.heapBytes());
    return source;
  }

  /** Opens a range of keys, for one pass that takes them as they are stored. */
  public CellSource openKeys(RowRange keys) throws IOException {
    return openRange(Section.WHOLE, keys, false, false);
  }

  /** Opens one row, or returns null if the file does not have it. */
  public @Nullable CellSource openRow(Section section, RowKey row) throws IOException {
    RowKey key = section.isWhole() ? row : new RowKey(section.key(row.bytes()));
    if (!info.bounds().contains(key.bytes())) {
      return null;
    }
    if (hitsInARow < HITS_TO_SKIP_FILTER) {
      if (!requireNonNull(access((mapped, lane) -> mapped.mayContain(lane, key)))) {
        noteMiss();
        return null;
      }
      hitsInARow++;
    }
    CellSource source =
        openRange(section, new RowRange(row.bytes(), Read.after(row.bytes())), false, true);
    if (source.row() == null) {
      noteMiss();
      return null;
    }
    return source;
  }

  private void noteMiss() {
    // Without a needless store, which would take the cache line from all other readers.
    if (hitsInARow != 0) {
      hitsInARow = 0;
    }
  }

  /** Returns about how much of the file a range of keys takes; 0 only if it has none of them. */
  public long storedBytes(RowRange keys) throws IOException {
    Block first = keys.intersect(info.bounds()).isEmpty() ? null : findKeys(keys.from());
    if (first == null || !RowRange.below(first.key(first.ceiling(keys.from())), keys.to())) {
      return 0;
    }
    byte[] to = keys.to();
    Block beyond = to == null ? null : findKeys(to);
    long end = to == null || beyond == null ? info.storedBytes() : beyond.addressOf(to);
    return Math.max(1, end - first.addressOf(keys.from()));
  }

  /** Returns a key near the middle of a range, other than its first, if the range spans blocks. */
  public Optional<byte[]> middleKey(RowRange range) throws IOException {
    Block block = findKeys(range.from());
    if (block == null) {
      return Optional.empty();
    }
    byte[] firstRow = block.key(block.ceiling(range.from()));
    long middle = block.address() + storedBytes(range) / 2;
    // The start of a pack is the only address known without reading the block before.
    long packStart = requireNonNull(access((mapped, lane) -> mapped.packStart(middle)));
    for (long address = Math.max(packStart, block.nextAddress());
        address < info.storedBytes();
        address = block.nextAddress()) {
      block = block(address, false).hollowed();
      byte[] row = block.key(0);
      if (block.nextAddress() > middle && !Arrays.equals(row, firstRow)) {
        return range.contains(row) ? Optional.of(row) : Optional.empty();
      }
    }
    return Optional.empty();
  }

  /** Finds a row's first block, for a caller that reads no value. */
  private @Nullable Block findKeys(byte[] row) throws IOException {
    Block block = find(row, null, 0, false);
    return block == null ? null : block.hollowed();
  }

  FileInfo info() {
    return info;
  }

  /**
   * Returns the first block from address {@code from} on that does not {@linkplain Block#endsBefore
   * end before} the key, or null if all do.
   */
  @Nullable Block find(byte[] row, @Nullable StoredCell key, long from, boolean cache)
      throws IOException {
    HeadIndex heads = from == 0 ? headIndex() : null;
    long low = heads == null ? HeadIndex.UNKNOWN : heads.ceiling(row);
    if (low == HeadIndex.UNKNOWN) {
      low = indexCeiling(row, from);
    }
    if (low == info.storedBytes()) {
      return null;
    }
    if (isPageByPage()) {
      // Most blocks cross from one page into the next, and one request brings both.
      readAhead(low, low + PAGE_BYTES);
    }
    Block block = block(low, cache);
    if (!block.endsBefore(row, key)) {
      return block;
    }
    // The index has only a prefix of each block's last row. Bisect the blocks that share this one:
    // all that start before low end before the key, and none that starts at or after high does.
    low = block.nextAddress();
    long high = indexCeiling(row, Long.MAX_VALUE);
    while (low < high) {
      long middle = (low + high) >>> 1;
      long address = indexCeiling(row, middle);
      Block probe = address < high ? block(address, cache) : null;
      if (probe != null && probe.endsBefore(row, key)) {
        low = probe.nextAddress();
      } else {
        high = middle;
      }
    }
    return low == info.storedBytes() ? null : block(low, cache);
  }

  /** Returns the index on the heap, once the searches without it have cost as much as making it. */
  private @Nullable HeadIndex headIndex() throws IOException {
    long bytes = info.storedBytes();
    if (info.seal() != null || bytes < FEWEST_INDEXED_BYTES || bytes > MOST_INDEXED_BYTES) {
      return null;
    }
    HeadIndex index = files.cache().index(info.name());
    if (index == null && ++searches > bytes / BYTES_PER_SEARCH) {
      searches = 0;
      index = requireNonNull(access(MappedTabletFile::headIndex));
      files.cache().putIndex(info.name(), index);
    }
    return index;
  }

  boolean isPageByPage() {
    return files.isPageByPage();
  }

  /** Tells the map, if there is one, how the store reads now. */
  synchronized void advise() {
    MappedTabletFile mapped = mapping;
    if (mapped != null) {
      try (LmdbReader.Lane lane = requireNonNull(mapped.reader.enter())) {
        lane.setPageByPage(isPageByPage());
      }
    }
  }

  /** See {@link ReadAhead}. */
  void readAhead(long from, long to) throws IOException {
    access(
        (mapped, lane) -> {
          mapped.readAhead(lane, from, to);
          return null;
        });
  }

  private long indexCeiling(byte[] row, long address) throws IOException {
    byte[] wanted = LmdbKeys.index(row, address);
    byte[] found = access((mapped, lane) -> mapped.ceilingKey(lane, wanted));
    return found == null ? info.storedBytes() : LmdbKeys.address(found);
  }

  /** Returns the block at an address. Plain blocks are never cached: the map serves as fast. */
  Block block(long address, boolean cache) throws IOException {
    boolean anyCompressed = info.storedBytes() < info.rawBytes();
    Block block = anyCompressed ? files.cache().get(info.name(), address) : null;
    if (block != null) {
      return block;
    }
    if (CallMemory.isCounted()) {
      // With no lane held, since it may wait.
      CallMemory.current()
          .expectBlock(requireNonNull(access((mapped, lane) -> mapped.rawSize(lane, address))));
    }
    byte[] stored = access((mapped, lane) -> mapped.storedBlock(lane, address, SpareArray::take));
    if (stored == null) {
      throw damaged("the block at address " + address + " fails its checksum");
    }
    block = new Block(stored, info, info.sequenceOffset());
    if (block.wasCompressed()) {
      SpareArray.give(stored);
      if (cache && !block.isHuge()) {
        files.cache().put(info.name(), block);
      }
    }
    return block;
  }

  private <T> @Nullable T access(Access<T> access) throws IOException {
    if (!recentlyUsed) {
      recentlyUsed = true;
    }
    while (true) {
      MappedTabletFile mapped = mapping;
      if (mapped == null) {
        mapped =
            AddressSpace.take(
                info.length(),
                () -> {
                  MappedTabletFile made = map();
                  files.opened(this);
                  return made;
                });
      }
      try (LmdbReader.Lane lane = mapped.reader.enter()) {
        if (lane != null) {
          return access.apply(mapped, lane);
        }
      } catch (IndexOutOfBoundsException | InternalError e) {
        // The latter is how the JVM reports a fault in a map.
        throw damaged("a page of it can no longer be read");
      }
    }
  }

  private synchronized MappedTabletFile map() throws IOException {
    if (mapping == null) {
      if (info.name().tier() == Tier.COLD && !files.cold().exists()) {
        throw files.cold().missing();
      }
      try {
        mapping = new MappedTabletFile(files.path(info.name()), info, files.cache(), !checked);
        checked = true;
        if (isPageByPage()) {
          advise();
        }
      } catch (DamagedStoreException e) {
        throw damaged(e.finding());
      }
    }
    return mapping;
  }

  private DamagedStoreException damaged(String finding) throws IOException {
    return new DamagedStoreException(files.path(info.name()), finding + ". " + content());
  }

  /**
   * The first and last keys of a shared file may be those of a table that the caller cannot read.
   */
  private String content() {
    if (info.name().tier() == Tier.STREAM) {
      return "It holds part of a change stream";
    }
    return Section.mayHold(info.bounds().from())
        ? "'stele verify' lists the rows that it holds"
        : "It holds " + info.bounds();
  }

  /** Gives the map back, once reads under way are done. */
  synchronized void unmap() {
    MappedTabletFile mapped = mapping;
    mapping = null;
    if (mapped != null) {
      mapped.reader.close();
    }
  }
}
