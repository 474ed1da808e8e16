package io.stele.hbase.region;

import io.stele.engine.Maintenance;
import io.stele.hbase.internal.layout.Daemons;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.internal.schema.HBaseErrors;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The compactions and flushes of single regions, which asynchronous clients ask for by the
 * thousand. Those that wait together become one call of the engine, and a repeated request adds
 * nothing. So the queue never holds more than the store has tablets and families.
 */
public final class MaintenanceQueue {
  private static final int COMPACTION_THREADS = 4;

  private record Request(String table, @Nullable String family, boolean major) {}

  @FunctionalInterface
  private interface Task {
    void run(Maintenance maintenance) throws IOException;
  }

  private final TableHandle.StoreSupplier store;
  private final Coalescer<Request> compactions =
      new Coalescer<>(Daemons.pool("stele-compact-request", COMPACTION_THREADS), this::compact);
  private final Coalescer<String> flushes =
      new Coalescer<>(
          Daemons.pool("stele-flush-request", 1), (key, tablets) -> run(Maintenance::flush));

  // A table's coprocessors may hang, so its requests take none of the threads above.
  private final Coalescer<Request> hostedCompactions = new Coalescer<>(Daemons.POOL, this::compact);
  private final Coalescer<String> hostedFlushes =
      new Coalescer<>(
          Daemons.POOL, (table, tablets) -> run(maintenance -> maintenance.flush(table)));

  MaintenanceQueue(TableHandle.StoreSupplier store) {
    this.store = store;
  }

  /** Queues the compaction of one family of a tablet, or with null of all. */
  public CompletableFuture<@Nullable Void> compact(
      String table, long tabletId, @Nullable String family, boolean major) throws IOException {
    return (isHosted(table) ? hostedCompactions : compactions)
        .add(new Request(table, family, major), tabletId);
  }

  private boolean isHosted(String table) throws IOException {
    return store.get().hosting().isHosted(table);
  }

  /** As in HBase, a request is lost with a region that is split or merged first. */
  private void compact(Request request, Set<Long> tabletIds) throws IOException {
    run(
        maintenance ->
            maintenance.compact(
                request.table,
                tablet -> tabletIds.contains(tablet.id()),
                family -> request.family == null || request.family.equals(family),
                request.major));
  }

  /** Queues a flush, which is always of the whole store, and runs one table's hooks. */
  public CompletableFuture<@Nullable Void> flush(String table) throws IOException {
    return isHosted(table) ? hostedFlushes.add(table, 0) : flushes.add("", 0);
  }

  private void run(Task task) throws IOException {
    try {
      task.run(store.get().maintenance());
    } catch (IOException e) {
      throw HBaseErrors.translate(e);
    }
  }

  /** Returns whether a major, or else a minor, compaction of a tablet waits or runs. */
  public boolean has(long tabletId, boolean major) {
    return Stream.of(compactions, hostedCompactions)
        .anyMatch(queue -> queue.has(request -> request.major == major, tabletId));
  }

  /** Drops the compactions that have not begun. */
  public void clearCompactions() {
    compactions.clear();
    hostedCompactions.clear();
  }
}
