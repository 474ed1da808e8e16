package io.stele.hbase.internal.host;

import io.stele.engine.support.CallMemory.Work;
import io.stele.hbase.internal.layout.Retries;
import java.io.IOException;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a write. A hook may fail after the commit, and clients answer most failures with
 * another attempt. That must not happen to a write that depends on what its row holds: an increment
 * would count twice, and a condition would be judged against its own write. For one thread.
 */
final class WriteAttempt {
  /** That of a client's call which may come again, and then only gives the same answer. */
  final byte @Nullable [] id;

  private boolean readsRow;
  private boolean committed;

  WriteAttempt() {
    this(null);
  }

  WriteAttempt(byte @Nullable [] id) {
    this.id = id;
  }

  void markReadsRow() {
    readsRow = true;
  }

  void markCommitted() {
    committed = true;
  }

  /** Runs the write, with all the hooks that follow it. */
  <T> T run(Work<T> write) throws IOException {
    try {
      return write.run();
    } catch (IOException e) {
      if (committed && readsRow && id == null && Retries.isPassing(e)) {
        throw new DoNotRetryIOException(
            "The write was applied, and must not be repeated. A later hook threw " + e, e);
      }
      throw e;
    }
  }
}
