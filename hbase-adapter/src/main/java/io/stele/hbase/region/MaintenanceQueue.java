package io.stele.hbase.region;

import io.stele.engine.Maintenance;
import io.stele.hbase.internal.layout.Daemons;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.internal.schema.HBaseErrors;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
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
  private final Coalescer<Optional<String>> flushes =
      new Coalescer<>(
          Daemons.pool("stele-flush-request", 1),
          (hosted, tablets) -> run(maintenance -> flush(maintenance, hosted.orElse(null))));

  MaintenanceQueue(TableHandle.StoreSupplier store) {
    this.store = store;
  }

  /** Queues the compaction of one family of a tablet, or with null of all. */
  public CompletableFuture<@Nullable Void> compact(
      String table, long tabletId, @Nullable String family, boolean major) {
    return compactions.add(new Request(table, family, major), tabletId);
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

  /** Queues a flush, which is always of the whole store, and runs a hosted table's hooks. */
  public CompletableFuture<@Nullable Void> flush(@Nullable String hostedTable) {
    return flushes.add(Optional.ofNullable(hostedTable), 0);
  }

  /** Makes such a flush at once. */
  public static void flush(Maintenance maintenance, @Nullable String hostedTable)
      throws IOException {
    if (hostedTable == null) {
      maintenance.flush();
    } else {
      maintenance.flush(hostedTable);
    }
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
    return compactions.has(request -> request.major == major, tabletId);
  }

  /** Drops the compactions that have not begun. */
  public void clearCompactions() {
    compactions.clear();
  }
}
