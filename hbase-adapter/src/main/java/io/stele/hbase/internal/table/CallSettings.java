package io.stele.hbase.internal.table;

import io.stele.hbase.internal.layout.Retries;
import io.stele.hbase.region.ClientLimits;
import io.stele.hbase.region.Region;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Row;

/**
 * The settings of one table object. The scan timeout is a scanner's lease, and the others end
 * filters and conditions.
 */
public final class CallSettings {
  public Duration operationTimeout;
  public Duration rpcTimeout;
  public Duration readRpcTimeout;
  public Duration writeRpcTimeout;
  public Duration scanTimeout;
  public int attempts;
  public Duration retryPause;

  /** Replaced and never changed, so that copies can share it. */
  private Map<String, byte[]> attributes = Map.of();

  public CallSettings(ClientLimits limits) {
    operationTimeout = Duration.ofMillis(limits.operationTimeout());
    rpcTimeout = Duration.ofMillis(limits.rpcTimeout());
    readRpcTimeout = Duration.ofMillis(limits.readRpcTimeout());
    writeRpcTimeout = Duration.ofMillis(limits.writeRpcTimeout());
    scanTimeout = Duration.ofMillis(limits.scanTimeout());
    attempts = (int) Math.min(Integer.MAX_VALUE, limits.retries() + 1L);
    retryPause = Duration.ofMillis(limits.retryPause());
  }

  public CallSettings(CallSettings other) {
    operationTimeout = other.operationTimeout;
    rpcTimeout = other.rpcTimeout;
    readRpcTimeout = other.readRpcTimeout;
    writeRpcTimeout = other.writeRpcTimeout;
    scanTimeout = other.scanTimeout;
    attempts = other.attempts;
    retryPause = other.retryPause;
    attributes = other.attributes;
  }

  /** Returns the table whose calls to coprocessors are tried again, by the settings of the time. */
  public Region retrying(Region region) {
    return region.retrying(() -> new Retries(attempts, retryPause, operationTimeout));
  }

  /** Returns the table for a get that starts now. Only a filter needs the clock. */
  public Region forGet(Region region, Get get) {
    return get.getFilter() == null ? region : region.within(operationTimeout, readRpcTimeout);
  }

  /** Returns the table for a conditional write that starts now. */
  public Region forCheck(Region region) {
    return region.within(operationTimeout, writeRpcTimeout);
  }

  /** Returns the table for a list that starts now, whose time-out depends on what it holds. */
  public Region forList(Region region, List<? extends Row> actions) {
    return region.within(
        operationTimeout,
        actions.stream().allMatch(Get.class::isInstance)
            ? readRpcTimeout
            : actions.stream().noneMatch(Get.class::isInstance) ? writeRpcTimeout : rpcTimeout);
  }

  /** Returns the table for scans. One may last any time, so each match has the shorter time-out. */
  public Region forScans(Region region) {
    return eachWithin(region, readRpcTimeout);
  }

  /** Returns the table for calls to endpoints. */
  public Region forEndpoints(Region region) {
    return eachWithin(region, rpcTimeout);
  }

  private Region eachWithin(Region region, Duration timeout) {
    return region.within(
        Duration.ZERO,
        Stream.of(operationTimeout, timeout)
            .filter(each -> each.compareTo(Duration.ZERO) > 0)
            .min(Comparator.naturalOrder())
            .orElse(Duration.ZERO));
  }

  public Map<String, byte[]> attributes() {
    return attributes;
  }

  public void setAttribute(String key, byte[] value) {
    Map<String, byte[]> all = new HashMap<>(attributes);
    all.put(key, value);
    attributes = Collections.unmodifiableMap(all);
  }
}
