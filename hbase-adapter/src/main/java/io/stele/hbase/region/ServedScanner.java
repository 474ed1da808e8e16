package io.stele.hbase.region;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.hadoop.hbase.client.Result;
import org.jspecify.annotations.Nullable;

/** One tablet's part of a remote client's scan, call by call. For one thread at a time. */
public interface ServedScanner extends AutoCloseable {
  /**
   * One call's answer.
   *
   * @param heartbeat the row that the scan has got to, if the call ended for time
   * @param scanned how many rows were looked at; {@code filtered} of them showed nothing
   */
  record ScanAnswer(
      List<Result> results,
      boolean regionDone,
      boolean scanDone,
      byte @Nullable [] heartbeat,
      long scanned,
      long filtered) {}

  /** Sets how long the client of the next call waits. A pattern that runs beyond that fails. */
  void limitTo(Duration timeLeft);

  /**
   * Reads on. After an exception the scanner can only be closed.
   *
   * @param rows how many whole rows the scan still wants, or 0 for all
   * @param partials whether the client can put a row together that is cut at the limit of bytes
   * @param millis after which to answer, even with nothing
   */
  ScanAnswer next(int results, int rows, boolean partials, long millis) throws IOException;

  /**
   * Restarts the lease. Returns false if that has run out, or the caller's authorized view has
   * changed, and throws if the caller has lost its role.
   */
  boolean renew() throws IOException;

  @Override
  void close();
}
