package io.stele.engine.internal.process;

import io.stele.engine.internal.io.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Locks on bytes of a file that belong to one descriptor: open file description locks. They end
 * when this object is closed or its process dies. A {@link java.nio.channels.FileLock} also ends
 * when any other code in the process reads the file. The two kinds conflict with each other, and so
 * do two of these objects in one process.
 *
 * <p>One object's locks merge, and are not counted. {@link Libc#load} must have run, as it has in a
 * process with an open store.
 */
public final class DescriptorLocks implements Closeable {
  /** As a length: all bytes from the start on. */
  private static final long ALL = 0;

  private static final int F_OFD_GETLK = Libc.MAC ? 92 : 36;
  private static final int F_OFD_SETLK = Libc.MAC ? 90 : 37;
  private static final short F_RDLCK = Libc.MAC ? (short) 1 : 0;
  private static final short F_WRLCK = Libc.MAC ? (short) 3 : 1;
  private static final short F_UNLCK = 2;

  // The size of a struct flock, and offsets in it.
  private static final int FLOCK_BYTES = 32;
  private static final int TYPE = Libc.MAC ? 20 : 0;
  private static final int START = Libc.MAC ? 0 : 8;
  private static final int LENGTH = START + Long.BYTES;

  private final Path file;

  /** Guarded by this, and -1 once closed, since the system gives the number to the next file. */
  private int descriptor;

  /** Opens a file, and creates it if it is missing. */
  DescriptorLocks(Path file) throws IOException {
    this.file = file;
    Disk.tryCreate(file);
    descriptor = Libc.open(file);
  }

  /**
   * Locks a whole file exclusively until the result is closed, and creates it if it is missing.
   * Returns nothing if another holder, in this process or any other, has a lock on it.
   */
  public static Optional<DescriptorLocks> tryExclusive(Path file) throws IOException {
    DescriptorLocks locks = new DescriptorLocks(file);
    boolean taken = false;
    try {
      taken = locks.tryLock(0, ALL, false);
      return taken ? Optional.of(locks) : Optional.empty();
    } finally {
      if (!taken) {
        locks.close();
      }
    }
  }

  boolean tryLock(long start, long length, boolean shared) throws IOException {
    return control(F_OFD_SETLK, flock(shared ? F_RDLCK : F_WRLCK, start, length));
  }

  void unlock(long start, long length) throws IOException {
    control(F_OFD_SETLK, flock(F_UNLCK, start, length));
  }

  /** Returns whether no other descriptor has a lock on any of these bytes. */
  boolean isFree(long start, long length) throws IOException {
    ByteBuffer flock = flock(F_WRLCK, start, length);
    return control(F_OFD_GETLK, flock) && flock.getShort(TYPE) == F_UNLCK;
  }

  /** Returns the length of another descriptor's lock on a byte, or 0 if there is none. */
  long lengthOfLockAt(long position) throws IOException {
    ByteBuffer flock = flock(F_WRLCK, position, 1);
    return control(F_OFD_GETLK, flock) && flock.getShort(TYPE) != F_UNLCK
        ? flock.getLong(LENGTH)
        : 0;
  }

  private static ByteBuffer flock(short type, long start, long length) {
    return ByteBuffer.allocate(FLOCK_BYTES)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putShort(TYPE, type)
        .putLong(START, start)
        .putLong(LENGTH, length);
  }

  @SuppressWarnings("ByteBufferBackingArray") // It is the whole of a heap buffer.
  private synchronized boolean control(int command, ByteBuffer flock) throws IOException {
    if (descriptor < 0) {
      throw new ClosedChannelException();
    }
    return Libc.fcntl(file, descriptor, command, flock.array());
  }

  @Override
  public synchronized void close() {
    if (descriptor < 0) {
      return;
    }
    try {
      // A child that is just being started has a copy of the descriptor, and would keep the locks.
      unlock(0, ALL);
    } catch (IOException noLocksHere) {
      // Closing releases them too.
    } finally {
      Libc.close(descriptor);
      descriptor = -1;
    }
  }
}
