package io.stele.engine.internal.tablet;

import io.airlift.compress.zstd.ZstdCompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import io.stele.engine.internal.io.Encoder;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;

/**
 * How a block is compressed. Blocks store the ordinals. Neither codec is native, so both can move
 * to the package that hides them from applications.
 */
enum Codec {
  PLAIN,
  LZ4,
  ZSTD;

  /** Loads the codec on first use. */
  private static final class Lz4 {
    static final LZ4Factory FACTORY = LZ4Factory.fastestJavaInstance();
  }

  /** Returns the codec of a tier's blocks that compress. */
  static Codec of(Tier tier) {
    return tier == Tier.COLD ? ZSTD : LZ4;
  }

  /**
   * Replaces what {@code out} holds with the compressed form of {@code raw}, and returns its size.
   */
  int compress(Encoder raw, Encoder out) {
    out.clear();
    if (this == ZSTD) {
      ZstdCompressor zstd = new ZstdCompressor();
      out.skip(zstd.maxCompressedLength(raw.size()));
      return zstd.compress(raw.array(), 0, raw.size(), out.array(), 0, out.size());
    }
    LZ4Compressor lz4 = Lz4.FACTORY.fastCompressor();
    out.skip(lz4.maxCompressedLength(raw.size()));
    return lz4.compress(raw.array(), 0, raw.size(), out.array(), 0, out.size());
  }

  /** Fills {@code raw}, or throws an unchecked exception. */
  void decompress(byte[] stored, int offset, int length, byte[] raw) {
    if (this == ZSTD) {
      new ZstdDecompressor().decompress(stored, offset, length, raw, 0, raw.length);
    } else {
      Lz4.FACTORY.safeDecompressor().decompress(stored, offset, length, raw, 0, raw.length);
    }
  }
}
