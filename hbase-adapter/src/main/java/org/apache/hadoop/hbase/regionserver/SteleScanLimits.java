package org.apache.hadoop.hbase.regionserver;

import org.apache.hadoop.hbase.regionserver.ScannerContext.LimitScope;
import org.apache.hadoop.hbase.regionserver.ScannerContext.NextState;
import org.jspecify.annotations.NullMarked;

/**
 * Not for applications. The limits and the progress in a {@link ScannerContext}, which travels
 * through coprocessors' scanners. HBase shows them only to this package.
 */
@NullMarked
public record SteleScanLimits(ScannerContext context) {
  /**
   * Returns the limits of one call by a client.
   *
   * @param partials whether a limit may cut a row
   * @param deadline by HBase's clock, or -1
   */
  public static SteleScanLimits ofCall(int batch, long bytes, boolean partials, long deadline) {
    LimitScope scope = partials ? LimitScope.BETWEEN_CELLS : LimitScope.BETWEEN_ROWS;
    return new SteleScanLimits(
        ScannerContext.newBuilder(true)
            .setBatchLimit(batch)
            .setSizeLimit(scope, bytes, bytes, Long.MAX_VALUE)
            .setTimeLimit(scope, deadline)
            .setTrackMetrics(true)
            .build());
  }

  /** Forgets the progress, unless that is kept for a whole call. */
  public void beginRead() {
    if (!context.getKeepProgress()) {
      context.clearProgress();
    }
  }

  public void beginResult() {
    context.setBatchProgress(0);
  }

  public int cellsLeft() {
    return context.hasBatchLimit(LimitScope.BETWEEN_CELLS)
        ? Math.max(1, context.getBatchLimit() - context.getBatchProgress())
        : Integer.MAX_VALUE;
  }

  /** Returns after how many more bytes a row is cut. */
  public long bytesLeftInRow() {
    return context.hasSizeLimit(LimitScope.BETWEEN_CELLS)
        ? Math.max(1, context.getDataSizeLimit() - context.getHeapSizeProgress())
        : Long.MAX_VALUE;
  }

  public boolean cutsRowsForTime() {
    return context.hasTimeLimit(LimitScope.BETWEEN_CELLS);
  }

  public void count(int cells, long bytes) {
    // The context without limits is shared by all threads.
    if (!(context instanceof NoLimitScannerContext)) {
      context.incrementBatchProgress(cells);
      context.incrementSizeProgress(bytes, bytes);
    }
  }

  public boolean isFull() {
    return context.checkSizeLimit(LimitScope.BETWEEN_ROWS);
  }

  public boolean isOverdue() {
    return context.checkTimeLimit(LimitScope.BETWEEN_ROWS);
  }

  /** Notes how a read has ended, and returns whether more may follow. */
  public boolean end(NextState state) {
    return context.setScannerState(state).hasMoreValues();
  }

  public boolean isInRow() {
    return context.mayHaveMoreCellsInRow();
  }
}
