package io.stele.hbase.internal.table;

import io.stele.hbase.internal.layout.ClientFeatures;
import io.stele.hbase.internal.layout.Daemons;
import io.stele.hbase.region.Region;
import io.stele.hbase.region.Session;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.BufferedMutatorParams;
import org.apache.hadoop.hbase.client.ConnectionConfiguration;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Collects mutations, and writes them in order when the buffer is full, old or flushed. */
public final class SteleBufferedMutator implements BufferedMutator {
  /** The setting that bounds the number of buffered mutations. */
  public static final String MAX_MUTATIONS_KEY = "hbase.client.write.buffer.maxmutations";

  private static final Logger LOG = LoggerFactory.getLogger(SteleBufferedMutator.class);
  private static final int UNSET = -1;

  private final CallSettings settings;
  private final Region region;
  private final BufferedMutator.@Nullable ExceptionListener listener;
  private final long maxBytes;
  private final int maxMutations;
  private final int maxCellBytes;
  private final Map<String, byte[]> attributes;

  // All guarded by this, which is held while writing so that mutations land in order.
  private List<Mutation> buffer = new ArrayList<>();
  private long bytes;
  private long flushTimeout;
  private long timerTick;
  private @Nullable Future<?> timer;
  private boolean closed;

  /** What went wrong in periodic flushes, which have no caller to tell. */
  private @Nullable Throwable unreported;

  public SteleBufferedMutator(Session session, BufferedMutatorParams params) {
    Configuration conf = session.configuration();
    settings = new CallSettings(session.limits());
    if (params.getOperationTimeout() != UNSET) {
      settings.operationTimeout = Duration.ofMillis(params.getOperationTimeout());
    }
    region = settings.retrying(session.region(params.getTableName()));
    listener = params.getListener();
    maxBytes =
        setting(
            params.getWriteBufferSize(),
            conf,
            ConnectionConfiguration.WRITE_BUFFER_SIZE_KEY,
            ConnectionConfiguration.WRITE_BUFFER_SIZE_DEFAULT);
    int mutations = ClientFeatures.MAX_MUTATIONS ? params.getMaxMutations() : UNSET;
    maxMutations = mutations != UNSET ? mutations : conf.getInt(MAX_MUTATIONS_KEY, UNSET);
    maxCellBytes =
        params.getMaxKeyValueSize() != UNSET
            ? params.getMaxKeyValueSize()
            : region.session().limits().maxCellBytes();
    attributes = ClientFeatures.REQUEST_ATTRIBUTES ? params.getRequestAttributes() : Map.of();
    setWriteBufferPeriodicFlush(
        setting(
            params.getWriteBufferPeriodicFlushTimeoutMs(),
            conf,
            ConnectionConfiguration.WRITE_BUFFER_PERIODIC_FLUSH_TIMEOUT_MS,
            ConnectionConfiguration.WRITE_BUFFER_PERIODIC_FLUSH_TIMEOUT_MS_DEFAULT),
        setting(
            params.getWriteBufferPeriodicFlushTimerTickMs(),
            conf,
            ConnectionConfiguration.WRITE_BUFFER_PERIODIC_FLUSH_TIMERTICK_MS,
            ConnectionConfiguration.WRITE_BUFFER_PERIODIC_FLUSH_TIMERTICK_MS_DEFAULT));
  }

  private static long setting(long given, Configuration conf, String key, long fallback) {
    return given != UNSET ? given : conf.getLong(key, fallback);
  }

  @Override
  public void mutate(Mutation mutation) throws IOException {
    mutate(List.of(mutation));
  }

  @Override
  public synchronized void mutate(List<? extends Mutation> mutations) throws IOException {
    checkOpen();
    long added = 0;
    for (Mutation mutation : mutations) {
      if (mutation instanceof Put put) {
        ClientChecks.validate(put, maxCellBytes);
      }
      added += mutation.heapSize();
    }
    buffer.addAll(mutations);
    bytes += added;
    if (bytes > maxBytes || (maxMutations > 0 && buffer.size() >= maxMutations)) {
      write();
    } else if (timer == null) {
      startTimer();
    }
  }

  @Override
  public synchronized void flush() throws IOException {
    checkOpen();
    write();
    if (unreported != null) {
      IOException failure =
          unreported instanceof IOException io
              ? io
              : new IOException("A periodic flush failed", unreported);
      unreported = null;
      throw failure;
    }
  }

  @Override
  public synchronized void close() throws IOException {
    if (!closed) {
      try {
        flush();
      } finally {
        closed = true;
      }
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("Cannot put when the BufferedMutator is closed.");
    }
  }

  private void write() throws IOException {
    stopTimer();
    List<Mutation> mutations = buffer;
    buffer = new ArrayList<>();
    bytes = 0;
    RetriesExhaustedWithDetailsException failure =
        ClientChecks.failure(mutations, region.batch(mutations, true));
    if (failure == null) {
      return;
    }
    if (listener == null) {
      throw failure;
    }
    listener.onException(failure, this);
  }

  private void startTimer() {
    if (flushTimeout > 0 && !buffer.isEmpty()) {
      timer = Daemons.after(Duration.ofMillis(flushTimeout), this::writeOnTimer);
    }
  }

  private void stopTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  private synchronized void writeOnTimer() {
    try {
      if (!buffer.isEmpty()) {
        write();
      }
    } catch (Throwable e) {
      // First, since logging may fail for the same cause.
      if (unreported == null) {
        unreported = e;
      }
      LOG.error("A periodic flush to {} failed; the next flush or close will say so", getName(), e);
    }
  }

  /** The tick is only reported back: a flush comes when it is due. */
  @Override
  public synchronized void setWriteBufferPeriodicFlush(long timeoutMs, long timerTickMs) {
    flushTimeout = Math.max(0, timeoutMs);
    timerTick = Math.max(MIN_WRITE_BUFFER_PERIODIC_FLUSH_TIMERTICK_MS, timerTickMs);
    stopTimer();
    startTimer();
  }

  @Override
  public synchronized long getWriteBufferPeriodicFlushTimeoutMs() {
    return flushTimeout;
  }

  @Override
  public synchronized long getWriteBufferPeriodicFlushTimerTickMs() {
    return timerTick;
  }

  @Override
  public TableName getName() {
    return region.name();
  }

  @Override
  public Configuration getConfiguration() {
    return region.session().configuration();
  }

  @Override
  public long getWriteBufferSize() {
    return maxBytes;
  }

  @Override
  public int getMaxMutations() {
    return maxMutations;
  }

  @Override
  public Map<String, byte[]> getRequestAttributes() {
    return attributes;
  }

  /** Has no effect, since there is no RPC. */
  @Override
  public void setRpcTimeout(int timeout) {}

  @Override
  public synchronized void setOperationTimeout(int timeout) {
    settings.operationTimeout = Duration.ofMillis(timeout);
  }
}
