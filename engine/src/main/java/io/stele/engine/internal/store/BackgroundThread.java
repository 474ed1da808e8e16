package io.stele.engine.internal.store;

import io.stele.engine.ClosedException;
import io.stele.engine.internal.thread.BackgroundTask;
import io.stele.engine.internal.thread.UninterruptibleWait;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A daemon thread that runs a task every second, and at once when woken. No failure ends it. */
final class BackgroundThread {
  private static final Logger LOG = LoggerFactory.getLogger(BackgroundThread.class);
  private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** One round of background work. */
  @FunctionalInterface
  interface Task {
    /** Returns whether there is more to do right away. */
    boolean run() throws IOException;
  }

  private final Thread thread;
  private Task task = () -> false;

  private @Nullable Class<?> lastFailure;
  private volatile boolean woken;
  private volatile boolean stopping;

  BackgroundThread(String name) {
    thread = BackgroundTask.daemon(name, this::loop);
  }

  /** Starts the thread, unless it has been started or stopped. */
  synchronized void start(Task round) {
    if (!stopping && thread.getState() == Thread.State.NEW) {
      task = round;
      thread.start();
    }
  }

  void wake() {
    woken = true;
    LockSupport.unpark(thread);
  }

  /** Waits for the round under way, and ends the thread. */
  void stop() {
    synchronized (this) {
      stopping = true;
    }
    wake();
    UninterruptibleWait.join(thread);
  }

  private void loop() {
    for (long due = System.nanoTime() + PERIOD_NANOS; !stopping; ) {
      if (!woken && due - System.nanoTime() > 0) {
        Thread.interrupted();
        LockSupport.parkNanos(due - System.nanoTime());
        continue;
      }
      woken = false;
      due = System.nanoTime() + PERIOD_NANOS;
      try {
        round();
      } catch (Throwable unlogged) {
        // Logging needs heap too. The next round that fails tries again.
      }
    }
  }

  private void round() {
    try {
      if (task.run()) {
        woken = true;
      }
      lastFailure = null;
    } catch (ClosedException e) {
      // The store is closing, and will stop this thread next.
    } catch (Throwable e) {
      if (e.getClass() != lastFailure) {
        LOG.warn("{} failed, and will keep trying", thread.getName(), e);
      }
      lastFailure = e.getClass();
    }
  }
}
