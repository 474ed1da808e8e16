package io.stele.engine.internal.process;

import static java.util.Objects.requireNonNull;

import io.stele.engine.ClosedException;
import io.stele.engine.LockTimeoutException;
import io.stele.engine.StoreException;
import io.stele.engine.internal.io.Disk;
import io.stele.engine.internal.io.Encoder;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Operating-system locks on bytes of one file, which die with their process. They tell which
 * processes are alive and which catalog versions are in use.
 *
 * <p>Closing any descriptor of this file would drop all of the process's locks, so the JVM opens it
 * once. Locks are only ever tried: blocking on two can be mistaken for a deadlock, and an interrupt
 * would close the channel.
 */
public final class LockFile implements Closeable {
  public static final String NAME = "stele.lock";

  private static final long GATE = 0;
  private static final long TICKETS = 1L << 32;
  private static final long VERSIONS = 1L << 40;

  private final Path directory;
  private final Duration timeout;
  private final String claim;
  private final RandomAccessFile file;
  private final FileChannel channel;
  private long ticket;

  /**
   * Held for as long as the file is open; a lock that is unreachable may be forgotten by the JVM.
   */
  private @Nullable FileLock presence;

  /** Opens the lock file of a store, given by its real path. */
  public LockFile(Path directory, Duration timeout) throws IOException {
    this.directory = directory;
    this.timeout = timeout;
    try {
      Disk.createNew(directory.resolve(NAME));
    } catch (FileAlreadyExistsException e) {
      // It has not been opened, so no lock is lost.
    }
    // System properties are the one map that every class loader shares.
    claim = claimOf(directory);
    if (System.getProperties().putIfAbsent(claim, "true") != null) {
      throw new StoreException(
          "The store in "
              + directory
              + " is already open in this JVM, through another class loader or under another path. Load Stele's jars from a class loader that both users share, and use one path.");
    }
    try {
      file = new RandomAccessFile(directory.resolve(NAME).toFile(), "rw");
    } catch (IOException e) {
      System.clearProperty(claim);
      throw e;
    }
    channel = file.getChannel();
  }

  /** Names the file itself, which a rename or a bind mount may give several paths. */
  private static String claimOf(Path directory) throws IOException {
    return "io.stele.open:"
        + Files.readAttributes(directory.resolve(NAME), BasicFileAttributes.class).fileKey();
  }

  /** Returns whether the store's path still leads to this file. */
  public boolean isInPlace() throws IOException {
    return Files.exists(directory.resolve(NAME)) && claim.equals(claimOf(directory));
  }

  /** Waits until no other process is opening the store. The caller releases the result. */
  public FileLock enterGate() throws IOException {
    FileLock gate = await(GATE);
    file.seek(0);
    file.write(new Encoder(Long.BYTES).i64(ProcessHandle.current().pid()).array());
    return gate;
  }

  /** Returns whether no other process has the store open. */
  public synchronized boolean isAlone() throws IOException {
    long mine = TICKETS + ticket;
    return (ticket == 0 || isFree(TICKETS, mine, true)) && isFree(mine + 1, VERSIONS, true);
  }

  /** Makes this process known to the others. Needs the gate. */
  public void register(SharedPage page) throws IOException {
    long number = page.newTicket();
    FileLock lock = await(TICKETS + number);
    synchronized (this) {
      ticket = number;
      presence = lock;
    }
  }

  /** Returns what stands for this process in a lock's owner word. */
  synchronized long identity() {
    requireNonNull(presence);
    return ProcessHandle.current().pid() << 32 | ticket;
  }

  /** Returns whether another process, given by its {@link #identity}, still has the store open. */
  synchronized boolean isAlive(long identity) throws IOException {
    long position = TICKETS + (identity & 0xFFFFFFFFL);
    return !isFree(position, position + 1, true);
  }

  LockTimeoutException timedOut(String lock, long identity) {
    return new LockTimeoutException(directory, lock, identity >>> 32, timeout);
  }

  ClosedException closedException() {
    return new ClosedException("The store in " + directory + " is closed");
  }

  long timeoutNanos() {
    return timeout.toNanos();
  }

  /** Marks a catalog version as in use. Returns null if it is being retired. */
  public synchronized @Nullable FileLock pin(long version) throws IOException {
    return channel.tryLock(VERSIONS + version, 1, true);
  }

  /** Returns whether no process, this one included, uses a version in {@code [from, to)}. */
  public synchronized boolean isUnpinned(long from, long to) throws IOException {
    try {
      return isFree(VERSIONS + from, VERSIONS + to, false);
    } catch (OverlappingFileLockException pinnedHere) {
      return false;
    }
  }

  private boolean isFree(long from, long to, boolean shared) throws IOException {
    try (FileLock probe = channel.tryLock(from, to - from, shared)) {
      return probe != null;
    }
  }

  private FileLock await(long position) throws IOException {
    long start = System.nanoTime();
    while (true) {
      FileLock lock = channel.tryLock(position, 1, false);
      if (lock != null) {
        return lock;
      }
      if (System.nanoTime() - start > timeoutNanos()) {
        file.seek(0);
        throw new LockTimeoutException(
            directory, "opening", file.length() < Long.BYTES ? 0 : file.readLong(), timeout);
      }
      Pause.micros(1000);
    }
  }

  @Override
  public void close() throws IOException {
    try {
      file.close();
    } finally {
      System.clearProperty(claim);
    }
  }
}
