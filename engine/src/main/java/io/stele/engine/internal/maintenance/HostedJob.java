package io.stele.engine.internal.maintenance;

import io.stele.engine.ClosedException;
import io.stele.engine.Compaction;
import io.stele.engine.StoreException;
import io.stele.engine.TableHost;
import io.stele.engine.internal.catalog.Slice;
import io.stele.engine.internal.catalog.SliceAge;
import io.stele.engine.internal.catalog.Tablet;
import io.stele.engine.internal.hook.Hooks;
import io.stele.engine.internal.state.StoreView;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;

/** One flush or compaction through a table's host. Each call to that runs on a watched worker. */
final class HostedJob {
  private final CompactionRunner runner;
  private final Hooks hooks;
  private final TableHost host;
  private final ProgressListener progress;
  private final boolean flush;
  private CompactionJob job;
  private List<Slice> result = List.of();

  HostedJob(
      CompactionRunner runner,
      Hooks hooks,
      TableHost host,
      ProgressListener progress,
      CompactionJob job,
      boolean flush) {
    this.runner = runner;
    this.hooks = hooks;
    this.host = host;
    this.progress = progress;
    this.job = job;
    this.flush = flush;
  }

  /**
   * Returns false if the tablet has changed meanwhile, so that nothing was installed.
   *
   * @param now the time by which to judge ages
   */
  boolean run(StoreView view, long now) throws IOException {
    if (!flush && !select()) {
      return true;
    }
    // Only a major compaction can tell a stream what it removes.
    boolean unheard = job.hasStream() && !job.major();
    if (!runner.run(
        view,
        List.of(job),
        unheard ? Compactor::merge : (batch, same, none) -> rewrite(batch, now),
        progress)) {
      return false;
    }
    if (!unheard) {
      call(
          () -> {
            host.installed(describe(), runOf(result, job.age(job.major() ? now : 0)));
            return true;
          });
    }
    return true;
  }

  /** Lets the host choose other inputs. Returns false if it wants none. */
  private boolean select() throws IOException {
    TableHost.Job asked = describe();
    Optional<List<TableHost.Run>> chosen = call(() -> host.select(asked));
    if (chosen.isEmpty()) {
      return true;
    }
    // What was due may stay so.
    runner.postpone(job);
    if (chosen.get().isEmpty()) {
      return false;
    }
    int first = Collections.indexOfSubList(asked.all(), chosen.get());
    List<List<Slice>> runs =
        first < 0 ? List.of() : Slice.runs(job.all()).subList(first, first + chosen.get().size());
    if (runs.stream().map(run -> run.get(0).isCold()).distinct().count() != 1) {
      throw failed(
          new StoreException(
              "A coprocessor of table '%s' selected store files that are not adjacent and of one tier"
                  .formatted(job.table().name())));
    }
    job = job.on(runs.stream().flatMap(List::stream).toList()).asMinor();
    return true;
  }

  private UnaryOperator<Tablet> rewrite(CompactionBatch batch, long now) throws IOException {
    HostedCells written =
        hooks.hosting(
            job.table().schema(),
            flush,
            () -> progress.report(0),
            own -> {
              HostedCells cells = new HostedCells(batch, job, kind(), own, now);
              try {
                own.callHost(
                    () -> {
                      host.rewrite(describe(), cells);
                      return true;
                    });
              } finally {
                cells.end();
              }
              cells.finish();
              return cells;
            });
    return tablet -> {
      result = written.slices(now);
      return job.replace(tablet, result);
    };
  }

  /** Makes a call outside the rewrite, and stores its failure as that of the job. */
  private <T> T call(Callable<T> call) throws IOException {
    try {
      return hooks.hosting(
          job.table().schema(), flush, () -> progress.report(0), own -> own.callHost(call));
    } catch (ClosedException e) {
      throw e;
    } catch (IOException e) {
      throw failed(e);
    }
  }

  private IOException failed(IOException failure) {
    runner.store(List.of(job), same -> failure);
    return failure;
  }

  private Compaction.Kind kind() {
    return flush ? Compaction.Kind.FLUSH : job.kind();
  }

  private TableHost.Job describe() {
    return new TableHost.Job(
        job.tablet().info(),
        job.family().family(),
        kind(),
        runsOf(job.all()),
        runsOf(job.inputs()));
  }

  static List<TableHost.Run> runsOf(List<Slice> slices) {
    return Slice.runs(slices).stream().map(run -> runOf(run, run.get(0).age())).toList();
  }

  private static TableHost.Run runOf(List<Slice> slices, SliceAge age) {
    return new TableHost.Run(
        age.order(),
        slices.stream().mapToLong(Slice::storedBytes).sum(),
        age.writeTime(),
        age.majorTime() > 0);
  }
}
