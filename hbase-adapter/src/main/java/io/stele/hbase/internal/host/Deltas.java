package io.stele.hbase.internal.host;

import io.stele.engine.Edit;
import io.stele.engine.View;
import io.stele.engine.access.Role;
import io.stele.hbase.internal.layout.FamilyLayout;
import io.stele.hbase.internal.layout.TableLayout;
import io.stele.hbase.internal.layout.TtlTags;
import io.stele.hbase.internal.write.MutationTranslator;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;
import org.jspecify.annotations.Nullable;

/** Works out an increment or an append whose row is locked, with the hooks that this calls. */
final class Deltas {
  /**
   * What comes of one.
   *
   * @param put the cells to store, which hooks may have replaced
   * @param result the cells to answer with
   */
  record Applied(Put put, Result result) {}

  private Deltas() {}

  /** Returns the answer of an observer that bypasses the operation, if one does. */
  @SuppressWarnings("deprecation") // HBase still calls the hooks.
  static @Nullable Result answerOfHooks(HostedRegion region, Mutation delta) throws IOException {
    Result given =
        region
            .observers()
            .answer(
                Result.EMPTY_RESULT,
                (observer, context, none) ->
                    delta instanceof Increment increment
                        ? observer.preIncrementAfterRowLock(context, increment)
                        : observer.preAppendAfterRowLock(context, (Append) delta));
    return given == null || Mutations.returnsResults(delta) ? given : Result.EMPTY_RESULT;
  }

  static Applied apply(HostedRegion region, TableLayout layout, Mutation delta, long now)
      throws IOException {
    List<Edit> edits = new ArrayList<>();
    try (View view = region.table.handle.access(Role.READER).view(null)) {
      new MutationTranslator(layout, edits::add).add(delta, view, now, new ArrayList<>());
    }
    Put put = new Put(delta.getRow());
    List<Cell> answer = new ArrayList<>();
    for (byte[] name : delta.getFamilyCellMap().keySet()) {
      FamilyLayout family = layout.family(name);
      List<Edit> own = edits.stream().filter(edit -> edit.family().equals(family.name())).toList();
      List<Cell> cells = own.stream().<Cell>map(edit -> toCell(edit, family, now)).toList();
      answer.addAll(cells);
      for (Cell cell :
          region.hooks().ofDeltas.isEmpty() ? cells : observed(region, delta, own, cells)) {
        put.add(cell);
      }
    }
    return new Applied(
        put, Mutations.returnsResults(delta) ? Result.create(answer) : Result.EMPTY_RESULT);
  }

  private static KeyValue toCell(Edit edit, FamilyLayout family, long now) {
    long timestamp = edit.stampedByStore() ? now : edit.timestamp();
    return TtlTags.attach(
        family,
        new KeyValue(edit.row(), family.bytes(), edit.qualifier(), timestamp, edit.value()),
        edit.ttl());
  }

  /** Shows the hooks one family's new cells, each beside the one that it replaces. */
  private static List<Cell> observed(
      HostedRegion region, Mutation delta, List<Edit> edits, List<Cell> cells) throws IOException {
    TimeRange times =
        delta instanceof Increment increment
            ? increment.getTimeRange()
            : ((Append) delta).getTimeRange();
    List<Pair<Cell, Cell>> pairs = new ArrayList<>();
    for (int i = 0; i < cells.size(); i++) {
      Get column =
          new Get(delta.getRow())
              .addColumn(Bytes.toBytes(edits.get(i).family()), edits.get(i).qualifier())
              .setTimeRange(times.getMin(), times.getMax());
      pairs.add(
          new Pair<>(region.get(column, false).stream().findFirst().orElse(null), cells.get(i)));
    }
    return region
        .hooks()
        .ofDeltas
        .pass(
            pairs,
            (observer, context, so) ->
                delta instanceof Increment
                    ? observer.postIncrementBeforeWAL(context, delta, so)
                    : observer.postAppendBeforeWAL(context, delta, so))
        .stream()
        .map(Pair::getSecond)
        .toList();
  }
}
