package io.stele.bigtable.internal.data;

import io.stele.engine.Family;
import java.util.Map;
import java.util.Optional;

/** How an aggregate family joins values, which are big-endian 64-bit integers. */
public enum Aggregate {
  SUM,
  MIN,
  MAX;

  private static final String KEY = "bigtable.aggregate";

  public static Optional<Aggregate> of(Family family) {
    return Optional.ofNullable(family.attributes().get(KEY)).map(Aggregate::valueOf);
  }

  /** Returns a new family of this kind. */
  public Family family(String name) {
    return Family.named(name).withAttributes(Map.of(KEY, name()));
  }

  long join(long held, long given) {
    return switch (this) {
      case SUM -> held + given;
      case MIN -> Math.min(held, given);
      case MAX -> Math.max(held, given);
    };
  }
}
