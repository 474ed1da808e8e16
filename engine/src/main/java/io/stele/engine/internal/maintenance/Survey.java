package io.stele.engine.internal.maintenance;

import io.stele.engine.Compaction;
import io.stele.engine.Tally;
import io.stele.engine.internal.catalog.StoredFamily;
import io.stele.engine.internal.catalog.Table;
import io.stele.engine.internal.catalog.Tablet;
import io.stele.engine.internal.cell.MergedSource;
import io.stele.engine.internal.cell.Source;
import io.stele.engine.internal.memtable.Memtable;
import io.stele.engine.internal.state.StoreView;
import io.stele.engine.internal.stream.Removals;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** Finds what a major compaction would do, by running one that writes nothing. */
public final class Survey {
  private Survey() {}

  /** Returns what a flush and a major compaction would remove from a family or change in it. */
  public static Tally garbage(Workshop shop, String tableName, String familyName)
      throws IOException {
    try (StoreView view = shop.follower().view()) {
      Table table = view.catalog().table(tableName);
      StoredFamily family = table.family(familyName);
      Tally garbage = Tally.NONE;
      for (Tablet tablet : table.tablets()) {
        Job job = Job.whole(table, tablet, family);
        List<Source> sources = job.open(shop.parts().files());
        for (Memtable memtable : view.memtables()) {
          Optional.ofNullable(memtable.openRange(family.id(), tablet.range(), false, view.end()))
              .ifPresent(sources::add);
        }
        Rewrite trial = trial(shop, view, job, bytes -> {});
        trial.run(MergedSource.of(sources, false));
        garbage = garbage.plus(trial.changed());
      }
      return garbage;
    }
  }

  /** Returns until when a major compaction would change nothing, unless it would now. */
  static OptionalLong cleanUntil(Workshop shop, StoreView view, Job job, Progress progress)
      throws IOException {
    Rewrite trial = trial(shop, view, job, progress);
    for (Source source = MergedSource.of(job.open(shop.parts().files()), false);
        source.row() != null;
        source.nextRow()) {
      if (trial.rewriteRow(source)) {
        return OptionalLong.empty();
      }
    }
    return OptionalLong.of(trial.dueTime());
  }

  private static Rewrite trial(Workshop shop, StoreView view, Job job, Progress progress)
      throws IOException {
    return new Rewrite(
        shop.hooks()
            .begin(
                Compaction.Kind.MAJOR,
                job.table().schema(),
                job.family().family(),
                view.time(),
                true),
        job.surroundings(),
        (cell, sequence) -> {},
        Removals.NONE,
        progress);
  }
}
