package io.stele.hbase.region;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.ConnectionConfiguration;
import org.apache.hadoop.hbase.client.Scan;

/**
 * The client settings of one connection. Times are in milliseconds.
 *
 * @param maxCellBytes zero or less for no limit
 * @param scanBytes how much of a scan one call to a server would return
 * @param scanRows the same, in results
 */
public record ClientLimits(
    int maxCellBytes,
    long scanBytes,
    int scanRows,
    int scanTimeout,
    int operationTimeout,
    int rpcTimeout,
    int readRpcTimeout,
    int writeRpcTimeout,
    int retries,
    long retryPause) {

  static ClientLimits of(Configuration conf) {
    int rpcTimeout =
        conf.getInt(HConstants.HBASE_RPC_TIMEOUT_KEY, HConstants.DEFAULT_HBASE_RPC_TIMEOUT);
    return new ClientLimits(
        conf.getInt(
            ConnectionConfiguration.MAX_KEYVALUE_SIZE_KEY,
            ConnectionConfiguration.MAX_KEYVALUE_SIZE_DEFAULT),
        conf.getLong(
            HConstants.HBASE_CLIENT_SCANNER_MAX_RESULT_SIZE_KEY,
            HConstants.DEFAULT_HBASE_CLIENT_SCANNER_MAX_RESULT_SIZE),
        conf.getInt(
            HConstants.HBASE_CLIENT_SCANNER_CACHING,
            HConstants.DEFAULT_HBASE_CLIENT_SCANNER_CACHING),
        conf.getInt(
            HConstants.HBASE_CLIENT_SCANNER_TIMEOUT_PERIOD,
            HConstants.DEFAULT_HBASE_CLIENT_SCANNER_TIMEOUT_PERIOD),
        conf.getInt(
            HConstants.HBASE_CLIENT_OPERATION_TIMEOUT,
            HConstants.DEFAULT_HBASE_CLIENT_OPERATION_TIMEOUT),
        rpcTimeout,
        conf.getInt(HConstants.HBASE_RPC_READ_TIMEOUT_KEY, rpcTimeout),
        conf.getInt(HConstants.HBASE_RPC_WRITE_TIMEOUT_KEY, rpcTimeout),
        conf.getInt(
            HConstants.HBASE_CLIENT_RETRIES_NUMBER, HConstants.DEFAULT_HBASE_CLIENT_RETRIES_NUMBER),
        conf.getLong(HConstants.HBASE_CLIENT_PAUSE, HConstants.DEFAULT_HBASE_CLIENT_PAUSE));
  }

  public int resultsPerCall(Scan scan) {
    return Math.max(1, scan.getCaching() > 0 ? scan.getCaching() : scanRows);
  }

  public long bytesPerCall(Scan scan) {
    return Math.max(1, scan.getMaxResultSize() > 0 ? scan.getMaxResultSize() : scanBytes);
  }
}
