package io.stele.engine.support;

import java.io.IOException;

/**
 * Hears of the heap that a read is about to take, so that a server can hold the call back or refuse
 * it. It belongs to a thread, because every layer of a read allocates. A method may wait, so
 * callers hold no lock that other readers need. Without a server, the methods do nothing.
 */
public class CallMemory {
  private static final CallMemory UNCOUNTED = new CallMemory();
  private static final ThreadLocal<CallMemory> CURRENT = new ThreadLocal<>();

  /** Work whose reads are counted. */
  @FunctionalInterface
  public interface Work<T> {
    T run() throws IOException;
  }

  protected CallMemory() {}

  public static CallMemory current() {
    CallMemory memory = CURRENT.get();
    return memory == null ? UNCOUNTED : memory;
  }

  /** Returns whether anybody listens, and so whether a size is worth finding out. */
  public static boolean isCounted() {
    return CURRENT.get() != null;
  }

  /** Runs work whose reads nobody counts, within a call that is counted or not. */
  public static <T> T uncounted(Work<T> work) throws IOException {
    CallMemory counted = CURRENT.get();
    CURRENT.set(null);
    try {
      return work.run();
    } finally {
      CURRENT.set(counted);
    }
  }

  /** Makes this the thread's own for some work. Calls do not nest. */
  protected final <T> T during(Work<T> work) throws IOException {
    CURRENT.set(this);
    try {
      return work.run();
    } finally {
      CURRENT.set(null);
    }
  }

  /** Counts bytes that the call keeps, as for its answer. */
  public void add(long bytes) throws IOException {}

  /** Takes back bytes that were added, and are garbage now. */
  public void remove(long bytes) {}

  /** Makes room for bytes that the call needs only for a moment, or is about to add. */
  public void expect(long bytes) throws IOException {}

  /** Makes room for a block of a file, which a cursor holds until it has read the next. */
  public void expectBlock(long bytes) throws IOException {}

  /** Counts one more cursor of a file, by its first block, for the rest of the read. */
  public void addCursor(long blockBytes) {}
}
