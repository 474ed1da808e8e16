package io.stele.engine.internal.process;

import io.stele.engine.ClosedException;
import io.stele.engine.LockTimeoutException;
import io.stele.engine.internal.io.Disk;
import io.stele.engine.internal.io.Encoder;
import io.stele.engine.internal.io.FileWindow;
import io.stele.engine.internal.thread.UninterruptibleWait;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Operating-system locks on bytes of one file, which die with their process. They tell which
 * processes are alive, how large a memtable each can hold, which catalog versions are in use, and
 * who hosts a table. Each of these objects counts as a process, even where two are in one JVM.
 *
 * <p>On a file system that is not {@linkplain #isLocal local}, no lock is taken: the {@link Lease}
 * admits only one process there.
 */
public final class LockFile implements Closeable {
  public static final String NAME = "stele.lock";

  private static final long GATE = 0;
  private static final long LEASES = 1L << 31;
  private static final long TICKETS = 1L << 32;
  private static final long VERSIONS = 1L << 40;
  private static final long BUDGETS = 1L << 60;
  private static final long CLAIMS = 1L << 62;

  /** Each table has so many bytes, which is more than any process id. */
  private static final long CLAIM_BYTES = 1L << 23;

  private final Path directory;
  private final Path path;
  private final Duration timeout;
  private final boolean local;
  private final DescriptorLocks locks;
  private final Object fileKey;
  private volatile long ticket;

  /** How often this process has pinned each version. Guarded by this. */
  private final NavigableMap<Long, Integer> pins = new TreeMap<>();

  /** Opens the lock file of a store, given by its real path. */
  LockFile(Path directory, Duration timeout) throws IOException {
    this.directory = directory;
    this.timeout = timeout;
    path = directory.resolve(NAME);
    local = FileSystems.isLocal(directory);
    locks = new DescriptorLocks(path);
    try {
      fileKey = Disk.fileKey(path);
    } catch (IOException e) {
      locks.close();
      throw e;
    }
  }

  /** Returns whether the locks and the shared page reach the other processes of this machine. */
  public boolean isLocal() {
    return local;
  }

  /** Returns whether the store's path still leads to this file. */
  public boolean isInPlace() throws IOException {
    return Disk.isFile(path, fileKey);
  }

  /** Waits until no other process is opening the store, and keeps them waiting. */
  void enterGate() throws IOException {
    if (local) {
      await(GATE);
      try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
        file.write(new Encoder(Long.BYTES).i64(ProcessHandle.current().pid()).array());
      }
    }
  }

  /** Shows local processes that the holder of a lease lives, until this file is closed. */
  void holdLease(String name) throws IOException {
    share(byteOfLease(name));
  }

  /** Returns whether another local process may hold a lease. Two names rarely share a byte. */
  boolean showsLease(String name) throws IOException {
    return !locks.isFree(byteOfLease(name), 1);
  }

  private static long byteOfLease(String name) {
    return LEASES + (name.hashCode() & Integer.MAX_VALUE);
  }

  /** Makes this process known to the others, and lets the next one through the gate. */
  public void register(SharedPage page, long memtableBudget) throws IOException {
    share(BUDGETS + memtableBudget);
    ticket = page.newTicket();
    if (local) {
      await(TICKETS + ticket);
      locks.unlock(GATE, 1);
    }
  }

  /** Lets the others take this process for gone. */
  void unregister() throws IOException {
    if (local) {
      locks.unlock(TICKETS + ticket, 1);
    }
  }

  /** Returns the smallest memtable budget of any other process, if that is below {@code most}. */
  public long smallestBudget(long most) throws IOException {
    long some = Math.min(most, BUDGETS);
    if (!local || locks.isFree(BUDGETS, some)) {
      return most;
    }
    // No budget is below the one, and some budget is below the other.
    long none = 1;
    while (some - none > 1) {
      long middle = (none + some) / 2;
      if (locks.isFree(BUDGETS, middle)) {
        none = middle;
      } else {
        some = middle;
      }
    }
    return none;
  }

  /** Returns whether no other process has the store open. */
  public boolean isAlone() throws IOException {
    return !local || locks.isFree(TICKETS, VERSIONS - TICKETS);
  }

  /**
   * Returns whether another process's locks show here. On a file system that is not local, that is
   * the only sign of a process of format 1, which takes no lease.
   */
  public boolean showsOthers() {
    try {
      return !locks.isFree(TICKETS, VERSIONS - TICKETS);
    } catch (IOException noLocksHere) {
      return false;
    }
  }

  /** Returns what stands for this process in a lock's owner word. */
  long identity() {
    return ProcessHandle.current().pid() << 32 | ticket;
  }

  /** Returns whether a process, given by its {@link #identity}, still has the store open. */
  boolean isAlive(long identity) throws IOException {
    long other = identity & 0xFFFFFFFFL;
    return other == ticket || !locks.isFree(TICKETS + other, 1);
  }

  LockTimeoutException timedOut(String lock, long identity) {
    return new LockTimeoutException(directory, lock, identity >>> 32, timeout);
  }

  public ClosedException closedException() {
    return new ClosedException("The store in " + directory + " is closed");
  }

  long timeoutNanos() {
    return timeout.toNanos();
  }

  /** Marks a catalog version as in use, until as many calls of {@link #unpin}. */
  public synchronized void pin(long version) throws IOException {
    share(VERSIONS + version);
    pins.merge(version, 1, Integer::sum);
  }

  private void share(long position) throws IOException {
    if (local && !locks.tryLock(position, 1, true)) {
      throw new FileSystemException(path.toString(), null, "another program has locked it");
    }
  }

  public synchronized void unpin(long version) throws IOException {
    if (pins.merge(version, -1, Integer::sum) == 0) {
      pins.remove(version);
      if (local) {
        locks.unlock(VERSIONS + version, 1);
      }
    }
  }

  /** Returns whether no process, this one included, uses a version in {@code [from, to)}. */
  public synchronized boolean isUnpinned(long from, long to) throws IOException {
    return pins.subMap(from, to).isEmpty() && (!local || locks.isFree(VERSIONS + from, to - from));
  }

  /**
   * Takes a table's claim, unless another process has it. The lock's length is the process id,
   * since the system does not tell who holds a lock of this kind.
   *
   * @return the id of that other process, or 0
   */
  public long claim(long tableId) throws IOException {
    long pid = Math.min(ProcessHandle.current().pid(), CLAIM_BYTES - 1);
    long holder = 0;
    while (local && holder == 0 && !locks.tryLock(CLAIMS + tableId * CLAIM_BYTES, pid, false)) {
      holder = claimant(tableId);
    }
    return holder;
  }

  /** Returns the id of another process that has a table's claim, or 0. */
  public long claimant(long tableId) throws IOException {
    return local ? locks.lengthOfLockAt(CLAIMS + tableId * CLAIM_BYTES) : 0;
  }

  public void unclaim(long tableId) throws IOException {
    if (local) {
      locks.unlock(CLAIMS + tableId * CLAIM_BYTES, CLAIM_BYTES);
    }
  }

  /** Polls, since a call that blocks could have no time-out. */
  private void await(long position) throws IOException {
    long start = System.nanoTime();
    while (!locks.tryLock(position, 1, false)) {
      if (System.nanoTime() - start > timeoutNanos()) {
        try (FileWindow file = new FileWindow(path)) {
          throw new LockTimeoutException(directory, "opening", file.i64(0), timeout);
        }
      }
      UninterruptibleWait.micros(1000);
    }
  }

  @Override
  public void close() {
    locks.close();
  }
}
