package io.stele.hbase.internal.async;

import io.stele.hbase.internal.layout.Daemons;
import io.stele.hbase.region.Region;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.RetriesExhaustedException;
import org.jspecify.annotations.Nullable;

/**
 * The threads of one asynchronous connection. Calls do not run in the caller's thread, fast as they
 * are: a write may wait for a lock or the disk, and a loop of chained calls would overflow its
 * stack.
 */
public final class Workers implements Executor {
  @SuppressWarnings("ThreadLocalUsage") // Only this pool's threads count.
  private final ThreadLocal<Boolean> isWorker = ThreadLocal.withInitial(() -> false);

  private final ThreadPoolExecutor plain = newPool();

  /** Apart, so that no other call waits behind filters that run long. */
  private final ThreadPoolExecutor filtered = newPool();

  /** Likewise for each table with coprocessors. Guarded by this. */
  private final Map<TableName, ThreadPoolExecutor> hosted = new HashMap<>();

  private ThreadPoolExecutor newPool() {
    int threads = Math.max(4, 2 * Runtime.getRuntime().availableProcessors());
    ThreadFactory daemons = Daemons.named("stele-async");
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            loop ->
                daemons.newThread(
                    () -> {
                      isWorker.set(true);
                      loop.run();
                    }));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  @Override
  public void execute(Runnable task) {
    plain.execute(task);
  }

  /** Returns where a call on a table runs. A caller's own pool takes all of them. */
  static Executor forCalls(Executor executor, Region table, boolean hasFilter) {
    if (!(executor instanceof Workers workers)) {
      return executor;
    }
    return table.isHosted()
        ? workers.forCoprocessors(table.name())
        : hasFilter ? workers.filtered : workers;
  }

  private synchronized Executor forCoprocessors(TableName table) {
    return plain.isShutdown() ? plain : hosted.computeIfAbsent(table, name -> newPool());
  }

  /**
   * Refuses new calls, and waits for those already made, unless one of them is the caller. A user's
   * filter or coprocessor may hang, so it gives up on such calls once none has ended for a
   * time-out.
   */
  public void finish(Duration timeout) {
    List<ThreadPoolExecutor> ofUsersCode = new ArrayList<>(List.of(filtered));
    synchronized (this) {
      plain.shutdown();
      ofUsersCode.addAll(hosted.values());
    }
    ofUsersCode.forEach(ThreadPoolExecutor::shutdown);
    if (isWorker.get()) {
      return;
    }
    await(plain, Long.MAX_VALUE);
    for (ThreadPoolExecutor pool : ofUsersCode) {
      for (long ended = -1; ended != pool.getCompletedTaskCount(); ) {
        ended = pool.getCompletedTaskCount();
        await(pool, timeout.toNanos());
      }
    }
  }

  /** An interrupt neither cuts the wait short nor is lost. */
  private static void await(ThreadPoolExecutor pool, long nanos) {
    long start = System.nanoTime();
    boolean interrupted = false;
    while (!pool.isTerminated() && System.nanoTime() - start < nanos) {
      try {
        pool.awaitTermination(nanos - (System.nanoTime() - start), TimeUnit.NANOSECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Starts a task, or else says why not. */
  public static void start(Executor executor, Runnable task, Consumer<IOException> onRefusal) {
    try {
      executor.execute(task);
    } catch (RejectedExecutionException e) {
      onRefusal.accept(
          new DoNotRetryIOException(
              "The connection is closed, or the caller's pool is full or shut down", e));
    } catch (OutOfMemoryError e) {
      onRefusal.accept(new IOException("No thread or memory is left to run the call", e));
    }
  }

  /** Runs a call. Its future fails with the exception itself, unwrapped, as HBase's do. */
  static <T extends @Nullable Object> CompletableFuture<T> call(
      Executor executor, Callable<T> call) {
    CompletableFuture<T> future = new CompletableFuture<>();
    start(
        executor,
        () -> {
          try {
            future.complete(call.call());
          } catch (Throwable e) {
            future.completeExceptionally(asyncForm(e));
          }
        },
        future::completeExceptionally);
    return future;
  }

  /** HBase's asynchronous client reports a time-out as the end of its retries. */
  static Throwable asyncForm(Throwable failure) {
    return failure instanceof SocketTimeoutException
        ? new RetriesExhaustedException(failure.getMessage(), (IOException) failure)
        : failure;
  }

  /**
   * Completes a future with one of {@link Region#batch}'s outcomes, which HBase wraps if it is a
   * failure.
   */
  static <T extends @Nullable Object> void settle(
      CompletableFuture<T> future, Object outcome, Function<Object, T> result) {
    if (outcome instanceof IOException e) {
      future.completeExceptionally(
          new RetriesExhaustedException(String.valueOf(e.getMessage()), e));
    } else {
      future.complete(result.apply(outcome));
    }
  }
}
