package io.stele.hbase.internal.host;

import io.stele.engine.support.CallMemory.Work;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the threads that coprocessors start from keeping the JVM alive. Phoenix's are no daemons,
 * and its driver closes its connection only as the JVM exits, so each would wait for the other.
 *
 * <p>Coprocessors are started in a thread group of their own, which the pools that they make
 * inherit. Once only threads of that group hold up the exit, the coprocessors are stopped.
 */
final class CoprocessorThreads {
  private static final ThreadGroup GROUP = newGroup();

  /** What the JVM calls the thread that waits for the others, once {@code main} has returned. */
  private static final String EXITING = "DestroyJavaVM";

  private static final long PAUSE_MILLIS = 100;

  private final Runnable stopAll;

  // Guarded by this.
  private @Nullable Thread watch;
  private boolean closed;

  CoprocessorThreads(Runnable stopAll) {
    this.stopAll = stopAll;
  }

  /**
   * The caller's group may be a daemon group, as under JUnit's time-outs. A child of that would be
   * destroyed with its last thread.
   */
  private static ThreadGroup newGroup() {
    ThreadGroup root = Thread.currentThread().getThreadGroup();
    while (root.getParent() != null) {
      root = root.getParent();
    }
    return new ThreadGroup(root, "stele-coprocessors");
  }

  /**
   * Runs work that starts coprocessors, and waits for it.
   *
   * @param undo gets the result if that comes only after the wait has ended
   */
  <T> T start(String what, Duration wait, Work<T> work, Consumer<T> undo) throws IOException {
    watch();
    CompletableFuture<T> started = new CompletableFuture<>();
    Runnable task =
        () -> {
          try {
            T result = work.run();
            if (!started.complete(result)) {
              undo.accept(result);
            }
          } catch (IOException | RuntimeException | Error e) {
            started.completeExceptionally(e);
          }
        };
    daemon(new Thread(GROUP, task, "stele-region-open")).start();
    try {
      return started.orTimeout(wait.toMillis(), TimeUnit.MILLISECONDS).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof IOException failure) {
        throw failure;
      }
      throw new DoNotRetryIOException(
          e.getCause() instanceof TimeoutException
              ? "A coprocessor hangs while " + what + " opens"
              : "Cannot open " + what + ": " + e.getCause(),
          e.getCause());
    }
  }

  private synchronized void watch() {
    if (watch == null && !closed) {
      watch = daemon(new Thread(this::awaitExit, "stele-exit-watch"));
      watch.start();
    }
  }

  private void awaitExit() {
    try {
      while (true) {
        List<Thread> holding = nonDaemons();
        Optional<Thread> application =
            holding.stream()
                .filter(thread -> !GROUP.parentOf(thread.getThreadGroup()) && !isExiting(thread))
                .findAny();
        if (application.isPresent()) {
          application.get().join();
        } else if (holding.size() > 1 && holding.stream().anyMatch(CoprocessorThreads::isExiting)) {
          stopAll.run();
          return;
        } else {
          Thread.sleep(PAUSE_MILLIS);
        }
      }
    } catch (InterruptedException hostClosed) {
      // Its coprocessors have been stopped.
    }
  }

  private static boolean isExiting(Thread thread) {
    return thread.getName().equals(EXITING);
  }

  private static List<Thread> nonDaemons() {
    return Thread.getAllStackTraces().keySet().stream().filter(each -> !each.isDaemon()).toList();
  }

  private static Thread daemon(Thread thread) {
    thread.setDaemon(true);
    return thread;
  }

  synchronized void close() {
    closed = true;
    if (watch != null) {
      watch.interrupt();
    }
  }
}
