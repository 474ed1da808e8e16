package io.stele.engine.internal.io;

import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Reads a file that may be damaged. One that is missing is empty, and what the disk cannot deliver
 * reads as zeros.
 */
public final class FileWindow implements Closeable {
  private static final int WINDOW_BYTES = 64 << 10;
  private static final int PAGE_BYTES = 4 << 10;

  private final @Nullable RandomAccessFile file;
  private final long start;
  private final long length;
  private byte[] window = {};
  private long windowStart;

  public FileWindow(Path path) throws IOException {
    this(path, 0, Long.MAX_VALUE);
  }

  /** Takes up to {@code most} bytes from {@code start} on for the whole file. */
  public FileWindow(Path path, long start, long most) throws IOException {
    file = openIfThere(path);
    this.start = start;
    length = file == null ? 0 : Math.min(most, Math.max(0, file.length() - start));
  }

  private static @Nullable RandomAccessFile openIfThere(Path path) throws IOException {
    try {
      return new RandomAccessFile(path.toFile(), "r");
    } catch (FileNotFoundException e) {
      if (Files.notExists(path)) {
        return null;
      }
      throw e;
    }
  }

  public boolean exists() {
    return file != null;
  }

  public long length() {
    return length;
  }

  /** Reads a big-endian long, cheaply if the last read of this kind was near. */
  public long i64(long offset) {
    int at = slideTo(offset, Long.BYTES);
    return Decoder.i64(window, at);
  }

  /** The same for a few bytes. */
  public byte[] near(long offset, int count) {
    int at = slideTo(offset, count);
    return Arrays.copyOfRange(window, at, at + count);
  }

  private int slideTo(long offset, int count) {
    if (offset < windowStart || offset + count > windowStart + window.length) {
      window = read(offset, WINDOW_BYTES);
      windowStart = offset;
    }
    return (int) (offset - windowStart);
  }

  /** Returns some bytes; those past the end are zeros. */
  public byte[] read(long offset, int count) {
    byte[] bytes = new byte[count];
    int present = (int) Math.max(0, Math.min(count, length - offset));
    if (!fill(bytes, offset, 0, present)) {
      for (int at = 0; at < present; at += PAGE_BYTES) {
        fill(bytes, offset, at, Math.min(PAGE_BYTES, present - at));
      }
    }
    return bytes;
  }

  private boolean fill(byte[] bytes, long offset, int at, int count) {
    try {
      if (file != null) {
        file.seek(start + offset + at);
        file.readFully(bytes, at, count);
      }
      return true;
    } catch (IOException unreadable) {
      return false;
    }
  }

  /** Returns the CRC32C of the whole file. */
  public int checksum() {
    CRC32C crc = new CRC32C();
    for (long at = 0; at < length; at += WINDOW_BYTES) {
      crc.update(read(at, (int) Math.min(WINDOW_BYTES, length - at)));
    }
    return (int) crc.getValue();
  }

  /** Writes the whole file to another. */
  public void copyTo(RandomAccessFile target) throws IOException {
    for (long at = 0; at < length; at += WINDOW_BYTES) {
      target.write(read(at, (int) Math.min(WINDOW_BYTES, length - at)));
    }
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
