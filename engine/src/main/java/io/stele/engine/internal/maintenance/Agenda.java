package io.stele.engine.internal.maintenance;

import io.stele.engine.Maintenance;
import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.catalog.Slice;
import io.stele.engine.internal.catalog.StoredFamily;
import io.stele.engine.internal.catalog.Table;
import io.stele.engine.internal.catalog.Tablet;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** Chooses the next compaction that nobody has asked for. */
final class Agenda {
  final Failures<Job.Place> failures = new Failures<>();

  private final Workshop shop;

  Agenda(Workshop shop) {
    this.shop = shop;
  }

  /** Returns the merge of like-sized files in the family that has the most files. */
  Optional<Job> mostCrowded(Catalog catalog, int fewestFiles) {
    return allowed(
            catalog, (slices, now) -> slices.size() >= fewestFiles && Selection.count(slices) > 0)
        .map(job -> job.newest(Selection.count(job.all())))
        .max(Comparator.comparingInt(job -> job.all().size()));
  }

  /** Returns the family whose garbage has waited the longest, if its wait is over. */
  Optional<Job> mostOverdue(Catalog catalog) {
    return allowed(
            catalog,
            (slices, now) ->
                slices.stream().anyMatch(slice -> shop.isOverdue(slice.due().time(), now)))
        .min(Comparator.comparingLong(Job::dueTime));
  }

  /**
   * Returns the rewrite of a family's hot files that hold cells well past the table's cold age.
   * Each move rewrites the rest of them too, so cells gather for a tenth of that age.
   */
  Optional<Job> aged(Catalog catalog) {
    Map<String, Long> ages = new HashMap<>();
    catalog
        .tables()
        .forEach(
            (name, table) ->
                table
                    .schema()
                    .coldAfter()
                    .ifPresent(
                        age ->
                            ages.put(
                                name,
                                age.toMillis()
                                    + Math.max(age.toMillis() / 10, shop.graceMillis()))));
    long time = shop.parts().clock().getAsLong();
    return ages.isEmpty()
        ? Optional.empty()
        : allowed(catalog, (slices, now) -> !slices.isEmpty())
            .filter(job -> ages.containsKey(job.table().name()))
            .map(
                job ->
                    job.newest((int) job.all().stream().filter(slice -> !slice.isCold()).count()))
            .filter(
                job ->
                    job.surroundings().earliestPut()
                            < time - ages.getOrDefault(job.table().name(), 0L)
                        && job.count() > 0)
            .findFirst();
  }

  private Stream<Job> allowed(Catalog catalog, BiPredicate<List<Slice>, Long> wanted) {
    if (!shop.automatic().test(Maintenance.Task.COMPACT)) {
      return Stream.empty();
    }
    long now = shop.parts().clock().getAsLong();
    List<Job> jobs = new ArrayList<>();
    for (Table table : catalog.tables().values()) {
      for (Tablet tablet : table.tablets()) {
        for (StoredFamily family : table.families()) {
          if (table.schema().upkeep().compact() && wanted.test(tablet.slices(family.name()), now)) {
            jobs.add(Job.whole(table, tablet, family));
          }
        }
      }
    }
    return jobs.stream()
        .filter(
            job ->
                failures.mayTry(job.place(), now)
                    && shop.hooks().missing(job.table().schema()).isEmpty());
  }
}
