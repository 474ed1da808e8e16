package io.stele.engine.internal.store;

import io.stele.engine.Family;
import io.stele.engine.GcRule;
import io.stele.engine.TableSchema;
import java.time.Duration;
import java.util.stream.Stream;

/**
 * What may not change in a mirrored table. Its copies collect at other moments, so a much longer
 * age would uncover other cells in each.
 */
final class MirrorLimits {
  private static final Duration LARGEST_RAISE = Duration.ofDays(90);

  private MirrorLimits() {}

  static void check(TableSchema before, TableSchema after) {
    if (before.mirrorTargets().isEmpty()) {
      return;
    }
    if (before.changeStream().isPresent() && after.changeStream().isEmpty()) {
      throw refusal(after, "its change stream cannot be switched off");
    }
    for (Family family : after.families()) {
      GcRule old = before.family(family.name()).orElse(family).rule();
      // What a rule keeps changes only at the counts that it mentions.
      Stream.concat(
              Stream.of(0),
              Stream.of(old, family.rule())
                  .flatMap(rule -> rule.terms().stream())
                  .map(GcRule::versionLimit))
          .filter(newer -> newer < Integer.MAX_VALUE)
          .forEach(
              newer ->
                  checkAge(after, family, old.oldestKept(newer), family.rule().oldestKept(newer)));
    }
  }

  private static void checkAge(TableSchema table, Family family, long before, long after) {
    if (before == Long.MIN_VALUE || after <= before) {
      return;
    }
    String age = "the maximum age of family '" + family.name() + "'";
    if (after == Long.MAX_VALUE) {
      throw refusal(table, age + " cannot be removed, for any version");
    }
    if (after - before > LARGEST_RAISE.toMillis()) {
      throw refusal(
          table, age + " can rise by at most " + LARGEST_RAISE.toDays() + " days at a time");
    }
  }

  private static IllegalArgumentException refusal(TableSchema table, String limit) {
    return new IllegalArgumentException(
        "Table '%s' is mirrored, so %s. 'stele endmirror' lifts this limit."
            .formatted(table.name(), limit));
  }
}
