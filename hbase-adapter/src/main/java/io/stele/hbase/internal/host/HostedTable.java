package io.stele.hbase.internal.host;

import io.stele.engine.ClosedException;
import io.stele.engine.SchemaException;
import io.stele.engine.Store;
import io.stele.engine.TableClaim;
import io.stele.engine.TableInfo;
import io.stele.engine.TabletInfo;
import io.stele.engine.support.CallMemory.Work;
import io.stele.hbase.internal.layout.Daemons;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.internal.layout.TabletSearch;
import io.stele.hbase.internal.schema.Descriptors;
import io.stele.hbase.region.HostShare;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.NotServingRegionException;
import org.apache.hadoop.hbase.RegionTooBusyException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The open regions of one table. Any process may alter, split or disable the table, so each call
 * compares them with the catalog. Those that differ close before their successors open: two
 * instances of a coprocessor never work on one row at once. For the same reason they open only
 * under the table's {@link TableClaim}, which keeps other processes out.
 */
final class HostedTable {
  private static final Logger LOG = LoggerFactory.getLogger(HostedTable.class);

  /** The regions of one state of the table and the site's lists, in the order of the tablets. */
  record Opened(
      TableInfo info, Map<String, String> site, Definition definition, List<HostedRegion> regions) {
    HostedRegion regionOf(byte[] row) {
      return regions.get(TabletSearch.indexOf(info.tablets(), row));
    }
  }

  /** All that a region is reopened for, besides its bounds. */
  record Definition(long tableId, TableDescriptor descriptor, List<CoprocessorSpec> coprocessors) {}

  /** How deep a thread is in this table's operations and hooks. */
  private static final class Depth {
    int count;
  }

  final StoreHost host;

  /** With all rights. */
  final TableHandle handle;

  final RowLocks rowLocks;
  final Duration scannerLease;
  final WriteClock clock = new WriteClock();

  @SuppressWarnings("ThreadLocalUsage") // A thread may be in several tables at once.
  private final ThreadLocal<Depth> depth = ThreadLocal.withInitial(Depth::new);

  private final Duration closeWait;

  /** Held while regions open and close. */
  private final ReentrantLock reopening = new ReentrantLock();

  /** Runs the flushes and compactions that coprocessors ask for. */
  final Executor requests = Daemons.pool("stele-region-request", 1);

  private final AtomicBoolean refreshing = new AtomicBoolean();

  private volatile @Nullable Opened opened;

  /** The last claim. Once it is closed, its handle refuses the writes that come too late. */
  private volatile @Nullable TableClaim claim;

  private volatile boolean claimed;

  HostedTable(StoreHost host, TableName name) {
    this.host = host;
    handle = host.handle(name, this::lastStore);
    rowLocks = new RowLocks(host.time("hbase.rowlock.wait.duration", 30_000));
    scannerLease =
        host.time(
            HConstants.HBASE_CLIENT_SCANNER_TIMEOUT_PERIOD,
            HConstants.DEFAULT_HBASE_CLIENT_SCANNER_TIMEOUT_PERIOD);
    closeWait = host.time("hbase.regionserver.close.wait.time.ms", 60_000);
  }

  private Store lastStore() {
    TableClaim last = claim;
    return last == null ? host.store() : last.store();
  }

  /** Opens the regions, and returns the only handle that may write and load the table. */
  Store store() throws IOException {
    current();
    return lastStore();
  }

  /** Returns the claim of a table whose regions are open, or opening. */
  TableClaim claim() throws ClosedException {
    TableClaim last = claim;
    if (last == null || !claimed) {
      throw closingException();
    }
    return last;
  }

  /**
   * Runs hooks of a flush or a compaction in the region of a tablet, which cannot close meanwhile.
   */
  <T> T maintain(TabletInfo tablet, RegionWork<T> work) throws IOException {
    HostedRegion region = current().regionOf(tablet.from());
    if (region.tablet().id() != tablet.id() || !region.gate.enter()) {
      throw closingException();
    }
    try {
      return inside(() -> work.run(region));
    } finally {
      region.gate.exit();
    }
  }

  @FunctionalInterface
  interface RegionWork<T> {
    T run(HostedRegion region) throws IOException;
  }

  ClosedException closingException() {
    return new ClosedException("A region of table " + handle.name() + " is closing or closed");
  }

  /** Makes another process's change show soon, even if no call comes. */
  void refreshSoon() {
    if (opened != null && refreshing.compareAndSet(false, true)) {
      Daemons.POOL.execute(
          () -> {
            try {
              refresh();
            } catch (IOException e) {
              LOG.warn("Cannot reopen the regions of {}", handle.name(), e);
            } finally {
              refreshing.set(false);
            }
          });
    }
  }

  /** Begins an operation in a region, whose gate the caller must exit. */
  HostedRegion enter(Function<Opened, HostedRegion> where) throws IOException {
    HostedRegion region = where.apply(current());
    while (!region.gate.enter()) {
      if (isInside()) {
        throw region.closedException();
      }
      region = where.apply(reopen());
    }
    return region;
  }

  /** Returns whether a region is still one of the table's. */
  boolean serves(HostedRegion region) throws IOException {
    try {
      return current().regionOf(region.tablet().from()).equals(region);
    } catch (SchemaException gone) {
      return false;
    }
  }

  /** Returns the regions, which may begin to close at any time. Throws if the table has none. */
  private Opened current() throws IOException {
    Opened seen = opened;
    // A reopening would wait for this very thread. The old regions serve it until it is out.
    if (seen != null && (isCurrent(seen) || isInside())) {
      return seen;
    }
    if (isInside()) {
      throw new NotServingRegionException(
          "Table "
              + handle.name()
              + " is opening. Its coprocessor can use env.getRegion() already.");
    }
    return reopen();
  }

  @SuppressWarnings("ReferenceEquality") // The engine keeps one object until something changes.
  private boolean isCurrent(Opened seen) throws IOException {
    return seen.info == host.store().schema().table(seen.info.schema().name()).orElse(null)
        && seen.site.equals(host.store().hosting().siteLists());
  }

  void refresh() throws IOException {
    try {
      current();
    } catch (SchemaException gone) {
      // It was disabled or dropped, and its regions have closed, or another process hosts it.
    }
  }

  List<HostedRegion> openRegions() {
    Opened seen = opened;
    return seen == null ? List.of() : seen.regions;
  }

  private Opened reopen() throws IOException {
    if (!lock()) {
      throw new RegionTooBusyException(
          "A coprocessor of table " + handle.name() + " hangs while its region opens");
    }
    try {
      Map<String, String> site;
      TableInfo info;
      try {
        info = handle.layout().info();
        site = host.store().hosting().siteLists();
      } catch (IOException e) {
        closeAll();
        throw e;
      }
      TableDescriptor descriptor = Descriptors.toDescriptor(info.schema());
      Definition definition =
          new Definition(info.id(), descriptor, CoprocessorSpec.ofTable(descriptor, site));
      if (claimed && (claim().tableId() != info.id() || definition.coprocessors.isEmpty())) {
        closeAll();
      }
      if (!claimed && !definition.coprocessors.isEmpty()) {
        host.checkOpen();
        closeAll();
        claim = host.store().hosting().claim(info, new RegionMaintenance(this));
        claimed = true;
      }
      Opened next = new Opened(info, site, definition, reopen(info, site, definition));
      opened = next;
      return next;
    } finally {
      reopening.unlock();
    }
  }

  private List<HostedRegion> reopen(TableInfo info, Map<String, String> site, Definition definition)
      throws IOException {
    Map<Long, HostedRegion> kept = new HashMap<>();
    Opened before = opened;
    if (before != null) {
      Set<Long> tabletIds = info.tablets().stream().map(TabletInfo::id).collect(Collectors.toSet());
      if (before.definition.equals(definition)) {
        before.regions.forEach(region -> kept.put(region.tablet().id(), region));
      }
      kept.keySet().retainAll(tabletIds);
      close(
          before.regions.stream()
              .filter(region -> !kept.containsKey(region.tablet().id()))
              .toList());
    }
    if (claimed) {
      claim().runs(info.schema(), site);
    }
    List<HostedRegion> regions = new ArrayList<>();
    try {
      for (TabletInfo tablet : info.tablets()) {
        HostedRegion region = kept.remove(tablet.id());
        regions.add(region != null ? region : open(tablet, definition));
      }
      return List.copyOf(regions);
    } catch (IOException | RuntimeException | Error e) {
      // The next call starts over.
      regions.addAll(kept.values());
      close(regions);
      closeAll();
      throw e;
    }
  }

  private HostedRegion open(TabletInfo tablet, Definition definition) throws IOException {
    host.checkOpen();
    HostedRegion region = new HostedRegion(this, tablet, definition.descriptor);
    Work<HostedRegion> opening =
        () -> {
          region.open(definition.coprocessors);
          return region;
        };
    return host.threads.start(
        "region " + region, closeWait, () -> inside(opening), late -> close(List.of(late)));
  }

  /**
   * Closes the regions and gives up the claim, unless an opening hangs. A later call reopens them.
   */
  void close() throws IOException {
    try {
      if (claimed && opened != null) {
        claim().drain();
      }
    } catch (IOException e) {
      LOG.warn("The last flush of {} went without its hooks", handle.name(), e);
    }
    if (lock()) {
      try {
        closeAll();
      } finally {
        reopening.unlock();
      }
    }
  }

  private void closeAll() throws IOException {
    close(openRegions());
    opened = null;
    if (claimed) {
      TableClaim ended = claim();
      claimed = false;
      ended.close();
    }
  }

  /** The hooks run on other threads, so that one which hangs can be left behind. */
  private void close(List<HostedRegion> regions) {
    List<HostedRegion> open = regions.stream().filter(region -> region.gate.beginClose()).toList();
    CompletableFuture<?>[] closes =
        open.stream()
            .map(region -> CompletableFuture.runAsync(() -> close(region), Daemons.POOL))
            .toArray(CompletableFuture<?>[]::new);
    try {
      CompletableFuture.allOf(closes).orTimeout(closeWait.toMillis(), TimeUnit.MILLISECONDS).join();
    } catch (RuntimeException e) {
      LOG.warn("Regions of {} did not close in time. Their calls now fail.", handle.name(), e);
    }
    open.forEach(region -> region.gate.shut());
  }

  private void close(HostedRegion region) {
    try {
      inside(
          () -> {
            region.close();
            return region;
          });
    } catch (IOException e) {
      LOG.warn("A coprocessor failed while {} closed", region, e);
    }
  }

  private boolean lock() throws InterruptedIOException {
    try {
      return reopening.tryLock()
          || reopening.tryLock(2 * closeWait.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while table " + handle.name() + " reopened");
    }
  }

  /** Runs hooks that belong to no client's call. */
  <T> T inside(Work<T> work) throws IOException {
    entered();
    try {
      return HostShare.inside(host.store().directory(), work);
    } finally {
      left();
    }
  }

  boolean isInside() {
    return depth.get().count > 0;
  }

  void entered() {
    depth.get().count++;
  }

  void left() {
    depth.get().count--;
  }
}
