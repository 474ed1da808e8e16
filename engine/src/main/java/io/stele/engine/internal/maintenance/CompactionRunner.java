package io.stele.engine.internal.maintenance;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.stele.engine.ClosedException;
import io.stele.engine.Compaction;
import io.stele.engine.Maintenance;
import io.stele.engine.StoreException;
import io.stele.engine.TabletInfo;
import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.catalog.StoredFamily;
import io.stele.engine.internal.catalog.StoredTable;
import io.stele.engine.internal.catalog.Tablet;
import io.stele.engine.internal.hook.Hooks;
import io.stele.engine.internal.process.ProcessLock;
import io.stele.engine.internal.state.LiveState;
import io.stele.engine.internal.state.StoreView;
import io.stele.engine.internal.state.WriteBarrier;
import java.io.IOException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs batches of jobs under the compaction lock, which one process has at a time, and keeps their
 * failures. {@link Compactor} and {@link Collector} choose the jobs. {@link HostedCompactor} runs
 * its own without the lock.
 */
public final class CompactionRunner {
  private static final Logger LOG = LoggerFactory.getLogger(CompactionRunner.class);

  /** A batch takes no further job once it has read so many files' worth. */
  private static final int FILES_IN_BATCH = 2;

  /** Picks jobs, the most urgent first. */
  @FunctionalInterface
  interface Choice {
    List<CompactionJob> jobs(Catalog catalog);
  }

  private final MaintenanceLock pace;
  private final LiveState liveState;
  private final WriteBarrier barrier;
  private final PendingFiles.Factory pendingFiles;
  private final Hooks hooks;
  private final MaintenanceSchedule schedule;
  private final SplitMergeExecutor splitter;
  private final ProcessLock lock;
  private final RetryBackoff<CompactionJob.Place> failures = new RetryBackoff<>();
  private final Claims claims;

  /** By tablet. Hosted tables' jobs run beside those under the lock. */
  private final Map<Long, CompactionJob> running;

  public CompactionRunner(
      MaintenanceLock pace,
      LiveState liveState,
      WriteBarrier barrier,
      PendingFiles.Factory pendingFiles,
      Hooks hooks,
      MaintenanceSchedule schedule,
      SplitMergeExecutor splitter,
      Claims claims) {
    this(
        pace,
        liveState,
        barrier,
        pendingFiles,
        hooks,
        schedule,
        splitter,
        claims,
        new ConcurrentHashMap<>());
  }

  private CompactionRunner(
      MaintenanceLock pace,
      LiveState liveState,
      WriteBarrier barrier,
      PendingFiles.Factory pendingFiles,
      Hooks hooks,
      MaintenanceSchedule schedule,
      SplitMergeExecutor splitter,
      Claims claims,
      Map<Long, CompactionJob> running) {
    this.claims = claims;
    this.running = running;
    this.pace = pace;
    this.liveState = liveState;
    this.barrier = barrier;
    this.pendingFiles = pendingFiles;
    this.hooks = hooks;
    this.schedule = schedule;
    this.splitter = splitter;
    lock = pace.lock();
  }

  /** Returns a runner for another kind of work, which this one's failures do not hold back. */
  public CompactionRunner withOwnFailures() {
    return new CompactionRunner(
        pace, liveState, barrier, pendingFiles, hooks, schedule, splitter, claims, running);
  }

  /** Returns the kind of compaction that this process is running on a tablet. */
  public Optional<Compaction.Kind> running(long tabletId) {
    return Optional.ofNullable(running.get(tabletId)).map(CompactionJob::kind);
  }

  /** Offers each tablet's family that has slices and that background work may compact now. */
  void forEachAllowed(Catalog catalog, Consumer<CompactionJob> whole) {
    for (StoredTable table : catalog.tables().values()) {
      if (isOn(table)
          && (catalog.isHosted(table)
              ? !claims.isElsewhere(table)
              : hooks.canCompact(table.schema()))) {
        forEachAllowed(table, whole);
      }
    }
  }

  /** The same in one table, whose hooks are at hand. */
  void forEachAllowed(StoredTable table, Consumer<CompactionJob> whole) {
    if (!isOn(table)) {
      return;
    }
    long now = schedule.clock().now();
    for (StoredFamily family : table.families()) {
      for (Tablet tablet : table.tablets()) {
        CompactionJob job = CompactionJob.whole(table, tablet, family);
        if (!job.inputs().isEmpty() && failures.mayTry(job.place(), now)) {
          whole.accept(job);
        }
      }
    }
  }

  private boolean isOn(StoredTable table) {
    return schedule.automatic().contains(Maintenance.Task.COMPACT)
        && table.schema().upkeep().compact();
  }

  /** Keeps background work away from a job's place for a while. */
  void postpone(CompactionJob job) {
    failures.postpone(job.place(), schedule.clock().now());
  }

  /** Runs one batch, unless someone is compacting. Returns whether it did. */
  boolean tryOne(Choice choice, CompactionBatch.Work work, boolean paced) throws IOException {
    return tryOne(choice, work, paced ? pace::paced : pace::hurried, null);
  }

  /**
   * Runs batches for the share of a close. A job cannot stop halfway and keep what it has done. So
   * a tablet that is too large for the share is halved, again and again, until its first part fits.
   * Each split is progress too.
   */
  void catchUp(CloseBudget budget, Choice choice, CompactionBatch.Work work) throws IOException {
    pace.limitTo(budget);
    boolean more = true;
    while (more) {
      more = tryOne(choice, work, pace::paced, budget) && !budget.isSpent();
    }
  }

  private boolean tryOne(
      Choice choice,
      CompactionBatch.Work work,
      ProgressListener progress,
      @Nullable CloseBudget budget)
      throws IOException {
    Catalog seen = liveState.catalog();
    List<CompactionJob> jobs = notRunning(seen, choice);
    if (jobs.isEmpty() || !lock.tryLock()) {
      return false;
    }
    try (StoreView view = liveState.filesView()) {
      jobs = view.catalog().version() == seen.version() ? jobs : notRunning(view.catalog(), choice);
      jobs = first(view.catalog(), jobs.iterator(), budget == null ? batchBytes() : budget.bytes());
      if (!jobs.isEmpty()) {
        runInBackground(view, jobs, work, progress, budget);
      }
    } finally {
      lock.unlock();
    }
    pendingFiles.cleaner().run();
    return !jobs.isEmpty();
  }

  /** Leaves out the slices that a host is compacting, whose work would be lost. */
  private List<CompactionJob> notRunning(Catalog catalog, Choice choice) {
    return choice.jobs(catalog).stream()
        .flatMap(
            job -> {
              CompactionJob hosts = running.get(job.tablet().id());
              return hosts != null && catalog.isHosted(job.table())
                  ? job.newerThan(hosts).stream()
                  : Stream.of(job);
            })
        .toList();
  }

  private void runInBackground(
      StoreView view,
      List<CompactionJob> jobs,
      CompactionBatch.Work work,
      ProgressListener progress,
      @Nullable CloseBudget budget)
      throws IOException {
    CompactionJob first = jobs.get(0);
    try {
      // By default, a full file is a little more than the share.
      if (budget == null || first.rawBytes() <= budget.bytes() * 9 / 8 || !halve(first)) {
        run(view, jobs, work, progress);
      }
    } catch (ClosedException e) {
      if (budget == null || !budget.isOverrun()) {
        throw e;
      }
      if (!halve(first)) {
        // Stored as a failure, so that the status shows it and other tablets go first.
        store(jobs, job -> new StoreException(String.valueOf(e.getMessage()), e));
      }
    } catch (IOException | RuntimeException | Error e) {
      LOG.warn(
          "A compaction that began with family {} of table {} failed; its files stay as they are",
          first.family().name(),
          first.table().name(),
          e);
    }
  }

  /** Returns whether the job's tablet may be split, and was. */
  private boolean halve(CompactionJob job) throws IOException {
    return job.table().schema().upkeep().split()
        && !liveState.catalog().isHosted(job.table())
        && schedule.automatic().contains(Maintenance.Task.SPLIT)
        && splitter.halve(job.table().name(), job.inputs());
  }

  /**
   * Waits for the lock, and runs a batch of the first jobs. Returns those, or null if a tablet
   * changed.
   */
  @Nullable List<CompactionJob> runNow(ForegroundChoice choice, CompactionBatch.Work work)
      throws IOException {
    lock.lock();
    try (StoreView view = liveState.filesView()) {
      List<CompactionJob> jobs = first(view.catalog(), choice.jobs(view.catalog()), batchBytes());
      return jobs.isEmpty() || run(view, jobs, work, pace::hurried) ? jobs : null;
    } finally {
      lock.unlock();
    }
  }

  /** Lists jobs for a caller who waits. Only the first are looked at. */
  @FunctionalInterface
  interface ForegroundChoice {
    Iterator<CompactionJob> jobs(Catalog catalog) throws IOException;
  }

  /** Gives back the space of the files that compactions have replaced. */
  void cleanUp() throws IOException {
    pendingFiles.cleaner().run();
  }

  private long batchBytes() {
    return FILES_IN_BATCH * pendingFiles.fileBytes();
  }

  /**
   * Returns as many of the first jobs as make a batch. No host is asked for these, so a hosted
   * table gets a minor one, which keeps every cell.
   */
  private static List<CompactionJob> first(
      Catalog catalog, Iterator<CompactionJob> jobs, long mostBytes) {
    List<CompactionJob> batch = new ArrayList<>();
    long bytes = 0;
    while (jobs.hasNext()) {
      CompactionJob job = jobs.next();
      job = catalog.isHosted(job.table()) ? job.asMinor() : job;
      bytes += job.rawBytes();
      if (!batch.isEmpty()
          && (bytes > mostBytes
              || CompactionBatch.needsOwn(job)
              || CompactionBatch.needsOwn(batch.get(0)))) {
        break;
      }
      batch.add(job);
    }
    return batch;
  }

  /**
   * Returns false if a tablet has changed meanwhile. Throws the first failure, once all are stored.
   */
  boolean run(
      StoreView view,
      List<CompactionJob> jobs,
      CompactionBatch.Work work,
      ProgressListener progress)
      throws IOException {
    IdentityHashMap<CompactionJob, Exception> failed;
    boolean complete;
    for (CompactionJob job : jobs) {
      running.putIfAbsent(job.tablet().id(), job);
      Optional.ofNullable(claims.of(job.table())).ifPresent(claim -> claim.rewriting(job));
    }
    try (CompactionBatch batch =
        new CompactionBatch(jobs, view, progress, pendingFiles, liveState, barrier, lock)) {
      failed = batch.run(hooks, work);
      complete = batch.commit();
    } catch (ClosedException e) {
      throw e;
    } catch (IOException | RuntimeException | Error e) {
      store(jobs, job -> e);
      throw e;
    } finally {
      jobs.forEach(job -> running.remove(job.tablet().id(), job));
    }
    List<CompactionJob> losers = jobs.stream().filter(failed::containsKey).toList();
    if (losers.isEmpty()) {
      return complete;
    }
    store(losers, job -> requireNonNull(failed.get(job)));
    Exception failure = requireNonNull(failed.get(losers.get(0)));
    if (failure instanceof IOException checked) {
      throw checked;
    }
    throw (RuntimeException) failure;
  }

  /** A failure is stored, so that other processes can show it, and makes the job due again. */
  void store(List<CompactionJob> jobs, Function<CompactionJob, Throwable> cause) {
    long now = schedule.clock().now();
    IdentityHashMap<CompactionJob, UnaryOperator<Tablet>> changes = new IdentityHashMap<>();
    for (CompactionJob job : jobs) {
      String message = failures.add(job.place(), now, cause.apply(job));
      long again = schedule.requeued(job.garbage().earliest());
      changes.put(job, tablet -> job.update(tablet, state -> state.failed(again, message)));
    }
    try {
      pendingFiles
          .committer()
          .commit(draft -> !CompactionBatch.apply(draft, jobs, changes::get).isEmpty());
    } catch (IOException also) {
      LOG.debug("Cannot store why a compaction failed", also);
    }
  }

  /** Notes the time of a requested major compaction where it has left no file. */
  void noteEmptied(StoredTable before, Predicate<TabletInfo> tablets, Predicate<String> families)
      throws IOException {
    StoredTable after = liveState.catalog().tables().getOrDefault(before.name(), before);
    Map<Long, Tablet> left = after.tablets().stream().collect(toMap(Tablet::id, tablet -> tablet));
    for (Tablet tablet : before.tablets()) {
      Map<String, Long> emptied = liveState.counters().of(tablet).emptied();
      for (StoredFamily family : before.families()) {
        String name = family.name();
        if (tablets.test(tablet.info())
            && families.test(name)
            && left.getOrDefault(tablet.id(), tablet).slices(name).isEmpty()
            && (!tablet.slices(name).isEmpty() || emptied.containsKey(name))) {
          emptied.put(name, schedule.clock().now());
        }
      }
    }
  }
}
