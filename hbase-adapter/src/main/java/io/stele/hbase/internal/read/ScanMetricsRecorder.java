package io.stele.hbase.internal.read;

import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.layout.ClientFeatures;
import io.stele.hbase.internal.schema.Regions;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.QueryMetrics;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.metrics.ScanMetrics;
import org.apache.hadoop.hbase.client.metrics.ServerSideScanMetrics;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.jspecify.annotations.Nullable;

/** Keeps a scan's metrics, if it wants any. The counters of retries and blocks stay at zero. */
public final class ScanMetricsRecorder {
  /** The caller's own object, on which HBase's older API expects the metrics. */
  private final Scan scan;

  private final @Nullable ScanMetrics metrics;
  private final boolean byRegion;
  private final boolean byResult;

  // What has been counted of the scan's rows.
  private long scanned;
  private long filtered;

  public ScanMetricsRecorder(Scan scan) {
    this.scan = scan;
    this.metrics = scan.isScanMetricsEnabled() ? new ScanMetrics() : null;
    this.byRegion = ClientFeatures.METRICS_BY_REGION && scan.isScanMetricsByRegionEnabled();
    this.byResult = ClientFeatures.QUERY_METRICS && scan.isQueryMetricsEnabled();
  }

  /** Returns what cells would take in an RPC. */
  static long bytes(Cell[] cells) {
    long bytes = 0;
    for (Cell cell : cells) {
      bytes += PrivateCellUtil.estimatedSerializedSizeOf(cell);
    }
    return bytes;
  }

  public @Nullable ScanMetrics metrics() {
    return metrics;
  }

  public void enter(TableName table, TabletInfo tablet) {
    if (metrics == null) {
      return;
    }
    if (byRegion) {
      metrics.moveToNextRegion();
      metrics.initScanMetricsRegionInfo(
          Regions.info(table, tablet).getEncodedName(), Regions.SERVER);
    }
    metrics.addToCounter(ScanMetrics.REGIONS_SCANNED_METRIC_NAME, 1);
  }

  /** Counts a call that HBase's client would have made. */
  public void countCall() {
    if (metrics != null) {
      metrics.addToCounter(ScanMetrics.RPC_CALLS_METRIC_NAME, 1);
    }
  }

  /** Brings the counts of rows up to date. */
  public void count(long allScanned, long allFiltered) {
    if (metrics != null) {
      metrics.addToCounter(
          ServerSideScanMetrics.COUNT_OF_ROWS_SCANNED_KEY_METRIC_NAME, allScanned - scanned);
      metrics.addToCounter(
          ServerSideScanMetrics.COUNT_OF_ROWS_FILTERED_KEY_METRIC_NAME, allFiltered - filtered);
      scanned = allScanned;
      filtered = allFiltered;
    }
  }

  public void count(Result result) {
    if (metrics != null) {
      metrics.addToCounter(ScanMetrics.BYTES_IN_RESULTS_METRIC_NAME, bytes(result.rawCells()));
    }
    if (byResult) {
      result.setMetrics(new QueryMetrics(bytes(result.rawCells())));
    }
  }

  @SuppressWarnings("deprecation")
  public void publish() {
    if (metrics != null) {
      scan.setAttribute(
          Scan.SCAN_ATTRIBUTES_METRICS_DATA,
          ProtobufUtil.toScanMetrics(metrics, false).toByteArray());
    }
  }
}
