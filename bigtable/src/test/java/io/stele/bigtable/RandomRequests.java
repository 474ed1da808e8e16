package io.stele.bigtable;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.bigtable.v2.CheckAndMutateRowRequest;
import com.google.bigtable.v2.ColumnRange;
import com.google.bigtable.v2.MutateRowRequest;
import com.google.bigtable.v2.MutateRowsRequest;
import com.google.bigtable.v2.Mutation;
import com.google.bigtable.v2.ReadRowsRequest;
import com.google.bigtable.v2.RowFilter;
import com.google.bigtable.v2.RowRange;
import com.google.bigtable.v2.TimestampRange;
import com.google.bigtable.v2.ValueRange;
import com.google.protobuf.ByteString;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Requests over so few rows, columns and timestamps that they often meet. */
record RandomRequests(Random random, String table) {
  static final List<String> FAMILIES = List.of("e", "f", "g");

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private <T> List<T> some(int least, int most, Supplier<T> maker) {
    return Stream.generate(maker).limit(random.nextInt(least, most + 1)).toList();
  }

  private ByteString text(int least) {
    return ByteString.copyFrom(
        String.join("", some(least, 2, () -> pick(List.of("a", "b", "\n", "\u00ff")))), ISO_8859_1);
  }

  private ByteString pattern() {
    return ByteString.copyFrom(
        String.join(
            "",
            some(
                1,
                2,
                () ->
                    pick(
                        List.of(
                            "a",
                            "b?",
                            ".",
                            ".*",
                            "\\C",
                            "\\C*",
                            "[^a]+",
                            "(a|\u00ff)",
                            "\\xff*",
                            "(?i:A)?")))),
        ISO_8859_1);
  }

  private long micros() {
    return 1000L * random.nextInt(6);
  }

  private TimestampRange times() {
    long start = micros();
    return TimestampRange.newBuilder()
        .setStartTimestampMicros(start)
        .setEndTimestampMicros(random.nextBoolean() ? 0 : start + 1000 + micros())
        .build();
  }

  /** Sets an open bound, a closed one, or neither. */
  private void bound(ByteString key, Consumer<ByteString> open, Consumer<ByteString> closed) {
    pick(List.<Consumer<ByteString>>of(open, closed, unused -> {})).accept(key);
  }

  private List<ByteString> ends() {
    return Stream.of(text(1), text(1))
        .sorted(ByteString.unsignedLexicographicalComparator())
        .toList();
  }

  private Mutation mutation() {
    Mutation.Builder mutation = Mutation.newBuilder();
    int kind = random.nextInt(40);
    if (kind == 0) {
      mutation.getDeleteFromRowBuilder();
    } else if (kind == 1) {
      mutation.getDeleteFromFamilyBuilder().setFamilyName(pick(FAMILIES));
    } else if (kind < 10) {
      mutation
          .getDeleteFromColumnBuilder()
          .setFamilyName(pick(FAMILIES))
          .setColumnQualifier(text(0))
          .setTimeRange(times());
    } else {
      mutation
          .getSetCellBuilder()
          .setFamilyName(pick(FAMILIES))
          .setColumnQualifier(text(0))
          .setTimestampMicros(micros())
          .setValue(text(0));
    }
    return mutation.build();
  }

  MutateRowRequest mutateRow() {
    return MutateRowRequest.newBuilder()
        .setTableName(table)
        .setRowKey(text(1))
        .addAllMutations(some(1, 5, this::mutation))
        .build();
  }

  MutateRowsRequest mutateRows() {
    return MutateRowsRequest.newBuilder()
        .setTableName(table)
        .addAllEntries(
            some(
                1,
                4,
                () ->
                    MutateRowsRequest.Entry.newBuilder()
                        .setRowKey(text(1))
                        .addAllMutations(some(1, 3, this::mutation))
                        .build()))
        .build();
  }

  CheckAndMutateRowRequest checkAndMutate() {
    return CheckAndMutateRowRequest.newBuilder()
        .setTableName(table)
        .setRowKey(text(1))
        .setPredicateFilter(filter(2, Place.LAST))
        .addAllTrueMutations(some(1, 2, this::mutation))
        .addAllFalseMutations(some(0, 2, this::mutation))
        .build();
  }

  ReadRowsRequest read() {
    ReadRowsRequest.Builder read =
        ReadRowsRequest.newBuilder()
            .setTableName(table)
            .setReversed(random.nextInt(4) == 0)
            .setRowsLimit(random.nextBoolean() ? 0 : random.nextInt(5))
            .setFilter(filter(3, Place.LAST));
    read.getRowsBuilder()
        .addAllRowKeys(some(0, 2, () -> text(1)))
        .addAllRowRanges(
            some(
                0,
                2,
                () -> {
                  RowRange.Builder range = RowRange.newBuilder();
                  List<ByteString> ends = ends();
                  bound(ends.get(0), range::setStartKeyOpen, range::setStartKeyClosed);
                  bound(ends.get(1), range::setEndKeyOpen, range::setEndKeyClosed);
                  return range.build();
                }));
    return read.build();
  }

  /**
   * Where a filter stands. The order of an interleave's twins is unspecified, so those that a later
   * filter may count must not differ.
   */
  private enum Place {
    LAST,
    EARLIER,
    EARLIER_IN_INTERLEAVE
  }

  private RowFilter filter(int depth, Place place) {
    RowFilter.Builder filter = RowFilter.newBuilder();
    List<ByteString> ends = ends();
    switch (random.nextInt(depth == 0 ? 12 : 24)) {
      case 0 -> filter.setRowKeyRegexFilter(pattern());
      case 1 -> filter.setFamilyNameRegexFilter(pick(List.of("e", "[fg]", ".*", "e|g")));
      case 2 -> filter.setColumnQualifierRegexFilter(pattern());
      case 3 -> filter.setValueRegexFilter(pattern());
      case 4 -> {
        ColumnRange.Builder range =
            filter.getColumnRangeFilterBuilder().setFamilyName(pick(FAMILIES));
        bound(ends.get(0), range::setStartQualifierOpen, range::setStartQualifierClosed);
        bound(ends.get(1), range::setEndQualifierOpen, range::setEndQualifierClosed);
      }
      case 5 -> {
        ValueRange.Builder range = filter.getValueRangeFilterBuilder();
        bound(ends.get(0), range::setStartValueOpen, range::setStartValueClosed);
        bound(ends.get(1), range::setEndValueOpen, range::setEndValueClosed);
      }
      case 6 -> filter.setTimestampRangeFilter(times());
      case 7 -> inOneFamily(filter).setCellsPerRowOffsetFilter(random.nextInt(1, 5));
      case 8 -> inOneFamily(filter).setCellsPerRowLimitFilter(random.nextInt(1, 8));
      case 9 -> filter.setCellsPerColumnLimitFilter(random.nextInt(1, 3));
      case 10 -> {
        if (place == Place.LAST && random.nextBoolean()) {
          filter.setApplyLabelTransformer(pick(List.of("x", "y")));
        } else if (place == Place.EARLIER_IN_INTERLEAVE) {
          filter.setPassAllFilter(true);
        } else {
          filter.setStripValueTransformer(true);
        }
      }
      case 11 -> {
        if (random.nextInt(4) == 0) {
          filter.setBlockAllFilter(true);
        } else {
          filter.setPassAllFilter(true);
        }
      }
      case 12, 13, 14, 15, 16 ->
          filter
              .getChainBuilder()
              .addAllFilters(
                  some(1, 2, () -> filter(depth - 1, place == Place.LAST ? Place.EARLIER : place)))
              .addFilters(filter(depth - 1, place));
      case 17, 18, 19, 20 ->
          filter
              .getInterleaveBuilder()
              .addAllFilters(
                  some(
                      2,
                      3,
                      () ->
                          filter(
                              depth - 1,
                              place == Place.LAST ? place : Place.EARLIER_IN_INTERLEAVE)));
      default -> {
        filter
            .getConditionBuilder()
            .setPredicateFilter(filter(depth - 1, Place.EARLIER))
            .setTrueFilter(filter(depth - 1, place));
        if (random.nextBoolean()) {
          filter.getConditionBuilder().setFalseFilter(filter(depth - 1, place));
        }
      }
    }
    return filter.build();
  }

  /** The order of families is unspecified, so cells are counted only within one. */
  private RowFilter.Builder inOneFamily(RowFilter.Builder filter) {
    return filter
        .getChainBuilder()
        .addFilters(RowFilter.newBuilder().setFamilyNameRegexFilter(pick(FAMILIES)))
        .addFiltersBuilder();
  }
}
