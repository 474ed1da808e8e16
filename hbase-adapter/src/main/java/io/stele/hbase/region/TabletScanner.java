package io.stele.hbase.region;

import io.stele.engine.TabletInfo;
import io.stele.engine.access.Role;
import io.stele.engine.access.TableAccess;
import io.stele.hbase.internal.layout.Deadline;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.internal.read.RegionScan;
import io.stele.hbase.internal.read.TableView;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.jspecify.annotations.Nullable;

/** A remote client's scan of a tablet without coprocessors. */
final class TabletScanner implements ServedScanner {
  private final TableHandle target;
  private final @Nullable TableAccess access;
  private final TableView view;
  private final RegionScan scan;

  /** A timer may read it while a pattern is being matched. */
  private volatile Deadline deadline;

  TabletScanner(
      TableHandle target, Scan given, TabletInfo tablet, long bytesPerCall, Duration lease)
      throws IOException {
    this.target = target;
    access = target.isMeta() ? null : target.access(Role.READER);
    deadline = target.deadline();
    scan = new RegionScan(given, bytesPerCall, () -> deadline);
    view = TableView.open(target, lease);
    try {
      scan.open(view, tablet);
    } catch (IOException | RuntimeException e) {
      view.close();
      throw e;
    }
  }

  @Override
  public void limitTo(Duration timeLeft) {
    deadline = new Deadline(System.nanoTime(), Deadline.nanos(timeLeft), deadline.closing());
  }

  @Override
  public ScanAnswer next(int results, int rows, boolean partials, long millis) throws IOException {
    long scanned = scan.scanned();
    long filtered = scan.filtered();
    List<Result> found = new ArrayList<>();
    scan.limit(rows);
    scan.beginCall(results, partials, millis);
    for (Result result = scan.next(); result != null || scan.holdsCells(); result = scan.next()) {
      if (result != null) {
        found.add(result);
      } else {
        scan.extendCall(millis);
      }
    }
    return new ScanAnswer(
        found,
        scan.isRegionDone(),
        scan.isScanDone(),
        scan.heartbeat(),
        scan.scanned() - scanned,
        scan.filtered() - filtered);
  }

  @Override
  public boolean renew() throws IOException {
    return (access == null || access.showsAs(target.access(Role.READER))) && view.renew();
  }

  @Override
  public void close() {
    view.close();
  }
}
