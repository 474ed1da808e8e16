package io.stele.hbase.internal.read;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.stele.engine.RowCursor;
import io.stele.hbase.internal.layout.FamilyLayout;
import io.stele.hbase.internal.layout.TableLayout;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeyValueUtil;
import org.apache.hadoop.hbase.filter.Filter;
import org.jspecify.annotations.Nullable;

/** Reads a range row by row, and runs the filter's row-level hooks. */
public final class RowReader {
  /** Why {@link #read} returned. */
  public enum Stop {
    /** The sink holds a row, or the last part of one. */
    ROW,
    /** The sink is full, and the row has more cells. */
    MID_ROW,
    /** A row had nothing to show. The sink is empty. */
    SKIPPED,
    /** The filter refused a row's key, and wants no more rows. The sink is empty. */
    REFUSED_REST,
    /** There are no more rows, or the filter wants none. The sink is empty. */
    END
  }

  private static final FamilyReader[] NONE = {};

  private final @Nullable Filter filter;
  private final boolean reversed;
  private final FamilyReader[] essentialFamilies;
  private final RowCursor<FamilyReader> essential;

  /** The families that are read only once the filter has accepted the row. */
  private final FamilyReader[] onDemand;

  private final RowCursor<FamilyReader> onDemandRows;

  private byte[] row = HConstants.EMPTY_BYTE_ARRAY;
  private @Nullable Cell judged;
  private boolean inRow;
  private boolean accepted;

  /** The filter must be a fresh one, which this reader uses up. */
  public RowReader(TableView source, QuerySpec query, ScanRange rows, @Nullable Filter filter)
      throws IOException {
    this.filter = filter;
    this.reversed = query.reversed();
    TableLayout layout = source.layout();
    FamilyLayout[] families = query.families(layout);
    boolean lazy = requireNonNullElse(query.familiesOnDemand(), layout.familiesOnDemand());
    FamilyReader[] first = new FamilyReader[families.length];
    FamilyReader[] later = NONE;
    int count = 0;
    for (FamilyLayout family : families) {
      FamilyReader reader = new FamilyReader(source, family, query, rows, filter);
      if (filter == null || !lazy || filter.isFamilyEssential(family.bytes().clone())) {
        first[count++] = reader;
      } else {
        later = Arrays.copyOf(later, later.length + 1);
        later[later.length - 1] = reader;
      }
    }
    if (later.length > 0 && query.reversed()) {
      throw new DoNotRetryIOException(
          "Reverse scan with loading CFs on demand is not supported;"
              + " call setLoadColumnFamiliesOnDemand(false)");
    }
    Comparator<byte[]> order = source.order(reversed);
    essentialFamilies = later.length == 0 ? first : Arrays.copyOf(first, count);
    this.essential = new RowCursor<>(essentialFamilies, order);
    this.onDemand = later;
    this.onDemandRows = new RowCursor<>(later, order);
  }

  /** Returns the row that {@link #read} last worked on. */
  public byte[] row() {
    return row;
  }

  /** Returns the first cell of that row, or null if no filter has seen one. */
  public @Nullable Cell judged() {
    return judged;
  }

  /** Returns whether it is known, between rows, that there is no further one. */
  public boolean isAtEnd() throws IOException {
    return !inRow && (essential.nearest() == null || isFilterDone());
  }

  /** Returns whether the filter wants no more rows. */
  public boolean isFilterDone() throws IOException {
    return filter != null && filter.filterAllRemaining();
  }

  /** Moves on to a row, unless it is there or beyond already. Returns whether any is left. */
  public boolean seekRow(byte[] target) throws IOException {
    for (FamilyReader family : essentialFamilies) {
      family.seekRow(target);
    }
    if (inRow && !Arrays.equals(essential.row(), row)) {
      endRow(Stop.SKIPPED);
    }
    return essential.nearest() != null;
  }

  /** Reads the next row, or goes on with the current one. */
  public Stop read(ResultBuilder sink) throws IOException {
    // A filter that judges whole rows has to see them whole. HBase asks this first, and Phoenix's
    // paging filter decides here whether to stop.
    boolean wholeRows = filter != null && filter.hasFilterRow();
    if (!inRow) {
      FamilyReader first = essential.nearest();
      if (first == null || isFilterDone()) {
        return Stop.END;
      }
      row = requireNonNull(first.row());
      if (filter != null && filter.filterRowKey(firstCell(first))) {
        return isFilterDone() ? endRow(Stop.REFUSED_REST) : skipRow();
      }
      inRow = true;
      accepted = false;
    } else if (filter != null && !accepted && sink.size() == 0) {
      // HBase asks again for each part of a row, and a filter list may have changed its mind.
      FamilyReader first = essential.nearest();
      if (first != null && !isFilterDone() && filter.filterRowKey(firstCell(first))) {
        return skipRow();
      }
    }
    if (!accepted) {
      if (!essential.visit(row, family -> family.read(sink, !wholeRows))) {
        return Stop.MID_ROW;
      }
      if (!accepts(sink, wholeRows)) {
        sink.drop();
        return endRow(Stop.SKIPPED);
      }
      accepted = true;
      for (FamilyReader family : onDemand) {
        family.seekRow(row);
      }
    }
    if (onDemand.length > 0) {
      boolean complete = onDemandRows.visit(row, family -> family.read(sink, !wholeRows));
      sink.cells().sort(CellComparator.getInstance());
      if (!complete) {
        return Stop.MID_ROW;
      }
    }
    if (sink.size() == 0) {
      // What the filter took out must not fill a call: a client takes an empty one for the end.
      sink.drop();
      return endRow(Stop.SKIPPED);
    }
    return endRow(Stop.ROW);
  }

  private Cell firstCell(FamilyReader family) throws IOException {
    Cell cell = family.peek();
    judged = cell;
    // PrefixFilter reads past the end of a short row, so the family must follow it here too.
    return cell != null
        ? cell
        : KeyValueUtil.createFirstOnRow(row, family.name(), HConstants.EMPTY_BYTE_ARRAY);
  }

  private boolean accepts(ResultBuilder sink, boolean wholeRows) throws IOException {
    boolean found = sink.size() > 0;
    if (filter == null) {
      return found;
    }
    if (wholeRows) {
      filter.filterRowCells(sink.cells());
    }
    // A row that filterRowCells has emptied may still get cells from the other families.
    return (sink.size() == 0 || !filter.filterRow()) && found;
  }

  /**
   * Passes a row whose key the filter refused. Going forward, HBase still shows the filter its
   * cells, and that is when range filters give their hints.
   */
  private Stop skipRow() throws IOException {
    essential.visit(
        row,
        family -> {
          if (!reversed) {
            return family.read(null, false);
          }
          family.nextRow();
          return true;
        });
    return endRow(Stop.SKIPPED);
  }

  private Stop endRow(Stop stop) throws IOException {
    inRow = false;
    if (filter != null) {
      filter.reset();
    }
    return stop;
  }
}
