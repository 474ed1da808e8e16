package io.stele.hbase.internal.host;

import io.stele.engine.Compaction;
import io.stele.engine.TableHost;
import io.stele.engine.TabletInfo;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.regionserver.FlushLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.InternalScanner;
import org.apache.hadoop.hbase.regionserver.ScanType;
import org.apache.hadoop.hbase.regionserver.Store;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionLifeCycleTracker;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Runs a table's flush and compaction hooks for the engine, which calls on a thread that it
 * watches.
 *
 * @param priority that of the compactions, as their requests show it
 */
record RegionMaintenance(
    HostedTable table,
    FlushLifeCycleTracker flushTracker,
    CompactionLifeCycleTracker compactionTracker,
    int priority,
    Runnable onSelected)
    implements TableHost {
  RegionMaintenance(HostedTable table) {
    this(
        table,
        FlushLifeCycleTracker.DUMMY,
        CompactionLifeCycleTracker.DUMMY,
        Store.PRIORITY_USER,
        () -> {});
  }

  @Override
  public void outdated() {
    table.refreshSoon();
  }

  @Override
  public boolean observesFlushes() {
    return table.openRegions().stream().anyMatch(HostedRegion::observesFlushes);
  }

  @Override
  public void beforeFlush(TabletInfo tablet) throws IOException {
    run(tablet, region -> (observer, context) -> observer.preFlush(context, flushTracker));
  }

  @Override
  public void afterFlush(TabletInfo tablet) throws IOException {
    run(tablet, region -> (observer, context) -> observer.postFlush(context, flushTracker));
  }

  @Override
  public Optional<List<Run>> select(Job job) throws IOException {
    return table.maintain(
        job.tablet(),
        region -> {
          Store store = storeOf(region, job);
          String family = job.family().name();
          List<RunFile> candidates =
              new ArrayList<>(RunFile.oldestFirst(region, family, job.all()));
          boolean own =
              region
                  .observers()
                  .bypasses(
                      (observer, context) ->
                          observer.preCompactSelection(
                              context, store, candidates, compactionTracker));
          List<Run> runs =
              own
                  ? job.all().stream()
                      .filter(run -> candidates.contains(new RunFile(region, family, run)))
                      .toList()
                  : job.inputs();
          if (!runs.isEmpty()) {
            RunRequest request =
                request(
                    region,
                    own
                        ? new Job(
                            job.tablet(), job.family(), Compaction.Kind.MINOR, job.all(), runs)
                        : job);
            region
                .observers()
                .run(
                    (observer, context) ->
                        observer.postCompactSelection(
                            context, store, request.getFiles(), compactionTracker, request));
            onSelected.run();
          }
          return own ? Optional.of(runs) : Optional.empty();
        });
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public void rewrite(Job job, Cells cells) throws IOException {
    boolean wrapped =
        table.maintain(
            job.tablet(),
            region -> {
              Store store = storeOf(region, job);
              RewriteScanner source = new RewriteScanner(region, store, cells);
              InternalScanner scanner = open(region, store, job, cells, source);
              if (scanner == source && !source.wasRead()) {
                return false;
              }
              source.storeAllOf(scanner);
              return true;
            });
    if (!wrapped) {
      cells.copyAll();
    }
  }

  /** Lets the observers say what the job keeps, and wrap its scanner. */
  private InternalScanner open(
      HostedRegion region, Store store, Job job, Cells cells, InternalScanner source)
      throws IOException {
    boolean flush = job.kind() == Compaction.Kind.FLUSH;
    RunRequest request = request(region, job);
    ScanType type =
        request.isMajor() ? ScanType.COMPACT_DROP_DELETES : ScanType.COMPACT_RETAIN_DELETES;
    RetentionOptions options = new RetentionOptions(store.getColumnFamilyDescriptor(), new Scan());
    region
        .observers()
        .run(
            (observer, context) -> {
              if (flush) {
                observer.preFlushScannerOpen(context, store, options, flushTracker);
              } else {
                observer.preCompactScannerOpen(
                    context, store, type, options, compactionTracker, request);
              }
            });
    cells.keepAs(options.applyTo(job.family()), options.getTimeToPurgeDeletes());
    return region
        .observers()
        .pass(
            source,
            (observer, context, scanner) ->
                Objects.requireNonNull(
                    flush
                        ? observer.preFlush(context, store, scanner, flushTracker)
                        : observer.preCompact(
                            context, store, scanner, type, compactionTracker, request),
                    "A flush or compaction hook must return a scanner"));
  }

  @Override
  public void installed(Job job, Run result) throws IOException {

    run(
        job.tablet(),
        region ->
            (observer, context) -> {
              Store store = storeOf(region, job);
              RunFile file = new RunFile(region, job.family().name(), result);
              if (job.kind() == Compaction.Kind.FLUSH) {
                observer.postFlush(context, store, file, flushTracker);
              } else {
                observer.postCompact(context, store, file, compactionTracker, request(region, job));
              }
            });
  }

  private void run(
      TabletInfo tablet,
      Function<HostedRegion, ObserverChain.Hook<RegionObserver, RegionCoprocessorEnvironment>> hook)
      throws IOException {
    table.maintain(
        tablet,
        region -> {
          region.observers().run(hook.apply(region));
          return region;
        });
  }

  private RunRequest request(HostedRegion region, Job job) {
    return new RunRequest(region, job, priority, System.currentTimeMillis());
  }

  private Store storeOf(HostedRegion region, Job job) throws IOException {
    Store store = region.getStore(Bytes.toBytes(job.family().name()));
    if (store == null) {
      throw table.closingException();
    }
    return store;
  }
}
