package io.stele.hbase.internal.host;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.stele.engine.support.CallMemory.Work;
import io.stele.hbase.region.Condition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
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
import org.jspecify.annotations.Nullable;

/** The kinds of write to a region. Each ends in an {@link ObservedBatch}. */
record RegionWrites(HostedRegion region) {
  /** Applies one mutation. Returns the new cells of an increment or append, or else none. */
  Result single(Mutation mutation, WriteAttempt attempt) throws IOException {
    Operation operation =
        mutation instanceof Put
            ? Operation.PUT
            : mutation instanceof Delete
                ? Operation.DELETE
                : mutation instanceof Increment ? Operation.INCREMENT : Operation.APPEND;
    checkWritable();
    return during(
        attempt,
        operation,
        () ->
            requireNonNullElse(
                one(mutation, Mutations.isDelta(mutation), attempt), Result.EMPTY_RESULT));
  }

  private @Nullable Result one(Mutation mutation, boolean atomic, WriteAttempt attempt)
      throws IOException {
    ObservedBatch batch = run(new Mutation[] {mutation}, atomic, attempt, null);
    IOException failure = batch.failure(0);
    if (failure != null) {
      throw failure;
    }
    return batch.statuses()[0].getResult();
  }

  /** Applies mutations that each succeed or fail alone. */
  ObservedBatch each(Mutation[] mutations) throws IOException {
    // Under a shared lock, two increments would read the same value.
    boolean reads = false;
    for (Mutation mutation : mutations) {
      reads |= Mutations.isDelta(mutation);
    }
    return run(mutations, reads, new WriteAttempt(), null);
  }

  /** Applies mutations all or none. Returns the new cells of increments and appends. */
  Result all(List<Mutation> mutations, WriteAttempt attempt) throws IOException {
    return requireNonNullElse(together(mutations, attempt), Result.EMPTY_RESULT);
  }

  /** The same, but with null if there is no increment or append, as hooks get it. */
  private @Nullable Result together(List<Mutation> mutations, WriteAttempt attempt)
      throws IOException {
    List<Result> results =
        Stream.of(run(mutations.toArray(Mutation[]::new), true, attempt, null).statuses())
            .map(OperationStatus::getResult)
            .filter(Objects::nonNull)
            .toList();
    return results.isEmpty()
        ? null
        : Result.create(
            results.stream()
                .filter(result -> !result.isEmpty())
                .flatMap(result -> Stream.of(result.rawCells()))
                .toList());
  }

  private ObservedBatch run(
      Mutation[] mutations,
      boolean atomic,
      WriteAttempt attempt,
      @Nullable Collection<byte[]> rowsToLock)
      throws IOException {
    HostedCall.requireWriter();
    return during(
        attempt,
        Operation.BATCH_MUTATE,
        () -> new ObservedBatch(region, mutations, atomic, attempt).run(rowsToLock));
  }

  private <T> T during(WriteAttempt attempt, Operation operation, Work<T> write)
      throws IOException {
    return attempt.run(() -> region.during(operation, write));
  }

  private void checkWritable() throws IOException {
    HostedCall.requireWriter();
    region.table.handle.layout().checkWritable();
  }

  /**
   * Applies mutations all or none, if conditions hold, and returns whether they do. It locks just
   * the given rows, since a coprocessor that names none has locked its own.
   */
  boolean allIf(List<Condition> conditions, List<Mutation> mutations, Collection<byte[]> rows)
      throws IOException {
    NavigableSet<byte[]> ordered = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    ordered.addAll(rows);
    List<RowLock> locks = new ArrayList<>();
    try {
      for (byte[] row : conditions.isEmpty() ? Set.<byte[]>of() : ordered) {
        locks.add(region.getRowLock(row, false));
      }
      for (Condition condition : conditions) {
        if (judge(condition) == null) {
          return false;
        }
      }
      if (!mutations.isEmpty()) {
        WriteAttempt attempt = new WriteAttempt();
        if (!conditions.isEmpty()) {
          attempt.markReadsRow();
        }
        run(mutations.toArray(Mutation[]::new), true, attempt, ordered);
      }
      return true;
    } finally {
      locks.forEach(RowLock::release);
    }
  }

  CheckAndMutateResult checkAndMutate(CheckAndMutate check, WriteAttempt attempt)
      throws IOException {
    checkWritable();
    attempt.markReadsRow();
    Condition condition = Condition.of(check);
    condition.checkRowOf(check.getAction());
    return during(
        attempt,
        Operation.ANY,
        () -> {
          for (byte[] family : condition.get().familySet()) {
            region.table.handle.layout().family(family);
          }
          RowLock lock = region.getRowLock(check.getRow(), false);
          try {
            return checkLocked(check, condition, attempt);
          } finally {
            lock.release();
          }
        });
  }

  private CheckAndMutateResult checkLocked(
      CheckAndMutate check, Condition condition, WriteAttempt attempt) throws IOException {
    // The condition held once, and need not hold after its own write.
    if (ObservedBatch.earlierAnswer(region, attempt.id, check.getRow()) != null) {
      return apply(check.getAction(), attempt);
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
    long now =
        Math.max(
            region.table.clock.timeFor(mutations),
            checked.isEmpty() ? 0 : checked.get(0).getTimestamp());
    for (Mutation mutation : mutations) {
      if (mutation instanceof Put) {
        Mutations.stamp(mutation, now);
      }
    }
    return apply(check.getAction(), attempt);
  }

  private CheckAndMutateResult apply(Row action, WriteAttempt attempt) throws IOException {
    return new CheckAndMutateResult(
        true,
        action instanceof RowMutations row
            ? together(row.getMutations(), attempt)
            : one((Mutation) action, true, attempt));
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
