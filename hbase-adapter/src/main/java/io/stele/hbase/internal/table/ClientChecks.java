package io.stele.hbase.internal.table;

import io.stele.hbase.internal.schema.HBaseErrors;
import io.stele.hbase.internal.schema.Regions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.ConnectionConfiguration;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.Row;
import org.jspecify.annotations.Nullable;

/** What HBase's client refuses before it sends, and how it reports a list's failures. */
public final class ClientChecks {
  private ClientChecks() {}

  /** Checks that a put has cells, and none above a positive limit. */
  public static void validate(Put put, int maxCellBytes) {
    if (put.isEmpty()) {
      throw new IllegalArgumentException("No columns to insert");
    }
    if (maxCellBytes <= 0) {
      return;
    }
    for (List<Cell> cells : put.getFamilyCellMap().values()) {
      for (Cell cell : cells) {
        if (cell.getSerializedSize() > maxCellBytes) {
          throw new IllegalArgumentException(
              "KeyValue size too large: %d bytes, while %s allows %d"
                  .formatted(
                      cell.getSerializedSize(),
                      ConnectionConfiguration.MAX_KEYVALUE_SIZE_KEY,
                      maxCellBytes));
        }
      }
    }
  }

  /** Checks that an increment or append names a column. */
  public static void validateDelta(Mutation delta) {
    if (delta.numFamilies() == 0) {
      throw new IllegalArgumentException(
          "Invalid arguments to " + delta + ", zero columns specified");
    }
  }

  /** Returns the exception that reports the failures among a list's outcomes, if there are any. */
  public static @Nullable RetriesExhaustedWithDetailsException failure(
      List<? extends Row> actions, List<?> outcomes) {
    List<Throwable> causes = new ArrayList<>();
    List<Row> failed = new ArrayList<>();
    Iterator<?> outcome = outcomes.iterator();
    for (Row action : actions) {
      if (outcome.next() instanceof Throwable cause) {
        causes.add(HBaseErrors.lastTry(cause));
        failed.add(action);
      }
    }
    return causes.isEmpty()
        ? null
        : new RetriesExhaustedWithDetailsException(
            causes, failed, Collections.nCopies(causes.size(), Regions.SERVER.toString()));
  }
}
