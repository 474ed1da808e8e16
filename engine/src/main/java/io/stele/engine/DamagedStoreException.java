package io.stele.engine;

import java.nio.file.Path;

/** A file of the store is missing, or does not hold what was written to it. */
public final class DamagedStoreException extends StoreException {
  private static final long serialVersionUID = 1;

  private final String finding;

  public DamagedStoreException(Path file, String finding) {
    super(
        file
            + " is damaged: "
            + finding
            + ". Restore the store from a copy, or run 'stele verify' and 'stele repair'.");
    this.finding = finding;
  }

  /** Returns what is wrong, without the file or the cure. */
  public String finding() {
    return finding;
  }
}
