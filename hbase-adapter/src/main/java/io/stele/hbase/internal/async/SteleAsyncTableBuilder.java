package io.stele.hbase.internal.async;

import io.stele.hbase.internal.layout.ReflectionSafeProxy;
import io.stele.hbase.internal.table.CallSettings;
import io.stele.hbase.region.Region;
import io.stele.hbase.region.Session;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AdvancedScanResultConsumer;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.AsyncTableBuilder;
import org.apache.hadoop.hbase.client.ScanResultConsumerBase;

/** Builds an {@link AsyncTable}. Only calls to coprocessors are retried. */
public final class SteleAsyncTableBuilder<C extends ScanResultConsumerBase>
    implements AsyncTableBuilder<C> {
  private final Region region;
  private final CallSettings settings;
  private final Executor executor;
  private final Function<C, AdvancedScanResultConsumer> consumers;

  /** The table's calls and callbacks run on the executor. */
  public SteleAsyncTableBuilder(
      Session session,
      TableName name,
      Executor executor,
      Function<C, AdvancedScanResultConsumer> consumers) {
    this.region = session.region(name);
    this.settings = new CallSettings(region.session().limits());
    this.executor = executor;
    this.consumers = consumers;
  }

  @Override
  public AsyncTableBuilder<C> setRpcTimeout(long timeout, TimeUnit unit) {
    settings.rpcTimeout = Duration.ofNanos(unit.toNanos(timeout));
    return this;
  }

  @Override
  public AsyncTableBuilder<C> setReadRpcTimeout(long timeout, TimeUnit unit) {
    settings.readRpcTimeout = Duration.ofNanos(unit.toNanos(timeout));
    return this;
  }

  @Override
  public AsyncTableBuilder<C> setWriteRpcTimeout(long timeout, TimeUnit unit) {
    settings.writeRpcTimeout = Duration.ofNanos(unit.toNanos(timeout));
    return this;
  }

  @Override
  public AsyncTableBuilder<C> setOperationTimeout(long timeout, TimeUnit unit) {
    settings.operationTimeout = Duration.ofNanos(unit.toNanos(timeout));
    return this;
  }

  @Override
  public AsyncTableBuilder<C> setScanTimeout(long timeout, TimeUnit unit) {
    settings.scanTimeout = Duration.ofNanos(unit.toNanos(timeout));
    return this;
  }

  @Override
  public AsyncTableBuilder<C> setRetryPause(long pause, TimeUnit unit) {
    settings.retryPause = Duration.ofNanos(unit.toNanos(pause));
    return this;
  }

  @Override
  public AsyncTableBuilder<C> setRetryPauseForServerOverloaded(long pause, TimeUnit unit) {
    return this;
  }

  /** Abstract in HBase 2.4. */
  @SuppressWarnings("deprecation")
  @Override
  public AsyncTableBuilder<C> setRetryPauseForCQTBE(long pause, TimeUnit unit) {
    return this;
  }

  @Override
  public AsyncTableBuilder<C> setMaxAttempts(int attempts) {
    settings.attempts = attempts;
    return this;
  }

  @Override
  public AsyncTableBuilder<C> setStartLogErrorsCnt(int count) {
    return this;
  }

  @Override
  public AsyncTableBuilder<C> setRequestAttribute(String key, byte[] value) {
    settings.setAttribute(key, value);
    return this;
  }

  @Override
  public AsyncTable<C> build() {
    return ReflectionSafeProxy.<AsyncTable<C>>fit(
        AsyncTable.class,
        new SteleAsyncTable<>(region, new CallSettings(settings), executor, consumers));
  }
}
