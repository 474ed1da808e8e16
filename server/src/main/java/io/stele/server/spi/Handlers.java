package io.stele.server.spi;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.hbase.thirdparty.io.netty.util.concurrent.DefaultThreadFactory;

/** The threads and the queue of a {@link Lane}. */
final class Handlers {
  final ThreadPoolExecutor pool;
  private final int threads;
  private final int queueCalls;

  /** The calls that wait for memory, a scanner or a coprocessor. Guarded by this. */
  private int blocked;

  Handlers(String name, int threads, int queueCalls) {
    this.threads = Math.max(1, threads);
    this.queueCalls = queueCalls;
    pool =
        new ThreadPoolExecutor(
            this.threads,
            this.threads,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(queueCalls),
            new DefaultThreadFactory(name, true));
    pool.allowCoreThreadTimeOut(true);
  }

  /** Adds a thread for one that waits, so that the calls which need not go on. */
  synchronized void blocking() {
    int size = threads + Math.min(queueCalls, ++blocked);
    pool.setMaximumPoolSize(size);
    pool.setCorePoolSize(size);
  }

  synchronized void unblocked() {
    int size = threads + Math.min(queueCalls, --blocked);
    pool.setCorePoolSize(size);
    pool.setMaximumPoolSize(size);
  }
}
