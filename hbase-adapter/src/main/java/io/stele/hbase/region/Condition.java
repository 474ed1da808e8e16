package io.stele.hbase.region;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.stele.hbase.internal.layout.Deadline;
import io.stele.hbase.internal.read.CellBoundsGuard;
import io.stele.hbase.internal.read.TimedRegex;
import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.ByteArrayComparable;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * What a row must hold for a conditional write to go ahead: anything that a get finds, or a column
 * that compares well with a value.
 *
 * @param operator compares the given value, on its left, with the stored one; null for a filter
 * @param value empty stands for an absent or empty cell
 */
public record Condition(Get get, @Nullable CompareOperator operator, ByteArrayComparable value) {
  private static final byte[] EMPTY = {};

  public static Condition of(CheckAndMutate check) throws IOException {
    return check.hasFilter()
        ? of(check.getRow(), check.getFilter(), check.getTimeRange())
        : of(
            check.getRow(),
            check.getFamily(),
            check.getQualifier(),
            check.getCompareOp(),
            check.getValue(),
            check.getTimeRange());
  }

  public static Condition of(byte[] row, Filter filter, @Nullable TimeRange times)
      throws IOException {
    return new Condition(get(row, times).setFilter(filter), null, new BinaryComparator(EMPTY));
  }

  public static Condition of(
      byte[] row,
      byte[] family,
      byte @Nullable [] qualifier,
      CompareOperator operator,
      byte @Nullable [] value,
      @Nullable TimeRange times)
      throws IOException {
    return of(
        row,
        family,
        qualifier,
        operator,
        new BinaryComparator(requireNonNullElse(value, EMPTY)),
        times);
  }

  /** Reads a condition of HBase's protocol, and loads the classes that it names. */
  public static Condition of(ClientProtos.Condition proto) throws IOException {
    byte[] row = proto.getRow().toByteArray();
    TimeRange times = proto.hasTimeRange() ? ProtobufUtil.toTimeRange(proto.getTimeRange()) : null;
    return proto.hasFilter()
        ? of(row, ProtobufUtil.toFilter(proto.getFilter()), times)
        : of(
            row,
            proto.getFamily().toByteArray(),
            proto.getQualifier().toByteArray(),
            CompareOperator.valueOf(proto.getCompareType().name()),
            ProtobufUtil.toComparator(proto.getComparator()),
            times);
  }

  private static Condition of(
      byte[] row,
      byte[] family,
      byte @Nullable [] qualifier,
      CompareOperator operator,
      ByteArrayComparable value,
      @Nullable TimeRange times)
      throws IOException {
    return new Condition(
        get(row, times).addColumn(family, requireNonNullElse(qualifier, EMPTY)),
        requireNonNull(operator, "The compare operator is null"),
        CellBoundsGuard.confine(value));
  }

  /**
   * Unlike checkAndMutate, the multi-row endpoint reads an empty value as "absent" under any
   * operator.
   */
  Condition forEndpoint() {
    return operator != null && (value.getValue() == null || value.getValue().length == 0)
        ? new Condition(get, CompareOperator.EQUAL, value)
        : this;
  }

  private static Get get(byte[] row, @Nullable TimeRange times) throws IOException {
    // Unlike a get, HBase's check reads all families at once.
    Get get = new Get(row).setLoadColumnFamiliesOnDemand(false);
    return times == null ? get : get.setTimeRange(times.getMin(), times.getMax());
  }

  public void checkRowOf(Row action) throws IOException {
    if (!Arrays.equals(get.getRow(), action.getRow())) {
      throw new DoNotRetryIOException(
          "The row of the action <%s> doesn't match the original one <%s>"
              .formatted(
                  Bytes.toStringBinary(action.getRow()), Bytes.toStringBinary(get.getRow())));
    }
  }

  /** Returns whether it may take any time: all but a plain comparison of bytes may. */
  boolean runsUserCode() {
    return operator == null || value.getClass() != BinaryComparator.class;
  }

  /** Judges the cells that {@link #get} found. */
  public boolean holds(Cell[] found, Deadline deadline) throws IOException {
    if (operator == null) {
      return found.length > 0;
    }
    if (value.getValue() == null || value.getValue().length == 0) {
      boolean empty = found.length == 0 || found[0].getValueLength() == 0;
      return empty == (operator != CompareOperator.NOT_EQUAL);
    }
    if (found.length == 0) {
      return false;
    }
    Cell cell = found[0];
    int order =
        TimedRegex.compare(
            value, cell.getValueArray(), cell.getValueOffset(), cell.getValueLength(), deadline);
    return switch (operator) {
      case LESS -> order < 0;
      case LESS_OR_EQUAL -> order <= 0;
      case EQUAL -> order == 0;
      case NOT_EQUAL -> order != 0;
      case GREATER_OR_EQUAL -> order >= 0;
      case GREATER -> order > 0;
      case NO_OP -> throw new DoNotRetryIOException("NO_OP compares nothing; use another operator");
    };
  }
}
