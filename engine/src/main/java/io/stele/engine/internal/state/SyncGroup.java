package io.stele.engine.internal.state;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets threads share fsyncs. One runs at a time. A caller that finds none under way first gives the
 * last one's callers a moment to come back with their next writes: otherwise busy writers settle
 * into two halves that take turns.
 */
final class SyncGroup {
  private static final long LONGEST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /** Makes all that is published when it starts durable. */
  @FunctionalInterface
  interface Sync {
    void run() throws IOException;
  }

  /**
   * A sleeping thread. A condition would wake them one after another, and a future would let a
   * pool's thread run other tasks meanwhile.
   */
  private record Waiter(Thread thread, @Nullable Waiter next) {}

  private final Sync sync;

  // All guarded by this.
  private boolean running;

  private @Nullable Waiter waiters;

  /** Callers since the last fsync began. */
  private int arrived;

  // For how many callers the next fsync waits, until when, and which of them watches the time.
  private int expected;
  private long waitUntil = System.nanoTime();
  private volatile @Nullable Thread timekeeper;

  SyncGroup(Sync sync) {
    this.sync = sync;
  }

  /** Returns once a condition holds, which any fsync that starts from now on brings about. */
  void await(BooleanSupplier durable) throws IOException {
    Thread self = Thread.currentThread();
    boolean interrupted = false;
    synchronized (this) {
      arrived++;
    }
    try {
      while (self.equals(timekeeper) || !durable.getAsBoolean()) {
        long wait = 0;
        int served = -1;
        synchronized (this) {
          long left = arrived < expected ? waitUntil - System.nanoTime() : 0;
          if (!running && left <= 0) {
            running = true;
            served = arrived;
            arrived = 0;
          } else if (timekeeper == null && !running) {
            timekeeper = self;
            wait = left;
          } else if (self.equals(timekeeper)) {
            wait = running ? 0 : left;
          } else {
            waiters = new Waiter(self, waiters);
          }
        }
        interrupted |= Thread.interrupted();
        if (served >= 0) {
          lead(served);
        } else if (wait > 0) {
          LockSupport.parkNanos(this, wait);
        } else {
          LockSupport.park(this);
        }
      }
    } finally {
      if (interrupted) {
        self.interrupt();
      }
    }
  }

  /** Nothing after the fsync allocates, so a full heap leaves nobody asleep. */
  private void lead(int served) throws IOException {
    long start = System.nanoTime();
    try {
      sync.run();
    } finally {
      long now = System.nanoTime();
      Thread timed;
      Waiter waiter;
      synchronized (this) {
        running = false;
        expected = served + arrived;
        // Waiting for longer than an fsync takes could not pay.
        waitUntil = now + Math.min(now - start, LONGEST_WAIT_NANOS);
        timed = timekeeper;
        timekeeper = null;
        waiter = waiters;
        waiters = null;
      }
      LockSupport.unpark(timed);
      for (; waiter != null; waiter = waiter.next) {
        LockSupport.unpark(waiter.thread);
      }
    }
  }
}
