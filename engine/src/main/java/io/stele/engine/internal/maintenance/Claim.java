package io.stele.engine.internal.maintenance;

import io.stele.engine.ClosedException;
import io.stele.engine.SchemaException;
import io.stele.engine.TableClaim;
import io.stele.engine.TableHost;
import io.stele.engine.TableInfo;
import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.catalog.Coprocessors;
import io.stele.engine.internal.catalog.Slice;
import io.stele.engine.internal.catalog.StoredTable;
import io.stele.engine.internal.state.Permit;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;

/** The state of a {@link TableClaim}, and the permit of its handle. */
public final class Claim implements Permit {
  /** Held for each job, so that the host has one at a time. */
  final ReentrantLock working = new ReentrantLock(true);

  private final String table;
  private final long tableId;
  private final TableHost host;

  /** Where a compaction has taken runs that the flush hooks had yet to see, the newest's order. */
  private final Map<CompactionJob.Place, Long> mergedUpTo = new ConcurrentHashMap<>();

  /** The flush hooks have no business with runs up to this order. */
  private volatile long flushedUpTo;

  private volatile Coprocessors running = Coprocessors.NONE;
  private volatile boolean draining;
  private volatile boolean released;

  Claim(TableInfo table, TableHost host, long floor) {
    this.table = table.schema().name();
    this.tableId = table.id();
    this.host = host;
    flushedUpTo = floor;
  }

  public long tableId() {
    return tableId;
  }

  public TableHost host() {
    return host;
  }

  public void runs(Coprocessors coprocessors) {
    running = coprocessors;
  }

  @Override
  public void check(Catalog catalog, StoredTable asked, boolean write) throws SchemaException {
    boolean own = asked.info().id() == tableId;
    if (own && write && (released || !running.equals(catalog.coprocessorsOf(asked)))) {
      throw new SchemaException(
          SchemaException.Reason.HOSTED,
          "The coprocessors of table '%s' changed during the call. Nothing was written; try again."
              .formatted(table));
    }
    (own && !released ? ALL : NONE).check(catalog, asked, write);
  }

  /** Returns whether the table is open in a catalog, with the coprocessors that the host runs. */
  boolean isCurrent(Catalog catalog) {
    StoredTable now = catalog.tables().get(table);
    return now != null
        && now.info().id() == tableId
        && now.info().enabled()
        && running.equals(catalog.coprocessorsOf(now));
  }

  /** Returns the table, or throws if the claim has ended or is for an earlier one of that name. */
  StoredTable tableIn(Catalog catalog) throws SchemaException {
    StoredTable now = catalog.enabledTable(table);
    if (released || now.info().id() != tableId) {
      throw catalog.coprocessorsOf(now).refusal(table);
    }
    return now;
  }

  /** Throws once the claim has ended, and in a compaction once it is about to. */
  void checkGoesOn(boolean flush) throws ClosedException {
    if (released || (draining && !flush)) {
      throw new ClosedException("The regions of table '" + table + "' are closing");
    }
  }

  boolean isDraining() {
    return draining;
  }

  void beginDrain() {
    draining = true;
  }

  void end() {
    released = true;
  }

  /** Returns whether a flush has made a slice that the flush hooks have yet to see. */
  boolean awaitsFlushHooks(CompactionJob.Place place, Slice slice) {
    return slice.age().order() > Math.max(flushedUpTo, mergedUpTo.getOrDefault(place, 0L))
        // Otherwise it was loaded in bulk.
        && slice.file().sequenceOffset() == 0;
  }

  /** Notes that the flush hooks must not get a job's result: they may have seen some of it. */
  void rewriting(CompactionJob job) {
    job.inputs().forEach(slice -> mergedUpTo.merge(job.place(), slice.age().order(), Math::max));
  }

  /** Notes that the flush hooks are done with all runs before a replay floor. */
  void flushedUpTo(long floor) {
    flushedUpTo = floor;
    mergedUpTo.values().removeIf(order -> order <= floor);
  }
}
