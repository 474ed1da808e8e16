package io.stele.hbase.internal.async;

import io.stele.hbase.internal.table.CallSettings;
import io.stele.hbase.internal.table.SteleBufferedMutator;
import io.stele.hbase.region.Region;
import io.stele.hbase.region.Session;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncBufferedMutator;
import org.apache.hadoop.hbase.client.AsyncBufferedMutatorBuilder;
import org.apache.hadoop.hbase.client.ConnectionConfiguration;

/** Builds an {@link AsyncBufferedMutator}. Timeouts and retries have no effect: there is no RPC. */
public final class SteleAsyncMutatorBuilder implements AsyncBufferedMutatorBuilder {
  private final Region region;
  private final CallSettings settings;
  private final Workers workers;
  private final Executor callbacks;
  private final Map<String, byte[]> attributes = new HashMap<>();
  private long maxBytes;
  private int maxMutations;
  private int maxCellBytes;
  private Duration flushTimeout;

  /** The mutator writes on the workers, and completes its futures on {@code callbacks}. */
  public SteleAsyncMutatorBuilder(
      Session session, TableName name, Workers workers, Executor callbacks) {
    Configuration conf = session.configuration();
    this.region = session.region(name);
    this.settings = new CallSettings(session.limits());
    this.workers = workers;
    this.callbacks = callbacks;
    maxBytes =
        conf.getLong(
            ConnectionConfiguration.WRITE_BUFFER_SIZE_KEY,
            ConnectionConfiguration.WRITE_BUFFER_SIZE_DEFAULT);
    maxMutations = conf.getInt(SteleBufferedMutator.MAX_MUTATIONS_KEY, -1);
    maxCellBytes = region.session().limits().maxCellBytes();
    flushTimeout =
        Duration.ofMillis(
            conf.getLong(
                ConnectionConfiguration.WRITE_BUFFER_PERIODIC_FLUSH_TIMEOUT_MS,
                ConnectionConfiguration.WRITE_BUFFER_PERIODIC_FLUSH_TIMEOUT_MS_DEFAULT));
  }

  @Override
  public AsyncBufferedMutatorBuilder setWriteBufferSize(long bytes) {
    checkPositive("writeBufferSize", bytes);
    maxBytes = bytes;
    return this;
  }

  @Override
  public AsyncBufferedMutatorBuilder setMaxKeyValueSize(int bytes) {
    checkPositive("maxKeyValueSize", bytes);
    maxCellBytes = bytes;
    return this;
  }

  @Override
  public AsyncBufferedMutatorBuilder setMaxMutations(int count) {
    checkPositive("maxMutations", count);
    maxMutations = count;
    return this;
  }

  private static void checkPositive(String name, long value) {
    if (value <= 0) {
      throw new IllegalArgumentException(name + " " + value + " must be > 0");
    }
  }

  @Override
  public AsyncBufferedMutatorBuilder setWriteBufferPeriodicFlush(long timeout, TimeUnit unit) {
    flushTimeout = Duration.ofNanos(unit.toNanos(timeout));
    return this;
  }

  @Override
  public AsyncBufferedMutatorBuilder setRequestAttribute(String key, byte[] value) {
    attributes.put(key, value);
    return this;
  }

  @Override
  public AsyncBufferedMutatorBuilder setRequestAttributes(Map<String, byte[]> more) {
    attributes.putAll(more);
    return this;
  }

  @Override
  public AsyncBufferedMutatorBuilder setOperationTimeout(long timeout, TimeUnit unit) {
    settings.operationTimeout = Duration.ofNanos(unit.toNanos(timeout));
    return this;
  }

  @Override
  public AsyncBufferedMutatorBuilder setRpcTimeout(long timeout, TimeUnit unit) {
    return this;
  }

  @Override
  public AsyncBufferedMutatorBuilder setRetryPause(long pause, TimeUnit unit) {
    settings.retryPause = Duration.ofNanos(unit.toNanos(pause));
    return this;
  }

  @Override
  public AsyncBufferedMutatorBuilder setMaxAttempts(int attempts) {
    settings.attempts = attempts;
    return this;
  }

  @Override
  public AsyncBufferedMutatorBuilder setStartLogErrorsCnt(int count) {
    return this;
  }

  @Override
  public AsyncBufferedMutator build() {
    return new SteleAsyncMutator(
        new CallSettings(settings).retrying(region),
        workers,
        callbacks,
        new SteleAsyncMutator.BufferLimits(maxBytes, maxMutations, maxCellBytes, flushTimeout),
        Collections.unmodifiableMap(new HashMap<>(attributes)));
  }
}
