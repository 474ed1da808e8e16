package io.stele.hbase.internal.read;

import io.stele.engine.Read;
import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.layout.TabletSearch;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hbase.client.Scan;
import org.jspecify.annotations.Nullable;

/**
 * The rows {@code from <= row < to}, or the one row {@code from}.
 *
 * @param to null for the table's end, and in a single row
 */
public record ScanRange(byte[] from, byte @Nullable [] to, boolean single) {
  static ScanRange of(byte[] row) {
    return new ScanRange(row, null, true);
  }

  public static ScanRange of(Scan scan) {
    byte[] start = scan.getStartRow().clone();
    byte[] stop = scan.getStopRow().clone();
    if (start.length > 0 && scan.isGetScan()) {
      return of(start);
    }
    return scan.isReversed()
        ? between(stop, scan.includeStopRow(), start, scan.includeStartRow())
        : between(start, scan.includeStartRow(), stop, scan.includeStopRow());
  }

  /** An empty key stands for the table's end on its side. */
  private static ScanRange between(byte[] low, boolean withLow, byte[] high, boolean withHigh) {
    return new ScanRange(
        withLow || low.length == 0 ? low : Read.after(low),
        high.length == 0 ? null : withHigh ? Read.after(high) : high,
        false);
  }

  /** Returns what is left of a scan that has got to a row. */
  public ScanRange resume(byte[] row, boolean withRow, boolean reversed) {
    if (single) {
      return withRow ? this : new ScanRange(row, row, false);
    }
    return reversed
        ? new ScanRange(from, withRow ? Read.after(row) : row, false)
        : new ScanRange(withRow ? row : Read.after(row), to, false);
  }

  /** Returns the position of the tablet in which a scan of these rows starts. */
  public int firstTablet(List<TabletInfo> tablets, boolean reversed) {
    if (single || !reversed) {
      return TabletSearch.indexOf(tablets, from);
    }
    if (to == null) {
      return tablets.size() - 1;
    }
    int tablet = TabletSearch.indexOf(tablets, to);
    return Arrays.equals(tablets.get(tablet).from(), to) ? tablet - 1 : tablet;
  }

  public boolean startsBefore(TabletInfo tablet) {
    return !single && Arrays.compareUnsigned(from, tablet.from()) < 0;
  }

  public boolean endsAfter(TabletInfo tablet) {
    byte[] end = tablet.to();
    return !single && end != null && (to == null || Arrays.compareUnsigned(to, end) > 0);
  }

  ScanRange within(TabletInfo tablet) {
    return new ScanRange(
        startsBefore(tablet) ? tablet.from() : from, endsAfter(tablet) ? tablet.to() : to, single);
  }

  /** The same for a range that need not meet the tablet at all. */
  public ScanRange clippedTo(TabletInfo tablet) {
    boolean outside =
        single
            && (Arrays.compareUnsigned(from, tablet.from()) < 0
                || (tablet.to() != null && Arrays.compareUnsigned(from, tablet.to()) >= 0));
    return outside ? new ScanRange(from, from, false) : within(tablet);
  }

  Read read() {
    return single ? new Read().row(from) : new Read().rows(from, to);
  }
}
