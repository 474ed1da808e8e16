package io.stele.engine.internal.io;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.zip.CRC32C;

/** CRC32C, which guards every byte that the store reads back. */
public final class Checksums {
  private static final int BUFFER_BYTES = 256 << 10;

  private Checksums() {}

  /** Takes the bytes that pass. */
  @FunctionalInterface
  public interface Sink {
    void write(byte[] bytes, int offset, int length) throws IOException;
  }

  /**
   * Reads a file's next {@code length} bytes, hands them on, and returns their checksum. Unlike a
   * {@link FileWindow}, it throws what the disk throws.
   */
  public static int passing(RandomAccessFile in, long length, Sink sink) throws IOException {
    CRC32C crc = new CRC32C();
    byte[] buffer = new byte[(int) Math.min(BUFFER_BYTES, length)];
    for (long left = length; left > 0; left -= buffer.length) {
      int count = (int) Math.min(buffer.length, left);
      in.readFully(buffer, 0, count);
      crc.update(buffer, 0, count);
      sink.write(buffer, 0, count);
    }
    return (int) crc.getValue();
  }

  /** Returns the checksum of {@code array[from, to)}. */
  public static int of(byte[] array, int from, int to) {
    CRC32C crc = new CRC32C();
    crc.update(array, from, to - from);
    return (int) crc.getValue();
  }
}
