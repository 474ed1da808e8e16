package io.stele.hbase.maintenance;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.regionserver.FlushLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.InternalScanner;
import org.apache.hadoop.hbase.regionserver.Region;
import org.apache.hadoop.hbase.regionserver.ScanOptions;
import org.apache.hadoop.hbase.regionserver.ScanType;
import org.apache.hadoop.hbase.regionserver.ScannerContext;
import org.apache.hadoop.hbase.regionserver.Store;
import org.apache.hadoop.hbase.regionserver.StoreFile;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionRequest;

/** An observer of flushes and compactions that does what its table's {@link Script} says. */
public final class ScriptedCompactions implements RegionCoprocessor, RegionObserver {
  /** Changes a row's cells in place. */
  @FunctionalInterface
  interface RowAction {
    void apply(List<Cell> row, RegionCoprocessorEnvironment environment) throws Exception;
  }

  static final class Script {
    final List<String> calls = new CopyOnWriteArrayList<>();
    final List<Region> regions = new CopyOnWriteArrayList<>();
    volatile Consumer<ScanOptions> options = options -> {};
    volatile RowAction onFlush = (row, environment) -> {};
    volatile RowAction onCompaction = (row, environment) -> {};

    /** May remove candidates, and returns whether to bypass the selection. */
    volatile Predicate<List<? extends StoreFile>> selection = candidates -> false;
  }

  private static final Map<TableName, Script> SCRIPTS = new ConcurrentHashMap<>();

  static Script of(TableName table) {
    return SCRIPTS.computeIfAbsent(table, name -> new Script());
  }

  private static Script called(ObserverContext<RegionCoprocessorEnvironment> c, String hook) {
    Script script = of(c.getEnvironment().getRegionInfo().getTable());
    script.calls.add(hook);
    return script;
  }

  @Override
  public Optional<RegionObserver> getRegionObserver() {
    return Optional.of(this);
  }

  @Override
  public void postOpen(ObserverContext<RegionCoprocessorEnvironment> c) {
    of(c.getEnvironment().getRegionInfo().getTable()).regions.add(c.getEnvironment().getRegion());
  }

  @Override
  public void preFlush(
      ObserverContext<RegionCoprocessorEnvironment> c, FlushLifeCycleTracker tracker) {
    called(c, "preFlush");
  }

  @Override
  public void preFlushScannerOpen(
      ObserverContext<RegionCoprocessorEnvironment> c,
      Store store,
      ScanOptions options,
      FlushLifeCycleTracker tracker) {
    called(c, "preFlushScannerOpen").options.accept(options);
  }

  @Override
  public InternalScanner preFlush(
      ObserverContext<RegionCoprocessorEnvironment> c,
      Store store,
      InternalScanner scanner,
      FlushLifeCycleTracker tracker) {
    return wrap(c, scanner, called(c, "preFlush " + store.getColumnFamilyName()).onFlush);
  }

  @Override
  public void postFlush(
      ObserverContext<RegionCoprocessorEnvironment> c,
      Store store,
      StoreFile result,
      FlushLifeCycleTracker tracker) {
    called(c, "postFlush " + store.getColumnFamilyName());
  }

  @Override
  public void postFlush(
      ObserverContext<RegionCoprocessorEnvironment> c, FlushLifeCycleTracker tracker) {
    called(c, "postFlush");
  }

  @Override
  public void preCompactSelection(
      ObserverContext<RegionCoprocessorEnvironment> c,
      Store store,
      List<? extends StoreFile> candidates,
      CompactionLifeCycleTracker tracker) {
    if (called(c, "preCompactSelection " + candidates.size()).selection.test(candidates)) {
      c.bypass();
    }
  }

  @Override
  public void postCompactSelection(
      ObserverContext<RegionCoprocessorEnvironment> c,
      Store store,
      List<? extends StoreFile> selected,
      CompactionLifeCycleTracker tracker,
      CompactionRequest request) {
    called(c, "postCompactSelection " + selected.size());
  }

  @Override
  public void preCompactScannerOpen(
      ObserverContext<RegionCoprocessorEnvironment> c,
      Store store,
      ScanType type,
      ScanOptions options,
      CompactionLifeCycleTracker tracker,
      CompactionRequest request) {
    called(c, "preCompactScannerOpen").options.accept(options);
  }

  @Override
  public InternalScanner preCompact(
      ObserverContext<RegionCoprocessorEnvironment> c,
      Store store,
      InternalScanner scanner,
      ScanType type,
      CompactionLifeCycleTracker tracker,
      CompactionRequest request) {
    return wrap(c, scanner, called(c, "preCompact " + type).onCompaction);
  }

  @Override
  public void postCompact(
      ObserverContext<RegionCoprocessorEnvironment> c,
      Store store,
      StoreFile result,
      CompactionLifeCycleTracker tracker,
      CompactionRequest request) {
    called(c, "postCompact " + store.getStorefilesCount());
  }

  private static InternalScanner wrap(
      ObserverContext<RegionCoprocessorEnvironment> c, InternalScanner scanner, RowAction action) {
    return new InternalScanner() {
      @Override
      public boolean next(List<Cell> row, ScannerContext context) throws IOException {
        boolean more = scanner.next(row, context);
        try {
          if (!row.isEmpty()) {
            action.apply(row, c.getEnvironment());
          }
        } catch (Exception e) {
          throw new IOException(e);
        }
        return more;
      }

      @Override
      public void close() throws IOException {
        called(c, "close");
        scanner.close();
      }
    };
  }
}
