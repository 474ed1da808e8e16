package io.stele.engine.internal.tablet;

import java.util.Optional;

/**
 * Identifies a tablet file.
 *
 * @param birth the catalog version that its writer held. No earlier version can name the file.
 */
public record FileName(Tier tier, long id, long birth) {
  /** Reads a name that {@link #toString} made; anything else in the directory is not ours. */
  public static Optional<FileName> parse(Tier tier, String name) {
    if (!name.matches("[0-9]{1,18}-[0-9]{1,18}\\.mdb")) {
      return Optional.empty();
    }
    int dash = name.indexOf('-');
    return Optional.of(
        new FileName(
            tier,
            Long.parseLong(name, 0, dash, 10),
            Long.parseLong(name, dash + 1, name.indexOf('.'), 10)));
  }

  @Override
  public String toString() {
    return id + "-" + birth + ".mdb";
  }
}
