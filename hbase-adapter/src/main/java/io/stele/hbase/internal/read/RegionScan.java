package io.stele.hbase.internal.read;

import static java.util.Objects.requireNonNull;

import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.layout.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Supplier;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;
import org.jspecify.annotations.Nullable;

/**
 * A region server's part of a scan, which embedded and served scans share. It reads one result at a
 * time, within <em>calls</em> as HBase makes them, because applications can see those: a row is
 * split where a call's bytes run out, and a filter that gives up ends the whole scan only in a call
 * that has found nothing. Otherwise the next region starts with a fresh filter. For one thread.
 */
public final class RegionScan {
  /** The time limit of a call that has none. */
  public static final long UNTIMED = Long.MAX_VALUE;

  /** Without a filter, the clock is read once in so many cells or rows. */
  private static final int STEPS_PER_LOOK = 256;

  private final Scan scan;
  private final QuerySpec query;
  private final ScanRange range;
  private final ResultBuilder sink;
  private final Supplier<Deadline> matchDeadlines;

  // The region. The reader is null while the scan has no view.
  private @Nullable RowReader reader;
  private @Nullable Filter filter;
  private boolean regionDone;
  private boolean filterDone;

  /** Whether the filter has seen part of a row, and so cannot start that row again. */
  private boolean filterInRow;

  /** The last row that was passed, or returned at least in part. */
  private byte @Nullable [] lastRow;

  /** The last cell returned, if its row may have more. */
  private @Nullable Cell lastPartial;

  /** Whether that row is being read again from its start, on a new view. */
  private boolean rereading;

  /** The row of the last result, if that may have more. It is not counted as whole yet. */
  private byte @Nullable [] unfinished;

  /** A result that was read ahead. */
  private @Nullable Result held;

  private long rowsLeft;
  private boolean limited;
  private long scanned;
  private long filtered;

  // The call.
  private int resultsWanted;
  private int resultsInCall;
  private boolean partials;
  private long deadline = UNTIMED;
  private int steps;
  private boolean overdue;
  private boolean full;
  private boolean endedOnResult;

  /** Takes a scan that nobody will change. */
  public RegionScan(Scan scan, long bytesPerCall, Supplier<Deadline> matchDeadlines) {
    this.scan = scan;
    this.matchDeadlines = matchDeadlines;
    query = QuerySpec.of(scan);
    range = ScanRange.of(scan);
    sink =
        new ResultBuilder(
            scan.getBatch() > 0 ? scan.getBatch() : Integer.MAX_VALUE,
            bytesPerCall,
            this::isOverdue);
  }

  /** Opens a region in a view, at the place where the scan stands. */
  public void open(TableView view, TabletInfo tablet) throws IOException {
    if (filter == null && scan.hasFilter()) {
      filter = FilterCopier.forRegion(scan, matchDeadlines);
    }
    ScanRange left =
        lastRow == null ? range : range.resume(lastRow, lastPartial != null, query.reversed());
    reader = new RowReader(view, query, left.within(tablet), filter);
  }

  /** Lets go of the view. The filter keeps its state if it can, so that a page stays a page. */
  void release() {
    reader = null;
    if (filterInRow) {
      filter = null;
    }
    rereading = true;
    sink.drop();
  }

  /** Gets ready to open the next region. */
  void leaveRegion() {
    reader = null;
    filter = null;
    regionDone = false;
    filterDone = false;
  }

  /** Ends the scan after so many more whole rows. Zero or less means all. */
  public void limit(int rows) {
    rowsLeft = rows;
  }

  /**
   * Starts a call.
   *
   * @param partials whether a row that the call's end cuts comes in parts, or waits to be completed
   */
  public void beginCall(int results, boolean partials, long millis) {
    this.resultsWanted = results;
    this.resultsInCall = 0;
    this.partials = partials;
    restartLimits(millis);
  }

  /** Lets a call that {@linkplain #holdsCells holds cells} go on, for one more result. */
  public void extendCall(long millis) {
    resultsWanted = resultsInCall + 1;
    restartLimits(millis);
  }

  private void restartLimits(long millis) {
    deadline = millis == UNTIMED ? UNTIMED : EnvironmentEdgeManager.currentTime() + millis;
    overdue = false;
    full = false;
    sink.restart();
  }

  /** Returns the call's next result, or null at its end. */
  public @Nullable Result next() throws IOException {
    if (held == null) {
      held = read();
    }
    Result result = held;
    if (result == null || !result.mayHaveMoreCellsInRow()) {
      held = null;
      return result;
    }
    // HBase takes back "may have more" if the same call finds that nothing follows.
    boolean inCall = !isCallOver();
    held = read();
    return held == null && inCall && regionDone && !limited
        ? Result.create(result.rawCells())
        : result;
  }

  private boolean isCallOver() {
    return full || regionDone || limited || resultsInCall >= resultsWanted;
  }

  private @Nullable Result read() throws IOException {
    Result result = null;
    while (result == null && !isCallOver()) {
      result = step(requireNonNull(reader));
      full = sink.hasMaxBytes() || isOverdue();
      endedOnResult = result != null;
    }
    return result;
  }

  /** Reads up to a row's end or a limit. Returns a result if that makes one. */
  private @Nullable Result step(RowReader reader) throws IOException {
    filterInRow = true;
    RowReader.Stop stop = reader.read(sink);
    regionDone =
        stop == RowReader.Stop.END || stop == RowReader.Stop.REFUSED_REST || reader.isAtEnd();
    filterDone = regionDone && reader.isFilterDone();
    filterInRow = stop == RowReader.Stop.MID_ROW;
    scanned += stop == RowReader.Stop.ROW || stop == RowReader.Stop.SKIPPED ? 1 : 0;
    filtered += stop == RowReader.Stop.SKIPPED || stop == RowReader.Stop.REFUSED_REST ? 1 : 0;
    return switch (stop) {
      case ROW -> result(reader.row(), false);
      case MID_ROW -> partials || sink.hasMaxCells() ? result(reader.row(), true) : null;
      case SKIPPED -> {
        lastRow = reader.row();
        lastPartial = null;
        yield null;
      }
      case REFUSED_REST, END -> null;
    };
  }

  /**
   * Turns the sink's cells into a result, unless all were returned before or lie past the limit.
   */
  private @Nullable Result result(byte[] row, boolean partial) {
    Cell returned = lastPartial;
    if (rereading && returned != null && Arrays.equals(row, lastRow)) {
      sink.cells().removeIf(cell -> CellComparator.getInstance().compare(cell, returned) <= 0);
    }
    Cell[] cells = sink.take();
    if (cells.length == 0) {
      return null;
    }
    if (unfinished != null && !Arrays.equals(unfinished, row) && --rowsLeft == 0) {
      limited = true;
      return null;
    }
    rereading = false;
    lastRow = row;
    lastPartial = partial ? cells[cells.length - 1] : null;
    unfinished = partial ? row : null;
    limited = !partial && --rowsLeft == 0;
    resultsInCall++;
    return Result.create(cells, null, false, partial);
  }

  private boolean isOverdue() {
    if (deadline != UNTIMED && !overdue && ++steps >= (filter == null ? STEPS_PER_LOOK : 1)) {
      steps = 0;
      overdue = EnvironmentEdgeManager.currentTime() > deadline;
    }
    return overdue;
  }

  public boolean isRegionDone() {
    return regionDone;
  }

  /** Returns whether the limit or the filter has ended the scan, in later regions too. */
  public boolean isScanDone() {
    return held == null && (limited || (filterDone && resultsInCall == 0));
  }

  /** Returns whether the call ended inside a row whose cells wait to be completed. */
  public boolean holdsCells() {
    return sink.size() > 0;
  }

  /** Returns the row that a call has got to, if it ended for time or with cells held back. */
  public byte @Nullable [] heartbeat() {
    // After a heartbeat the client holds back a partial row, so the last answer must not be one.
    return reader != null && !regionDone && !limited && (overdue || holdsCells())
        ? reader.row()
        : null;
  }

  /** Returns whether the call's last result already tells how far it has got. */
  boolean endedOnResult() {
    return endedOnResult;
  }

  /** Returns how many rows were looked at so far. */
  public long scanned() {
    return scanned;
  }

  /** Returns how many of them showed nothing. */
  public long filtered() {
    return filtered;
  }

  /** Returns how long a call of an embedded scan may take. Only a cursor makes its end visible. */
  public static long millisPerCall(Scan scan, Duration lease, int rpcMillis) {
    return scan.isNeedCursorResult() ? Math.min(lease.toMillis(), rpcMillis) / 2 : UNTIMED;
  }
}
