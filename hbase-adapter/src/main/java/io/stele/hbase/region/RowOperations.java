package io.stele.hbase.region;

import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.layout.TableHandle;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Region} does in one way for a table with coprocessors, and in another for a table
 * without. Its methods of the same names say what these mean.
 */
public interface RowOperations {
  Result get(TableHandle target, Get get, boolean existenceOnly) throws IOException;

  default Result getInList(TableHandle target, Get get) throws IOException {
    return get(target, get, get.isCheckExistenceOnly());
  }

  ResultScanner scan(TableHandle target, Scan scan, ClientLimits limits, Duration lease)
      throws IOException;

  ServedScanner scan(
      TableHandle target, Scan scan, TabletInfo tablet, long bytesPerCall, Duration lease)
      throws IOException;

  /**
   * Returns the new cells of increments and appends, or null if the condition does not hold.
   *
   * @param single whether the client sent one mutation, and not as a {@code RowMutations}
   */
  @Nullable List<Cell> mutate(
      TableHandle target,
      @Nullable Condition condition,
      List<Mutation> mutations,
      boolean single,
      byte @Nullable [] id)
      throws IOException;

  /** Applies the multi-row endpoint's mutations. Returns whether the conditions held. */
  boolean mutateRows(TableHandle target, List<Condition> conditions, List<Mutation> mutations)
      throws IOException;

  /** Starts the writing of a list's puts and deletes. */
  ListWriter listWriter(TableHandle target, boolean separateCalls, ListWriter.Outcomes outcomes);

  /** Calls an endpoint of the application's own, in the region of a row. */
  byte[] callEndpoint(TableHandle target, byte[] row, String service, String method, byte[] request)
      throws IOException;
}
