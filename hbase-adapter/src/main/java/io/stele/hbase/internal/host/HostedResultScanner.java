package io.stele.hbase.internal.host;

import static java.util.Objects.requireNonNull;

import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.layout.Retries;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.internal.read.RegionScan;
import io.stele.hbase.internal.read.ScanMetricsRecorder;
import io.stele.hbase.internal.read.ScanRange;
import io.stele.hbase.region.ClientLimits;
import io.stele.hbase.region.ServedScanner.ScanAnswer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.NotServingRegionException;
import org.apache.hadoop.hbase.UnknownScannerException;
import org.apache.hadoop.hbase.client.ClientUtil;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RetriesExhaustedException;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.metrics.ScanMetrics;
import org.apache.hadoop.hbase.exceptions.ScannerResetException;
import org.jspecify.annotations.Nullable;

/**
 * The client's part of an embedded scan through coprocessors. As HBase's client does, it moves the
 * scan's start to each new region, and to the last result if a region has closed under it.
 */
final class HostedResultScanner implements ResultScanner {
  /** How often a scan may lose its region in a row. */
  private static final int MAX_RESETS = 10;

  private final HostedOperations operations;
  private final TableHandle client;
  private final Scan scan;
  private final int resultsPerCall;
  private final long bytesPerCall;
  private final long millisPerCall;
  private final Duration lease;
  private final ScanMetricsRecorder metrics;
  private final Queue<Result> fetched = new ArrayDeque<>();

  private volatile @Nullable ObservedScan current;
  private volatile boolean closed;
  private boolean exhausted;

  /** The last result from the present region. */
  private @Nullable Result last;

  /** The last cell returned, if its row is being read again from its start. */
  private @Nullable Cell returned;

  private int rowsLeft;
  private long scanned;
  private long filtered;

  HostedResultScanner(
      HostedOperations operations,
      TableHandle client,
      Scan given,
      ClientLimits limits,
      Duration lease)
      throws IOException {
    this.operations = operations;
    this.client = client;
    this.lease = lease;
    scan = new Scan(given);
    resultsPerCall = limits.resultsPerCall(scan);
    bytesPerCall = limits.bytesPerCall(scan);
    millisPerCall = RegionScan.millisPerCall(scan, lease, limits.readRpcTimeout());
    metrics = new ScanMetricsRecorder(given);
    rowsLeft = Math.max(0, scan.getLimit());
  }

  @Override
  public synchronized @Nullable Result next() throws IOException {
    for (int resets = 0; fetched.isEmpty() && !exhausted && !closed; ) {
      // A failure to open has had its retries.
      ObservedScan region = enterRegion();
      try {
        fetch(region);
        resets = 0;
      } catch (IOException e) {
        rewind();
        checkMayReset(e, ++resets);
      }
    }
    if (closed) {
      leaveRegion();
    }
    return fetched.poll();
  }

  /** HBase's client opens a scanner again, with no pause, unless the failure forbids it. */
  private void checkMayReset(IOException failure, int failures) throws IOException {
    if (failure instanceof ScannerResetException) {
      Retries retries = client.retries();
      if (failures >= (retries == null ? MAX_RESETS : retries.attempts())) {
        throw new RetriesExhaustedException(
            "Failed after attempts=%d, last with %s".formatted(failures, failure), failure);
      }
    } else if (failures >= MAX_RESETS
        || !(failure instanceof NotServingRegionException
            || failure instanceof UnknownScannerException)) {
      throw failure;
    }
  }

  private ObservedScan enterRegion() throws IOException {
    ObservedScan region = current;
    if (region == null) {
      region = operations.openFirst(client, scan, bytesPerCall, lease);
      current = region;
      metrics.enter(client.name(), region.tablet());
    }
    return region;
  }

  private void fetch(ObservedScan region) throws IOException {
    metrics.countCall();
    ScanAnswer answer =
        region.next(resultsPerCall, rowsLeft, scan.getAllowPartialResults(), millisPerCall);
    metrics.count(scanned += answer.scanned(), filtered += answer.filtered());
    answer.results().forEach(this::take);
    byte[] place = answer.heartbeat();
    if (place != null && fetched.isEmpty() && scan.isNeedCursorResult()) {
      fetched.add(Result.createCursorResult(ClientUtil.createCursor(place.clone())));
    }

    TabletInfo tablet = region.tablet();
    ScanRange range = ScanRange.of(scan);
    boolean goesOn = scan.isReversed() ? range.startsBefore(tablet) : range.endsAfter(tablet);
    if (answer.scanDone()
        || (scan.getLimit() > 0 && rowsLeft <= 0)
        || (answer.regionDone() && !goesOn)) {
      exhausted = true;
      leaveRegion();
      metrics.publish();
    } else if (answer.regionDone()) {
      leaveRegion();
      last = null;
      scan.withStartRow(
          scan.isReversed() ? tablet.from() : requireNonNull(tablet.to()), !scan.isReversed());
    }
  }

  private void take(Result given) {
    Result result = given;
    Cell before = returned;
    if (before != null && !result.isEmpty() && CellUtil.matchingRows(before, result.getRow())) {
      Cell[] rest =
          Arrays.stream(result.rawCells())
              .filter(cell -> CellComparator.getInstance().compare(cell, before) > 0)
              .toArray(Cell[]::new);
      result = Result.create(rest, null, false, result.mayHaveMoreCellsInRow());
    }
    if (result.isEmpty()) {
      return;
    }
    if (last != null
        && last.mayHaveMoreCellsInRow()
        && !Arrays.equals(last.getRow(), result.getRow())) {
      rowsLeft--;
    }
    if (!result.mayHaveMoreCellsInRow()) {
      rowsLeft--;
    }
    returned = null;
    last = result;
    metrics.count(result);
    fetched.add(result);
  }

  /** Lets the next call open a scanner that starts where the last result ended. */
  private void rewind() {
    leaveRegion();
    if (last != null) {
      scan.withStartRow(last.getRow(), last.mayHaveMoreCellsInRow());
      returned = last.mayHaveMoreCellsInRow() ? last.rawCells()[last.size() - 1] : null;
    }
  }

  private void leaveRegion() {
    ObservedScan region = current;
    current = null;
    if (region != null) {
      region.close();
    }
  }

  /** It does not wait for a call that another thread is making. */
  @Override
  public void close() {
    closed = true;
    leaveRegion();
    metrics.publish();
  }

  @Override
  public boolean renewLease() {
    ObservedScan region = current;
    try {
      return region != null && region.renew();
    } catch (IOException e) {
      return false;
    }
  }

  @Override
  public @Nullable ScanMetrics getScanMetrics() {
    return metrics.metrics();
  }
}
