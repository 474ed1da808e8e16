package io.stele.compat.hooks;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.Tag;
import org.apache.hadoop.hbase.TagType;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.regionserver.MiniBatchOperationInProgress;
import org.apache.hadoop.hbase.regionserver.Store;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;
import org.apache.hadoop.hbase.wal.WALEdit;

/** Puts what hooks and clients see into words that are the same at any time and on any server. */
final class Shown {
  private Shown() {}

  static String text(Object value) {
    if (value instanceof Cell cell) {
      return text(cell);
    } else if (value instanceof Mutation mutation) {
      return "%s %s %s %s"
          .formatted(
              mutation.getClass().getSimpleName(),
              mutation.getDurability(),
              mutation.getAttributesMap().keySet(),
              text(mutation.getFamilyCellMap().values()));
    } else if (value instanceof Get get) {
      return "Get " + text(get.getFamilyMap().keySet()) + get.isCheckExistenceOnly();
    } else if (value instanceof Result result) {
      return result.getExists() != null
          ? "exists " + result.getExists()
          : text(result.isEmpty() ? List.of() : result.listCells());
    } else if (value instanceof MiniBatchOperationInProgress<?> batch) {
      return text(batch);
    } else if (value instanceof CheckAndMutate check) {
      return "If " + check.getCompareOp() + " " + text(check.getAction());
    } else if (value instanceof CheckAndMutateResult outcome) {
      return outcome.isSuccess() + " " + text(outcome.getResult());
    } else if (value instanceof RowMutations row) {
      return "Row " + text(row.getMutations());
    } else if (value instanceof WALEdit edit) {
      // Where it logs nothing, HBase has null, and Stele an empty edit.
      return edit.isEmpty() ? "null" : "Edit " + text(edit.getCells());
    } else if (value instanceof Pair<?, ?> pair) {
      return text(pair.getFirst()) + " to " + text(pair.getSecond());
    } else if (value instanceof Collection<?> all) {
      return all.stream().map(Shown::text).toList().toString();
    } else if (value instanceof Object[] all) {
      return text(Arrays.asList(all));
    } else if (value instanceof RetriesExhaustedWithDetailsException failures) {
      return "Failures " + text(failures.getCauses());
    } else if (value instanceof Throwable failure) {
      return failure.getClass().getSimpleName();
    } else if (value instanceof byte[] bytes) {
      return bytes.length == Long.BYTES ? "a time" : Bytes.toStringBinary(bytes);
    } else if (value instanceof Store store) {
      return store.getColumnFamilyName();
    }
    return value == null
            || value instanceof Boolean
            || value instanceof Enum
            || value instanceof String
        ? String.valueOf(value)
        : "_";
  }

  private static String text(Cell cell) {
    long time = cell.getTimestamp();
    return "%s/%s:%s@%s %s=%s%s"
        .formatted(
            Bytes.toString(CellUtil.cloneRow(cell)),
            Bytes.toString(CellUtil.cloneFamily(cell)),
            Bytes.toString(CellUtil.cloneQualifier(cell)),
            time == HConstants.LATEST_TIMESTAMP ? "none" : time < 1000 ? time : "now",
            KeyValue.Type.codeToType(new KeyValue(cell).getTypeByte()),
            Bytes.toStringBinary(CellUtil.cloneValue(cell)),
            PrivateCellUtil.getTag(cell, TagType.TTL_TAG_TYPE)
                .map(tag -> " for " + Tag.getValueAsLong(tag))
                .orElse(""));
  }

  private static String text(MiniBatchOperationInProgress<?> batch) {
    return IntStream.range(0, batch.size())
            .mapToObj(
                i ->
                    String.join(
                        " ",
                        text(batch.getOperation(i)),
                        text(batch.getOperationStatus(i).getOperationStatusCode()),
                        text(batch.getWalEdit(i))))
            .toList()
        + " counts "
        + List.of(
            batch.getReadyToWriteCount(),
            batch.getNumOfPuts(),
            batch.getNumOfDeletes(),
            batch.getNumOfIncrements(),
            batch.getNumOfAppends());
  }
}
