package io.stele.engine.internal.state;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/**
 * Lets threads share fsyncs. One runs at a time. A caller that finds none under way first gives the
 * last one's callers a moment to come back with their next writes: otherwise busy writers settle
 * into two halves that take turns.
 */
final class SyncGroup {
  private static final long LONGEST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  /** Makes all that is published when it starts durable. */
  @FunctionalInterface
  interface Sync {
    void run() throws IOException;
  }

  private final Sync sync;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition finished = lock.newCondition();

  // All guarded by the lock.
  private boolean running;

  /** Callers since the last fsync began. */
  private int arrived;

  /**
   * Until when the next fsync waits for the callers of the last, and how many have yet to return.
   */
  private long waitUntil = System.nanoTime();

  private int awaited;

  SyncGroup(Sync sync) {
    this.sync = sync;
  }

  /** Returns once a condition holds, which any fsync that starts from now on brings about. */
  void await(BooleanSupplier durable) throws IOException {
    boolean interrupted = false;
    lock.lock();
    try {
      arrived++;
      awaited--;

      while (!durable.getAsBoolean()) {
        long wait = awaited > 0 ? waitUntil - System.nanoTime() : 0;
        if (running) {
          finished.awaitUninterruptibly();
        } else if (wait <= 0) {
          lead();
        } else {
          try {
            finished.awaitNanos(wait);
          } catch (InterruptedException e) {
            interrupted = true;
          }
        }
      }
    } finally {
      lock.unlock();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Runs an fsync, for which it lets go of the lock. */
  @SuppressWarnings("LockNotBeforeTry") // The caller unlocks.
  private void lead() throws IOException {
    int served = arrived;
    arrived = 0;
    running = true;
    long start = System.nanoTime();
    lock.unlock();
    try {
      sync.run();
    } finally {
      lock.lock();
      running = false;
      long now = System.nanoTime();
      // Waiting for longer than an fsync takes could not pay.
      waitUntil = now + Math.min(now - start, LONGEST_WAIT_NANOS);
      awaited = served;
      finished.signalAll();
    }
  }
}
