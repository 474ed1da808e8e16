package io.stele.server.spi;

import io.stele.hbase.region.Region;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.CallQueueTooBigException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;
import org.apache.hbase.thirdparty.com.google.common.collect.ConcurrentHashMultiset;
import org.apache.hbase.thirdparty.com.google.common.collect.Multiset;
import org.apache.hbase.thirdparty.com.google.common.util.concurrent.MoreExecutors;
import org.apache.hbase.thirdparty.io.netty.util.concurrent.DefaultThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * The open scanners of HBase's RPC, Thrift and REST. Each belongs to one user, counts against that
 * user's limit, and is dropped when it has gone unused for its lease.
 */
public final class ScannerRegistry {
  /**
   * Each holds a copy of the table. They have a limit of their own, as no call can do without them.
   */
  private static final int MOST_OF_META = 1000;

  /** Whose limit a scanner counts against, and whether it is one of {@code hbase:meta}. */
  public record Owner(@Nullable String user, boolean meta) {}

  /** An open scanner. To {@link #drop} it must {@linkplain ScannerRegistry#remove remove} it. */
  public abstract static class Entry implements MemoryPool.Client {
    private final Owner owner;
    private final Duration lease;
    private volatile long id;
    private volatile long lastUse = EnvironmentEdgeManager.currentTime();

    protected Entry(Owner owner, Duration lease) {
      this.owner = owner;
      this.lease = lease;
    }

    public final long id() {
      return id;
    }

    /** Stops the lease's clock for the length of a call. */
    public final void beginUse() {
      lastUse = Long.MAX_VALUE;
    }

    public final void endUse() {
      lastUse = EnvironmentEdgeManager.currentTime();
    }

    @Override
    public final long lastProgress() {
      return lastUse;
    }
  }

  private final Duration lease;
  private final int most;
  private final Map<Long, Entry> open = new ConcurrentHashMap<>();
  private final Multiset<Owner> counts = ConcurrentHashMultiset.create();

  private final Map<TableName, Executor> closers = new ConcurrentHashMap<>();

  /** Its threads end when they are idle, so it needs no shutting down. */
  private final Executor closing =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          1,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          new DefaultThreadFactory("stele-scanner-close", true));

  public ScannerRegistry(Configuration conf) {
    lease =
        Duration.ofMillis(
            conf.getInt(
                HConstants.HBASE_CLIENT_SCANNER_TIMEOUT_PERIOD,
                HConstants.DEFAULT_HBASE_CLIENT_SCANNER_TIMEOUT_PERIOD));
    most = conf.getInt("stele.server.scanners", 10_000);
  }

  /** Returns for how long an unused scanner keeps its view of the store. */
  public Duration lease() {
    return lease;
  }

  /**
   * Returns where to close a table's scanners for the timer or the network. With coprocessors that
   * runs hooks, which may hang, and so each such table has a thread for it.
   */
  public Executor closerOf(Region table) throws IOException {
    return table.session().isHosted(table.name())
        ? closers.computeIfAbsent(
            table.name(), name -> MoreExecutors.newSequentialExecutor(closing))
        : MoreExecutors.directExecutor();
  }

  /** Returns how many scanners one user may have open. */
  public int most() {
    return most;
  }

  public int count() {
    return open.size();
  }

  /** Throws unless an owner may open one more. */
  public void checkRoom(Owner owner) throws IOException {
    int limit = owner.meta ? MOST_OF_META : most;
    if (counts.count(owner) >= limit) {
      throw new CallQueueTooBigException(
          "This user has "
              + limit
              + " scanners open, which is the limit. Close some, or try again later.");
    }
  }

  /** Adds a scanner under the first of some ids that is free. */
  public void add(Entry scanner, LongSupplier ids) {
    counts.add(scanner.owner);
    do {
      scanner.id = ids.getAsLong();
    } while (open.putIfAbsent(scanner.id, scanner) != null);
  }

  /** Returns a scanner, unless it is closed, another user's or another protocol's. */
  public <S extends Entry> @Nullable S find(long id, @Nullable String user, Class<S> kind) {
    Entry scanner = open.get(id);
    return scanner != null && kind.isInstance(scanner) && Objects.equals(scanner.owner.user, user)
        ? kind.cast(scanner)
        : null;
  }

  public void remove(Entry scanner) {
    if (open.remove(scanner.id, scanner)) {
      counts.remove(scanner.owner);
    }
  }

  /** Drops the scanners whose leases have run out. */
  public void expire() {
    long now = EnvironmentEdgeManager.currentTime();
    open.values().stream()
        .filter(scanner -> scanner.lastUse < now - scanner.lease.toMillis())
        .forEach(Entry::drop);
  }
}
