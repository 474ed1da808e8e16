package io.stele.hbase.internal.layout;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.hadoop.hbase.exceptions.ConnectionClosedException;
import org.apache.hadoop.hbase.ipc.CallTimeoutException;

/**
 * How long a user's filter or condition may run.
 *
 * @param start by {@link System#nanoTime}
 * @param closing whether a close is waiting for the call
 */
public record Deadline(long start, long nanos, BooleanSupplier closing) {
  /** A close lets ordinary calls finish, and ends only those that have run this long. */
  private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** As in HBase, a time-out of zero is none. */
  public static long nanos(Duration timeout) {
    return timeout.isNegative() || timeout.isZero()
        ? Long.MAX_VALUE
        : TimeUnit.NANOSECONDS.convert(timeout);
  }

  /** Returns the same deadline, which another close ends too. */
  public Deadline orWhen(BooleanSupplier alsoClosing) {
    return new Deadline(start, nanos, () -> closing.getAsBoolean() || alsoClosing.getAsBoolean());
  }

  /** Throws once the time is up, as HBase's client would. */
  public void check() throws IOException {
    long elapsed = System.nanoTime() - start;
    if (elapsed >= nanos) {
      String message =
          "The call timed out after %d ms in its filter or condition, and wrote nothing"
              .formatted(TimeUnit.NANOSECONDS.toMillis(elapsed));
      IOException failure = new SocketTimeoutException(message);
      failure.initCause(new CallTimeoutException(message));
      throw failure;
    }
    if (elapsed >= GRACE_NANOS && closing.getAsBoolean()) {
      throw new ConnectionClosedException(
          "A close has ended the call in its filter or condition. It wrote nothing.");
    }
  }
}
