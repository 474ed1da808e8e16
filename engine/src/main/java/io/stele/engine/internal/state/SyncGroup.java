package io.stele.engine.internal.state;

import io.stele.engine.internal.process.Pause;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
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

  private final Sync sync;

  // All guarded by this.
  private boolean running;

  /**
   * Ends with the fsync under way, or else the next. Unlike a condition, it wakes all its waiters
   * at once.
   */
  private CompletableFuture<Boolean> finished = new CompletableFuture<>();

  /** Callers since the last fsync began. */
  private int arrived;

  // For how many callers the next fsync waits, until when, and which of them watches the time.
  private int expected;
  private long waitUntil = System.nanoTime();
  private @Nullable Thread timekeeper;

  SyncGroup(Sync sync) {
    this.sync = sync;
  }

  /** Returns once a condition holds, which any fsync that starts from now on brings about. */
  void await(BooleanSupplier durable) throws IOException {
    synchronized (this) {
      arrived++;
    }
    for (boolean keepsTime = false; keepsTime || !durable.getAsBoolean(); ) {
      CompletableFuture<Boolean> round;
      long wait = 0;
      int served = -1;
      synchronized (this) {
        round = finished;
        long left = arrived < expected ? waitUntil - System.nanoTime() : 0;
        if (!running && left <= 0) {
          running = true;
          served = arrived;
          arrived = 0;
        } else if (!running && (timekeeper == null || timekeeper.equals(Thread.currentThread()))) {
          timekeeper = Thread.currentThread();
          wait = left;
        }
      }
      if (served >= 0) {
        lead(round, served);
      } else if (wait > 0) {
        Pause.micros(1 + wait / 1000);
      } else {
        round.join();
      }
      keepsTime = wait > 0 && !round.isDone();
    }
  }

  private void lead(CompletableFuture<Boolean> round, int served) throws IOException {
    long start = System.nanoTime();
    try {
      sync.run();
    } finally {
      long now = System.nanoTime();
      synchronized (this) {
        running = false;
        finished = new CompletableFuture<>();
        expected = served + arrived;
        // Waiting for longer than an fsync takes could not pay.
        waitUntil = now + Math.min(now - start, LONGEST_WAIT_NANOS);
        timekeeper = null;
      }
      round.complete(true);
    }
  }
}
