package io.stele.engine.internal.tablet;

import java.nio.file.Path;

/**
 * What a tablet file is for, and so in which directory it lies. The catalog stores the ordinals.
 */
public enum Tier {
  HOT("tablets"),
  COLD("cold"),
  /** Its cells hold part of a change stream. */
  STREAM("streams");

  private final String directory;

  Tier(String directory) {
    this.directory = directory;
  }

  /** Returns its directory within a store. The cold one may have been put elsewhere. */
  public Path in(Path store) {
    return store.resolve(directory);
  }
}
