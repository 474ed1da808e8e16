package io.stele.hbase.internal.host;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.stele.hbase.region.Condition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.regionserver.OperationStatus;
import org.apache.hadoop.hbase.regionserver.Region.Operation;
import org.apache.hadoop.hbase.regionserver.Region.RowLock;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;
import org.jspecify.annotations.Nullable;

/**
 * The kinds of write to a region. Each ends in an {@link ObservedBatch}. An {@code id} is that of a
 * client's call which may come again, and must then only give the same answer.
 */
record RegionWrites(HostedRegion region) {
  /** Applies one mutation. Returns the new cells of an increment or append, or else none. */
  Result single(Mutation mutation, byte @Nullable [] id) throws IOException {
    Operation operation =
        mutation instanceof Put
            ? Operation.PUT
            : mutation instanceof Delete
                ? Operation.DELETE
                : mutation instanceof Increment ? Operation.INCREMENT : Operation.APPEND;
    ObservedBatch batch =
        region.during(
            operation, () -> run(new Mutation[] {mutation}, Mutations.isDelta(mutation), id));
    IOException failure = batch.failure(0);
    if (failure != null) {
      throw failure;
    }
    return requireNonNullElse(batch.statuses()[0].getResult(), Result.EMPTY_RESULT);
  }

  /** Applies mutations that each succeed or fail alone. */
  ObservedBatch each(Mutation[] mutations) throws IOException {
    // Under a shared lock, two increments would read the same value.
    boolean reads = false;
    for (Mutation mutation : mutations) {
      reads |= Mutations.isDelta(mutation);
    }
    return run(mutations, reads, null);
  }

  /** Applies mutations all or none. Returns the new cells of increments and appends. */
  Result all(List<Mutation> mutations, byte @Nullable [] id) throws IOException {
    List<Cell> cells = new ArrayList<>();
    for (OperationStatus status : run(mutations.toArray(Mutation[]::new), true, id).statuses()) {
      if (status.getResult() != null && !status.getResult().isEmpty()) {
        cells.addAll(status.getResult().listCells());
      }
    }
    return Result.create(cells);
  }

  private ObservedBatch run(Mutation[] mutations, boolean atomic, byte @Nullable [] id)
      throws IOException {
    HostedCall.requireWriter();
    return region.during(
        Operation.BATCH_MUTATE, () -> new ObservedBatch(region, mutations, atomic, id).run());
  }

  /**
   * The same under the locks of some rows, if conditions on those hold. Returns whether they do.
   */
  boolean allIf(List<Condition> conditions, List<Mutation> mutations, Collection<byte[]> rows)
      throws IOException {
    NavigableSet<byte[]> ordered = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    ordered.addAll(rows);
    mutations.forEach(mutation -> ordered.add(mutation.getRow()));
    List<RowLock> locks = new ArrayList<>();
    try {
      for (byte[] row : ordered) {
        locks.add(region.getRowLock(row, false));
      }
      for (Condition condition : conditions) {
        if (judge(condition) == null) {
          return false;
        }
      }
      all(mutations, null);
      return true;
    } finally {
      locks.forEach(RowLock::release);
    }
  }

  CheckAndMutateResult checkAndMutate(CheckAndMutate check, byte @Nullable [] id)
      throws IOException {
    HostedCall.requireWriter();
    Condition condition = Condition.of(check);
    condition.checkRowOf(check.getAction());
    return region.during(
        Operation.ANY,
        () -> {
          RowLock lock = region.getRowLock(check.getRow(), false);
          try {
            return checkLocked(check, condition, id);
          } finally {
            lock.release();
          }
        });
  }

  private CheckAndMutateResult checkLocked(
      CheckAndMutate check, Condition condition, byte @Nullable [] id) throws IOException {
    List<Cell> earlier = ObservedBatch.earlierAnswer(region, id, check.getRow());
    if (earlier != null) {
      return new CheckAndMutateResult(true, Result.create(earlier));
    }
    CheckAndMutateResult given =
        region
            .observers()
            .answer(
                new CheckAndMutateResult(false, null),
                (observer, context, so) ->
                    observer.preCheckAndMutateAfterRowLock(context, check, so));
    if (given != null) {
      return given;
    }
    List<Cell> checked = judge(condition);
    if (checked == null) {
      return new CheckAndMutateResult(false, null);
    }
    List<Mutation> mutations =
        check.getAction() instanceof RowMutations row
            ? row.getMutations()
            : List.of((Mutation) check.getAction());
    // A put must not be hidden by the cell that was checked, even if that lies in the future.
    if (!checked.isEmpty()
        && checked.get(0).getTimestamp() > EnvironmentEdgeManager.currentTime()) {
      for (Mutation mutation : mutations) {
        if (mutation instanceof Put) {
          Mutations.stamp(mutation, checked.get(0).getTimestamp());
        }
      }
    }
    return new CheckAndMutateResult(true, all(mutations, id));
  }

  /** Returns the cells by which a condition holds, or null if it does not. */
  private @Nullable List<Cell> judge(Condition condition) throws IOException {
    List<Cell> found = region.get(condition.get(), false);
    return condition.holds(found.toArray(Cell[]::new), region.table.handle.deadline())
        ? found
        : null;
  }

  /** Returns a conditional write in the form that hooks take. */
  static CheckAndMutate toCheck(Condition condition, Row action) throws IOException {
    condition.checkRowOf(action);
    Get get = condition.get();
    CheckAndMutate.Builder check =
        CheckAndMutate.newBuilder(get.getRow()).timeRange(get.getTimeRange());
    if (condition.operator() == null) {
      check.ifMatches(get.getFilter());
    } else {
      Map.Entry<byte[], NavigableSet<byte[]>> column =
          get.getFamilyMap().entrySet().iterator().next();
      check.ifMatches(
          column.getKey(),
          requireNonNull(column.getValue()).first(),
          condition.operator(),
          condition.value().getValue());
    }
    if (action instanceof Put put) {
      return check.build(put);
    } else if (action instanceof Delete delete) {
      return check.build(delete);
    } else if (action instanceof Increment increment) {
      return check.build(increment);
    }
    return action instanceof Append append
        ? check.build(append)
        : check.build((RowMutations) action);
  }
}
