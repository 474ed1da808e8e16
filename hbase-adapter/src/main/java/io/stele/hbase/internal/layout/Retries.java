package io.stele.hbase.internal.layout;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.ConnectionUtils;
import org.apache.hadoop.hbase.client.RetriesExhaustedException;

/**
 * How an embedded client tries a call to coprocessors again. Their authors count on HBase's client
 * for that: a hook throws a plain {@link IOException} to say "not now".
 *
 * @param pause the first wait, from which the later ones grow as in HBase
 * @param timeout for all attempts together; zero for none
 */
public record Retries(int attempts, Duration pause, Duration timeout) {
  /** How soon a wait notices that the connection closes. */
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** Returns whether HBase's client would try again. A time-out has used up the call's time. */
  public static boolean isPassing(IOException failure) {
    return !(failure instanceof DoNotRetryIOException || failure instanceof InterruptedIOException);
  }

  /**
   * Waits for the next attempt, or throws as HBase's client does if none is left.
   *
   * @param made how many attempts have failed
   * @param start the first one's {@link System#nanoTime}
   */
  public void await(int made, long start, IOException failure, BooleanSupplier closing)
      throws IOException {
    if (made >= attempts) {
      throw new RetriesExhaustedException(
          "Failed after attempts=%d, last with %s".formatted(made, failure), failure);
    }
    long wait =
        TimeUnit.MILLISECONDS.toNanos(ConnectionUtils.getPauseTime(pause.toMillis(), made - 1));
    long end = System.nanoTime() + wait;
    if (end - start > Deadline.nanos(timeout)) {
      IOException late =
          new SocketTimeoutException(
              "callTimeout=%d, attempts=%d, last with %s"
                  .formatted(timeout.toMillis(), made, failure));
      late.initCause(failure);
      throw late;
    }
    try {
      for (; wait > 0 && !closing.getAsBoolean(); wait = end - System.nanoTime()) {
        TimeUnit.NANOSECONDS.sleep(Math.min(wait, POLL_NANOS));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted before a new attempt, after " + failure);
    }
    if (closing.getAsBoolean()) {
      throw failure;
    }
  }
}
