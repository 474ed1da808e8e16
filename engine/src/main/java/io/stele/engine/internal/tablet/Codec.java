package io.stele.engine.internal.tablet;

import io.airlift.compress.Compressor;
import io.airlift.compress.Decompressor;
import io.airlift.compress.lz4.Lz4Compressor;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.zstd.ZstdCompressor;
import io.airlift.compress.zstd.ZstdDecompressor;

/**
 * How a block is compressed. Blocks store the ordinals. Neither codec is native, so both can move
 * to the package that hides them from applications.
 */
enum Codec {
  PLAIN,
  LZ4,
  ZSTD;

  /** Returns the codec of a tier's blocks that compress. */
  static Codec of(Tier tier) {
    return tier == Tier.COLD ? ZSTD : LZ4;
  }

  /** Returns a compressor for one thread. */
  Compressor newCompressor() {
    return this == ZSTD ? new ZstdCompressor() : new Lz4Compressor();
  }

  /** Fills {@code raw}, or throws an unchecked exception. */
  void decompress(byte[] stored, int offset, int length, byte[] raw) {
    Decompressor codec = this == ZSTD ? new ZstdDecompressor() : new Lz4Decompressor();
    codec.decompress(stored, offset, length, raw, 0, raw.length);
  }
}
