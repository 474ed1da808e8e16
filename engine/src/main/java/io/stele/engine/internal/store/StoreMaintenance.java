package io.stele.engine.internal.store;

import io.stele.engine.Compaction;
import io.stele.engine.Edit;
import io.stele.engine.Maintenance;
import io.stele.engine.SweepPreview;
import io.stele.engine.TableSchema;
import io.stele.engine.TableStatus;
import io.stele.engine.TabletInfo;
import io.stele.engine.TabletUsage;
import io.stele.engine.Tally;
import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.maintenance.Claim;
import io.stele.engine.internal.maintenance.CompactionRunner;
import io.stele.engine.internal.maintenance.Compactor;
import io.stele.engine.internal.maintenance.Encryptor;
import io.stele.engine.internal.maintenance.Flusher;
import io.stele.engine.internal.maintenance.HostedCompactor;
import io.stele.engine.internal.maintenance.MaintenanceSchedule;
import io.stele.engine.internal.maintenance.SplitMergeExecutor;
import io.stele.engine.internal.maintenance.WriteController;
import io.stele.engine.internal.state.LiveState;
import io.stele.engine.internal.state.Permit;
import io.stele.engine.internal.sweep.Sweeper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Passes each call of {@link Maintenance} to the class that does the work. */
record StoreMaintenance(
    OpenFlag open,
    WriteController writes,
    Flusher flusher,
    Compactor compactor,
    CompactionRunner compactions,
    Sweeper sweeper,
    SplitMergeExecutor splitter,
    Encryptor encryptor,
    TableInspector inspector,
    ColdTier coldTier,
    MaintenanceSchedule schedule,
    BackgroundWork background,
    HostedCompactor hosted,
    LiveState liveState,
    Permit permit)
    implements Maintenance {

  /** Checks a row that is to become a tablet's first, and returns a copy. */
  static byte[] splitRow(byte[] row) {
    if (row.length == 0 || row.length > Edit.MAX_ROW_BYTES) {
      throw new IllegalArgumentException(
          "A split row has 1 to " + Edit.MAX_ROW_BYTES + " bytes, but this one has " + row.length);
    }
    return row.clone();
  }

  @Override
  public void flush() throws IOException {
    open.use(flusher).flush();
  }

  @Override
  public void flush(String table) throws IOException {
    open.use(hosted).flush(table);
  }

  @Override
  public void compact(
      String table, Predicate<TabletInfo> tablets, Predicate<String> families, boolean major)
      throws IOException {
    Catalog catalog = open.use(liveState).catalog();
    if (catalog.isHosted(catalog.table(table))) {
      Claim claim = hosted.claims().require(catalog, catalog.table(table));
      hosted.compact(claim, tablets, families, major, claim.host());
    } else {
      compactor.compact(table, tablets, families, major);
    }
  }

  @Override
  public void repack() throws IOException {
    open.use(background).repacker().repackAll();
  }

  @Override
  public void runDue() throws IOException {
    open.use(hosted).runAllDue();
    background.compactAllDue();
  }

  @Override
  public void sweep(String table) throws IOException {
    open.use(sweeper).sweep(table);
  }

  @Override
  public SweepPreview previewSweep(TableSchema proposed) throws IOException {
    return open.use(inspector).previewSweep(proposed);
  }

  @Override
  public Tally garbage(String table, String family) throws IOException {
    return open.use(inspector).garbage(table, family);
  }

  @Override
  public TableStatus status(String table) throws IOException {
    return open.use(inspector).status(table);
  }

  @Override
  public Optional<Compaction.Kind> compacting(long tabletId) {
    return compactions.running(tabletId);
  }

  @Override
  public boolean split(String table, byte[] row) throws IOException {
    return splitterOf(table).split(table, splitRow(row), true);
  }

  @Override
  public Optional<byte[]> middleRow(String table, long tabletId) throws IOException {
    return open.use(splitter).middleRow(table, tabletId);
  }

  @Override
  public void merge(String table, Set<Long> tabletIds) throws IOException {
    splitterOf(table).merge(table, tabletIds);
  }

  /** Only HBase's own API knows which bounds a table's coprocessors can bear. */
  private SplitMergeExecutor splitterOf(String table) throws IOException {
    Catalog catalog = open.use(liveState).catalog();
    permit.check(catalog, catalog.table(table), false);
    return splitter;
  }

  @Override
  public List<TabletUsage> usage(String table) throws IOException {
    return open.use(inspector).usage(table);
  }

  @Override
  public void encrypt(String keyName) throws IOException {
    open.use(encryptor).encrypt(keyName);
  }

  @Override
  public Optional<String> keyName() throws IOException {
    return open.use(encryptor).keyName();
  }

  @Override
  public Path coldDirectory() throws IOException {
    return open.use(coldTier).directory();
  }

  @Override
  public int setColdDirectory(Path directory) throws IOException {
    return open.use(coldTier).moveTo(directory);
  }

  @Override
  public void checkWritable() throws IOException {
    open.use(writes).checkWritable();
  }

  @Override
  public Set<Task> automatic() {
    return Set.copyOf(schedule.automatic());
  }

  @Override
  public boolean setAutomatic(Task task, boolean on) {
    return on ? !schedule.automatic().add(task) : schedule.automatic().remove(task);
  }
}
