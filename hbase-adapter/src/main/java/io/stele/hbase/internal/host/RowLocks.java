package io.stele.hbase.internal.host;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.hadoop.hbase.exceptions.TimeoutIOException;
import org.apache.hadoop.hbase.regionserver.Region.RowLock;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The row locks of one table. As in HBase, puts and deletes share a row, and a write that reads has
 * it alone. A thread may take a lock again, but cannot turn a shared one into an exclusive one.
 */
final class RowLocks {
  private static final class Entry {
    final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();

    /** Those who hold the lock or wait for it. Guarded by the map's lock on the key. */
    int users;
  }

  private final Map<ByteBuffer, Entry> rows = new ConcurrentHashMap<>();
  private final Duration wait;

  RowLocks(Duration wait) {
    this.wait = wait;
  }

  RowLock lock(byte[] row, boolean shared) throws IOException {
    ByteBuffer key = ByteBuffer.wrap(row.clone());
    Entry entry =
        rows.compute(
            key,
            (same, known) -> {
              Entry used = known == null ? new Entry() : known;
              used.users++;
              return used;
            });
    Lock lock = shared ? entry.lock.readLock() : entry.lock.writeLock();
    boolean locked = false;
    // As on other tables, only an interrupt that comes during a wait ends a write.
    boolean interrupted = Thread.interrupted();
    try {
      locked = lock.tryLock(wait.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
      throw new InterruptedIOException("Interrupted while waiting for a row lock");
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
      if (!locked) {
        forget(key);
      }
    }
    if (!locked) {
      throw new TimeoutIOException(
          "Timed out waiting for lock for row: " + Bytes.toStringBinary(row));
    }
    return () -> {
      lock.unlock();
      forget(key);
    };
  }

  private void forget(ByteBuffer key) {
    rows.computeIfPresent(key, (same, entry) -> --entry.users == 0 ? null : entry);
  }
}
