package io.stele.engine.internal.tablet;

import static java.util.Objects.requireNonNull;

import io.stele.engine.DamagedStoreException;
import io.stele.engine.internal.cell.RowKey;
import io.stele.engine.internal.io.Checksums;
import io.stele.engine.internal.io.Decoder;
import io.stele.engine.internal.lmdb.LmdbReader;
import io.stele.engine.internal.lmdb.TreePages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A tablet file while it is open: its map, and where the Bloom filter and the packs lie in it. */
final class Mapping {
  final LmdbReader reader;
  private final FileInfo info;
  private final LmdbReader.Value bloom;
  private final long[] packAddresses;
  private final LmdbReader.Value[] packs;

  /** Opens a file, and checks all but its blocks. */
  Mapping(Path path, FileInfo info) throws IOException {
    this.info = info;
    if (!Files.exists(path)) {
      throw new DamagedStoreException(path, "it is missing");
    }
    if (Files.size(path) != info.length()) {
      throw new DamagedStoreException(
          path, "it has " + Files.size(path) + " bytes instead of " + info.length());
    }
    if (TreePages.checksum(path) != info.checks().tree()) {
      throw new DamagedStoreException(path, "its index fails its checksum");
    }
    reader = new LmdbReader(path, info.length(), Keys.INDEX_START);
    boolean sound;
    try (LmdbReader.Lane lane = requireNonNull(reader.enter())) {
      List<LmdbReader.Pair> pairs = reader.leadingPairs();
      bloom = pairs.get(0).value();
      packAddresses = pairs.stream().skip(1).mapToLong(pair -> Keys.address(pair.key())).toArray();
      packs = pairs.stream().skip(1).map(LmdbReader.Pair::value).toArray(LmdbReader.Value[]::new);
      sound =
          Checksums.of(lane.copy(bloom, 0, bloom.size()), 0, bloom.size()) == info.checks().bloom();
    }
    if (!sound) {
      reader.close();
      throw new DamagedStoreException(path, "its Bloom filter fails its checksum");
    }
  }

  boolean mayContain(LmdbReader.Lane lane, RowKey row) {
    byte[] bucket =
        lane.copy(bloom, BloomFilter.bucket(row, bloom.size()), BloomFilter.BUCKET_BYTES);
    if (Decoder.i64(bucket, bucket.length - Long.BYTES) == 0) {
      reader.raiseFault();
    }
    return BloomFilter.mayContain(row, bucket);
  }

  /** Copies a block out of the map, or returns null if it is not what was written. */
  byte @Nullable [] storedBlock(LmdbReader.Lane lane, long address) {
    int index = packOf(address);
    LmdbReader.Value pack = packs[index];
    int offset = (int) (address - packAddresses[index]);
    int size = (int) lane.i64(pack, offset);
    byte[] stored =
        size < Block.HEADER_BYTES || size > pack.size() - offset
            ? null
            : lane.copy(pack, offset, size);
    if (stored != null && Block.isSound(stored, address, info)) {
      return stored;
    }
    reader.raiseFault();
    return null;
  }

  /** Returns the address of the first block in the pack that holds {@code address}. */
  long packStart(long address) {
    return packAddresses[packOf(address)];
  }

  private int packOf(long address) {
    int found = Arrays.binarySearch(packAddresses, address);
    return found >= 0 ? found : ~found - 1;
  }
}
