package io.stele.hbase.region;

import java.io.IOException;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.jspecify.annotations.Nullable;

/** Writes the puts and deletes of a list together, though each succeeds or fails alone. */
public interface ListWriter {
  /** Hears how the mutation at a position of the list has ended. */
  interface Outcomes {
    void set(int position, @Nullable IOException failure);

    /** Hears of a success to which a hook has given a result. */
    void answer(int position, Result result);
  }

  /** Takes a mutation, or returns false if that must run alone. It may write earlier ones. */
  boolean add(int position, Mutation mutation) throws IOException;

  /** Writes all that were taken, and reports their outcomes. */
  void writeWaiting();
}
