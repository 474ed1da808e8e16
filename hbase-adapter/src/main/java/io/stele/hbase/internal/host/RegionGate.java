package io.stele.hbase.internal.host;

import java.io.InterruptedIOException;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts the operations in a region, so that its close can wait for them. */
final class RegionGate {
  private enum State {
    OPEN,
    /** Only a thread that is in the table already may begin an operation. */
    CLOSING,
    CLOSED
  }

  private final HostedTable table;
  private final AtomicInteger operations = new AtomicInteger();
  private volatile State state = State.OPEN;

  RegionGate(HostedTable table) {
    this.table = table;
  }

  /** Begins an operation, which the same thread must {@link #exit}, or returns false. */
  boolean enter() {
    // Counted first, so that a close either sees this operation or is seen by it.
    operations.incrementAndGet();
    State now = state;
    if (now == State.CLOSED || (now == State.CLOSING && !table.isInside())) {
      uncount();
      return false;
    }
    table.entered();
    return true;
  }

  void exit() {
    table.left();
    uncount();
  }

  private void uncount() {
    if (operations.decrementAndGet() == 0 && state != State.OPEN) {
      synchronized (this) {
        notifyAll();
      }
    }
  }

  /** Returns false if the close has begun before. */
  synchronized boolean beginClose() {
    if (state != State.OPEN) {
      return false;
    }
    state = State.CLOSING;
    return true;
  }

  /** Waits until no operation is left, or another thread has given up on them. Then it shuts. */
  synchronized void drain() throws InterruptedIOException {
    try {
      while (state != State.CLOSED && operations.get() > 0) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while a region closed");
    } finally {
      shut();
    }
  }

  /** From now on, even an operation that is still running can write nothing. */
  synchronized void shut() {
    state = State.CLOSED;
    notifyAll();
  }

  boolean isClosing() {
    return state != State.OPEN;
  }

  boolean isClosed() {
    return state == State.CLOSED;
  }
}
