package io.stele.engine.internal.hook;

import io.stele.engine.StoreException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The calls that one piece of work makes to a table's hooks. Each lies between {@link #enter} and
 * {@link #leave}, and only there can the {@link HookWatch} abandon the worker. The worker then
 * throws as soon as the hook returns.
 */
final class HookCalls {
  private static final long ABANDONED = -2;

  private final HookWatch watch;
  private final String table;
  private final HookWatch.Use use;

  /** Counts entries and exits, and so is odd within a call. */
  private final AtomicLong state = new AtomicLong();

  /** Published by the state. */
  private @Nullable BoundHook current;

  private Hooks.Progress progress = () -> {};
  private volatile boolean reportDue;

  HookCalls(HookWatch watch, String table, HookWatch.Use use) {
    this.watch = watch;
    this.table = table;
    this.use = use;
  }

  String table() {
    return table;
  }

  HookWatch.Use use() {
    return use;
  }

  /** Runs work that calls these hooks: on a watched worker, unless all are Stele's own. */
  <T> T run(List<BoundHook> hooks, Hooks.Progress listener, Hooks.Work<T> work) throws IOException {
    if (hooks.stream().noneMatch(BoundHook::isUsers)) {
      return work.run();
    }
    for (BoundHook hook : hooks) {
      String refusal = watch.refusal(table, use, hook).orElse(null);
      if (refusal != null) {
        throw new HungHookException(refusal);
      }
    }
    progress = listener;
    return watch.run(this, work::run);
  }

  /** Makes one call. Whatever the hook throws becomes a {@link StoreException} that names it. */
  <T> T call(BoundHook hook, Callable<T> code) throws IOException {
    enter(hook);
    try {
      return code.call();
    } catch (Throwable e) {
      throw hook.failure(e);
    } finally {
      leave(hook);
    }
  }

  void enter(BoundHook hook) {
    if (hook.isUsers()) {
      current = hook;
      state.setRelease(state.getPlain() + 1);
    }
  }

  void leave(BoundHook hook) throws IOException {
    if (!hook.isUsers()) {
      return;
    }
    long inside = state.get();
    if (inside == ABANDONED || !state.compareAndSet(inside, inside + 1)) {
      throw new HungHookException("Hook '" + hook.name() + "' has returned too late");
    }
    if (reportDue) {
      reportDue = false;
      progress.report();
    }
  }

  /** Runs what a hook asks of the store, as if between two of its calls. */
  <T> T callBack(BoundHook hook, Hooks.Work<T> work) throws IOException {
    try {
      leave(hook);
      return work.run();
    } finally {
      if (state.get() != ABANDONED) {
        enter(hook);
      }
    }
  }

  long state() {
    return state.get();
  }

  /** Returns the hook that a state was within, or null if it lay between calls. */
  @Nullable BoundHook hookIn(long seen) {
    return (seen & 1) == 1 ? current : null;
  }

  /** Returns whether the worker was still within that call, and now never gets out of it. */
  boolean abandon(long seen) {
    return seen == ABANDONED || ((seen & 1) == 1 && state.compareAndSet(seen, ABANDONED));
  }

  /** Work reports by the bytes that it reads, which may be seldom if its hooks are slow. */
  void askForReport() {
    reportDue = true;
  }
}
