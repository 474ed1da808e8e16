package io.stele.hbase.internal.async;

import io.stele.hbase.internal.layout.Daemons;
import io.stele.hbase.internal.table.ClientChecks;
import io.stele.hbase.region.Region;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncBufferedMutator;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.jspecify.annotations.Nullable;

/** Collects mutations, and has one worker at a time write them, so that they land in order. */
final class SteleAsyncMutator implements AsyncBufferedMutator {
  /** When the buffer is written, and what it accepts. Zero or less is no limit, except in bytes. */
  record BufferLimits(long bytes, int mutations, int cellBytes, Duration age) {}

  private record Buffer(List<Mutation> mutations, List<CompletableFuture<@Nullable Void>> futures) {
    Buffer() {
      this(new ArrayList<>(), new ArrayList<>());
    }

    void fail(Throwable error) {
      futures.forEach(future -> future.completeExceptionally(error));
    }

    void settle(List<Object> outcomes) {
      try {
        for (int i = 0; i < futures.size(); i++) {
          Workers.<@Nullable Void>settle(futures.get(i), outcomes.get(i), outcome -> null);
        }
      } catch (Error e) {
        fail(e);
      }
    }
  }

  private final Region region;
  private final Workers workers;
  private final Executor callbacks;
  private final BufferLimits limits;
  private final Map<String, byte[]> attributes;

  // All guarded by this.
  private Buffer buffer = new Buffer();
  private long bytes;
  private @Nullable Future<?> timer;
  private boolean closed;

  /** Whether a worker is writing, or on its way. */
  private boolean writing;

  /** Flushed, and not yet taken by that worker. */
  private final Queue<Buffer> flushed = new ArrayDeque<>();

  SteleAsyncMutator(
      Region region,
      Workers workers,
      Executor callbacks,
      BufferLimits limits,
      Map<String, byte[]> attributes) {
    this.region = region;
    this.workers = workers;
    this.callbacks = callbacks;
    this.limits = limits;
    this.attributes = attributes;
  }

  @Override
  public synchronized List<CompletableFuture<@Nullable Void>> mutate(
      List<? extends Mutation> mutations) {
    List<CompletableFuture<@Nullable Void>> futures = new ArrayList<>(mutations.size());
    long added = 0;
    for (Mutation mutation : mutations) {
      if (mutation instanceof Put put) {
        ClientChecks.validate(put, limits.cellBytes());
      }
      added += mutation.heapSize();
      futures.add(new CompletableFuture<>());
    }
    if (closed) {
      new Buffer(List.of(), futures).fail(new IOException("Already closed; get a new mutator"));
      return futures;
    }
    buffer.mutations().addAll(mutations);
    buffer.futures().addAll(futures);
    bytes += added;
    if (bytes >= limits.bytes()
        || (limits.mutations() > 0 && buffer.mutations().size() >= limits.mutations())) {
      flush();
    } else if (timer == null && limits.age().compareTo(Duration.ZERO) > 0) {
      timer = Daemons.after(limits.age(), this::flush);
    }
    return futures;
  }

  @Override
  public synchronized void flush() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
    if (buffer.mutations().isEmpty()) {
      return;
    }
    Buffer empty = new Buffer();
    flushed.add(buffer);
    buffer = empty;
    bytes = 0;
    startWorker();
  }

  private synchronized void startWorker() {
    if (!writing && !flushed.isEmpty()) {
      // The worker needs the monitor, so it starts after this is set.
      Workers.start(
          Workers.forCalls(workers, region, false), this::writeFlushed, this::failFlushed);
      writing = !flushed.isEmpty();
    }
  }

  private synchronized void failFlushed(IOException refusal) {
    while (!flushed.isEmpty()) {
      flushed.remove().fail(refusal);
    }
  }

  private void writeFlushed() {
    try {
      for (Buffer next = take(); next != null; next = take()) {
        write(next);
      }
    } catch (Error e) {
      // Even failing a buffer has failed. Another worker takes those behind it.
      synchronized (this) {
        writing = false;
        startWorker();
      }
      throw e;
    }
  }

  private synchronized @Nullable Buffer take() {
    writing = !flushed.isEmpty();
    return flushed.poll();
  }

  private void write(Buffer written) {
    try {
      List<Object> outcomes = region.batch(written.mutations(), true);
      Runnable settle = () -> written.settle(outcomes);
      // The mutations have been written, so their futures must say so whoever completes them.
      Workers.start(callbacks, settle, refusal -> settle.run());
    } catch (Throwable e) {
      written.fail(e);
    }
  }

  @Override
  public synchronized void close() {
    flush();
    closed = true;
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
    return limits.bytes();
  }

  @Override
  public int getMaxMutations() {
    return limits.mutations();
  }

  @Override
  public long getPeriodicalFlushTimeout(TimeUnit unit) {
    return unit.convert(limits.age());
  }

  @Override
  public Map<String, byte[]> getRequestAttributes() {
    return attributes;
  }
}
