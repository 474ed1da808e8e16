package io.stele.hbase.region;

import io.stele.hbase.internal.layout.ClientFeatures;
import io.stele.hbase.internal.schema.HBaseErrors;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.jspecify.annotations.Nullable;

/** Runs a list of actions. Each succeeds or fails alone, but puts and deletes share writes. */
final class BatchRunner implements ListWriter.Outcomes {
  private final Region region;
  private final @Nullable Object[] outcomes;
  private final BitSet alone = new BitSet();

  BatchRunner(Region region, int size) {
    this.region = region;
    this.outcomes = new Object[size];
  }

  @Override
  public void answer(int position, Result result) {
    outcomes[position] = result;
  }

  @Override
  public void set(int position, @Nullable IOException failure) {
    outcomes[position] = failure != null ? HBaseErrors.lastTry(failure) : Result.create(List.of());
  }

  List<Object> run(List<? extends Row> actions, ListWriter writer) {
    int position = 0;
    for (Row action : actions) {
      run(position++, action, writer);
    }
    writer.writeWaiting();
    return Arrays.asList(outcomes);
  }

  /** Returns whether an action was a call of its own, and so none of the writer's. */
  boolean ranAlone(int position) {
    return alone.get(position);
  }

  private void run(int position, Row action, ListWriter writer) {
    try {
      if (!(action instanceof Mutation mutation && writer.add(position, mutation))) {
        writer.writeWaiting();
        alone.set(position);
        outcomes[position] = runAlone(action);
      }
    } catch (IOException e) {
      outcomes[position] = HBaseErrors.lastTry(HBaseErrors.translate(e));
    } catch (RuntimeException e) {
      outcomes[position] = new DoNotRetryIOException(e);
    }
  }

  private Object runAlone(Row action) throws IOException {
    if (action instanceof Get get) {
      return region.getInList(get);
    } else if (ClientFeatures.CHECK_AND_MUTATE && action instanceof CheckAndMutate check) {
      CheckAndMutateResult outcome = region.checkAndMutate(check);
      // In a list, HBase has no result where a single call has an empty one.
      return outcome.getResult() != null && outcome.getResult().isEmpty()
          ? new CheckAndMutateResult(outcome.isSuccess(), null)
          : outcome;
    } else if (action instanceof RowMutations mutations) {
      return region.mutateRow(mutations);
    } else if (action instanceof Mutation mutation) {
      return region.mutate(mutation);
    }
    throw new DoNotRetryIOException("A batch cannot run a " + action.getClass().getName());
  }
}
