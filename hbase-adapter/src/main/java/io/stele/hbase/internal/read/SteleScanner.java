package io.stele.hbase.internal.read;

import static java.util.Objects.requireNonNull;

import io.stele.engine.ClosedException;
import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.internal.schema.HBaseErrors;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.hadoop.hbase.client.ClientUtil;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.metrics.ScanMetrics;
import org.jspecify.annotations.Nullable;

/**
 * The client's part of an embedded scan. It takes a {@link RegionScan} through the regions, on one
 * view of the store that it takes at the first result, and on a new one if that loses its lease.
 */
public final class SteleScanner implements ResultScanner {
  /** How often a read may outlast its lease with nothing to show for it. */
  private static final int MAX_EXPIRIES = 3;

  private final TableHandle target;
  private final Scan scan;
  private final ScanRange range;
  private final RegionScan region;
  private final Duration lease;
  private final int resultsPerCall;
  private final long millisPerCall;
  private final ScanMetricsRecorder metrics;

  /** The tablets as the scan first saw them, so that later splits and merges do not show. */
  private List<TabletInfo> tablets = List.of();

  private int tablet;
  private @Nullable TableView view;
  private boolean inCall;
  private boolean closed;
  private volatile boolean closing;

  /** Copies the scan. Nothing is read, and nothing can fail, before the first result. */
  public SteleScanner(
      TableHandle target,
      Scan given,
      int resultsPerCall,
      long bytesPerCall,
      Duration lease,
      int rpcMillis)
      throws IOException {
    this.target = target;
    this.scan = new Scan(given);
    this.range = ScanRange.of(scan);
    this.region = new RegionScan(scan, bytesPerCall, () -> target.deadline().orWhen(() -> closing));
    this.lease = lease.toMillis() > 0 ? lease : Duration.ofMillis(1);
    this.resultsPerCall = resultsPerCall;
    // Only a cursor would show that a call has run out of time.
    this.millisPerCall = RegionScan.millisPerCall(scan, this.lease, rpcMillis);
    this.metrics = new ScanMetricsRecorder(given);
    region.limit(scan.getLimit());
  }

  @Override
  public synchronized @Nullable Result next() throws IOException {
    try {
      if (view != null && !view.renew()) {
        release();
      }
      return nextDespiteExpiries();
    } catch (IOException e) {
      // The next call tries again from the last result: it must not look like the scan's end.
      release();
      throw HBaseErrors.translate(e);
    } catch (RuntimeException e) {
      release();
      if (scan.hasFilter()) {
        throw FilterCopier.failure(scan.getFilter(), e);
      }
      throw e;
    }
  }

  private @Nullable Result nextDespiteExpiries() throws IOException {
    int expiries = 0;
    while (!closed) {
      long scanned = region.scanned();
      try {
        Result result = step();
        if (result != null) {
          return result;
        }
      } catch (ClosedException e) {
        release();
        expiries = region.scanned() == scanned ? expiries + 1 : 1;
        if (expiries == MAX_EXPIRIES) {
          throw e;
        }
      }
    }
    return null;
  }

  /** Returns the call's next result, or else ends the call, perhaps with a cursor. */
  private @Nullable Result step() throws IOException {
    if (view == null) {
      open();
    }
    if (!inCall) {
      inCall = true;
      metrics.countCall();
      region.beginCall(resultsPerCall, scan.getAllowPartialResults(), millisPerCall);
    }
    Result result = region.next();
    metrics.count(region.scanned(), region.filtered());
    if (result != null) {
      metrics.count(result);
    }
    if (region.isScanDone()) {
      close();
    } else if (result == null) {
      inCall = false;
      byte[] row = region.heartbeat();
      if (region.isRegionDone()) {
        nextRegion();
      } else if (row != null && scan.isNeedCursorResult() && !region.endedOnResult()) {
        return Result.createCursorResult(ClientUtil.createCursor(row.clone()));
      }
    }
    return result;
  }

  private void open() throws IOException {
    view = TableView.open(target, lease);
    if (tablets.isEmpty()) {
      tablets = target.tabletsOf(view.layout().info());
      tablet = range.firstTablet(tablets, scan.isReversed());
      metrics.enter(target.name(), tablets.get(tablet));
    }
    region.open(view, tablets.get(tablet));
  }

  private void nextRegion() throws IOException {
    TabletInfo current = tablets.get(tablet);
    if (scan.isReversed() ? range.startsBefore(current) : range.endsAfter(current)) {
      tablet += scan.isReversed() ? -1 : 1;
      metrics.enter(target.name(), tablets.get(tablet));
      region.leaveRegion();
      region.open(requireNonNull(view), tablets.get(tablet));
    } else {
      close();
    }
  }

  private void release() {
    if (view != null) {
      view.close();
    }
    view = null;
    region.release();
  }

  @Override
  public void close() {
    // Another thread may hold the monitor, in a match that would not end.
    closing = true;
    synchronized (this) {
      if (!closed) {
        closed = true;
        release();
        metrics.publish();
      }
    }
  }

  @Override
  public synchronized boolean renewLease() {
    return view != null && view.renew();
  }

  @Override
  public @Nullable ScanMetrics getScanMetrics() {
    return metrics.metrics();
  }
}
