package io.stele.engine.internal.hook;

import io.stele.engine.ClosedException;
import io.stele.engine.internal.process.ProcessLock;
import io.stele.engine.internal.thread.BackgroundTask;
import io.stele.engine.internal.thread.UninterruptibleWait;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a user's hook that hangs from stopping the store. No thread can be taken out of foreign
 * code, so work that calls such a hook runs on a worker, while the thread that holds the locks and
 * owns the files watches its {@link HookCalls}. The watcher abandons the worker, and fails the
 * work, once a single call has lasted the lock time-out, or two seconds if it holds anyone up.
 *
 * <p>Until that call returns, the hook is not started again for the same work on the same table.
 */
public final class HookWatch {
  private static final Logger LOG = LoggerFactory.getLogger(HookWatch.class);
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(2);

  /** Under a shorter one, a worker that only waits for a processor would seem to hang. */
  private static final long LEAST_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** A hook that hangs in so many tables is started in no other, since each keeps a thread. */
  private static final int MOST_HUNG = 8;

  /** What a hook is called for. */
  enum Use {
    FLUSH,
    COMPACTION,
    /** A flush or compaction through a table's coprocessors, which mostly holds no lock. */
    HOST,
    SWEEP,
    SCHEMA
  }

  /** A call that was abandoned, at a {@link System#nanoTime}. */
  private record Hung(HookCalls calls, BoundHook hook, String message, Future<?> work, long at) {
    boolean isOut() {
      return !work.isDone();
    }
  }

  private final long timeoutNanos;
  private final long patienceNanos;
  private final List<ProcessLock> locks;

  private final ExecutorService workers = BackgroundTask.pool("stele-hook");
  private final Queue<Hung> hung = new ConcurrentLinkedQueue<>();
  private volatile Predicate<String> othersNeedCompaction = table -> false;
  private volatile boolean closing;

  /**
   * Watches for one store.
   *
   * @param locks a watcher that holds one of these holds up those who want it
   */
  public HookWatch(Duration lockTimeout, List<ProcessLock> locks) {
    timeoutNanos = Math.max(LEAST_TIMEOUT_NANOS, TimeUnit.NANOSECONDS.convert(lockTimeout));
    // Well before those who wait for the lock time out.
    patienceNanos = Math.min(PATIENCE_NANOS, timeoutNanos / 2);
    this.locks = locks;
  }

  /** Takes the test of whether writers to any table but the named one wait for compactions. */
  public void watchBacklog(Predicate<String> slowsOthersThan) {
    othersNeedCompaction = slowsOthersThan;
  }

  /** Runs work on a worker, and returns or throws what it does, unless a hook hangs in it. */
  <T> T run(HookCalls calls, Callable<T> work) throws IOException {
    FutureTask<T> task = new FutureTask<>(work);
    try {
      workers.execute(task);
    } catch (RejectedExecutionException e) {
      throw new ClosedException("The store is closed");
    }
    boolean over = false;
    try {
      watch(calls, task);
      over = true;
    } catch (HungHookException e) {
      over = true;
      throw e;
    } finally {
      // Whatever the watcher has met, the caller must not close what the worker still uses.
      while (!over) {
        over = task.isDone() || calls.abandon(calls.state());
        UninterruptibleWait.micros(1000);
      }
    }
    return UninterruptibleWait.result(task);
  }

  /** Time is counted in ticks, so that a pause of the whole process is not taken for a hang. */
  private void watch(HookCalls calls, Future<?> task) throws HungHookException {
    long seen = calls.state();
    long inOneCall = 0;

    while (!UninterruptibleWait.forDone(task, TICK_NANOS)) {
      long state = calls.state();
      BoundHook hook = calls.hookIn(state);
      inOneCall = hook != null && state == seen ? inOneCall + TICK_NANOS : 0;
      seen = state;
      if (hook == null) {
        continue;
      }
      calls.askForReport();
      if (inOneCall >= (isAwaited(calls) ? patienceNanos : timeoutNanos) && calls.abandon(state)) {
        throw abandoned(calls, hook, task, inOneCall);
      }
    }
  }

  private boolean isAwaited(HookCalls calls) {
    return isAwaited()
        || calls.use() == Use.FLUSH
        || ((calls.use() == Use.COMPACTION
                || (calls.use() == Use.HOST
                    && locks.stream().anyMatch(ProcessLock::isHeldByCurrentThread)))
            && othersNeedCompaction.test(calls.table()));
  }

  private boolean isAwaited() {
    return closing
        || locks.stream().anyMatch(lock -> lock.isHeldByCurrentThread() && lock.isWanted());
  }

  private HungHookException abandoned(HookCalls calls, BoundHook hook, Future<?> task, long nanos) {
    String message =
        "Hook '%s' hangs in table '%s': it was given up after %d ms. %s"
            .formatted(
                hook.name(),
                calls.table(),
                TimeUnit.NANOSECONDS.toMillis(nanos),
                switch (calls.use()) {
                  case FLUSH -> "Flushes go without it until it returns.";
                  case COMPACTION -> "The table is not compacted until it returns.";
                  case HOST -> "Flushes and merges keep all of the table's cells until it returns.";
                  case SWEEP -> "The table is not swept until it returns.";
                  case SCHEMA -> "Changes that need it fail until it returns.";
                });
    hung.add(new Hung(calls, hook, message, task, System.nanoTime()));
    LOG.warn(message);
    return new HungHookException(message);
  }

  /** A call whose result many may want, and when it began. */
  record Started<T>(FutureTask<T> task, long at) {}

  /** Starts a call that touches nothing of the store, and so needs no abandoning. */
  <T> Started<T> start(Callable<T> call) {
    FutureTask<T> task = new FutureTask<>(call);
    BackgroundTask.daemon("stele-hook", task).start();
    return new Started<>(task, System.nanoTime());
  }

  /** Returns its result, or nothing once it has lasted as long as any other call may. */
  <T> Optional<T> await(Started<T> call, boolean hurried) {
    while (!call.task.isDone()) {
      if (System.nanoTime() - call.at >= (hurried || isAwaited() ? patienceNanos : timeoutNanos)) {
        return Optional.empty();
      }
      UninterruptibleWait.forDone(call.task, TICK_NANOS);
    }
    try {
      return Optional.of(UninterruptibleWait.result(call.task));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Says why a hook must not be started for some work on a table. */
  Optional<String> refusal(String table, Use use, BoundHook hook) {
    if (hung.isEmpty()) {
      return Optional.empty();
    }
    List<Hung> own = recent(each -> each.hook.hook().equals(hook.hook())).toList();
    boolean everywhere = own.stream().filter(Hung::isOut).count() >= MOST_HUNG;
    return own.stream()
        .filter(each -> (everywhere && each.isOut()) || stops(each, table, use, hook))
        .map(Hung::message)
        .findFirst();
  }

  private static boolean stops(Hung call, String table, Use use, BoundHook hook) {
    Use was = call.calls.use();
    if (was == Use.FLUSH && use == Use.FLUSH) {
      // In every table, and for a while after it has returned: each try would hold writers up.
      return true;
    }
    return call.isOut()
        && call.calls.table().equals(table)
        && call.hook.equals(hook)
        && (was == use || (seesCells(was) && seesCells(use)));
  }

  private static boolean seesCells(Use use) {
    return use == Use.FLUSH || use == Use.COMPACTION;
  }

  /** Returns a message for each call in a table that has not returned. */
  Stream<String> hungIn(String table) {
    return recent(each -> each.isOut() && each.calls.table().equals(table)).map(Hung::message);
  }

  private Stream<Hung> recent(Predicate<Hung> wanted) {
    hung.removeIf(each -> !each.isOut() && System.nanoTime() - each.at > timeoutNanos);
    return hung.stream().filter(wanted);
  }

  /** From now on a close waits for the work, so every hook is in the way. */
  public void beginClose() {
    closing = true;
  }

  /** Ends the idle workers, and interrupts the hooks that hang. */
  public void close() {
    workers.shutdownNow();
  }
}
