package io.stele.engine;

import java.nio.file.Path;

/** The store was written by a later release. */
public final class NewerFormatException extends StoreException {
  private static final long serialVersionUID = 1;

  public NewerFormatException(Path directory, int found, int supported) {
    super(
        "The data in "
            + directory
            + " has format "
            + found
            + ", which is newer than this release's format "
            + supported
            + ". Upgrade Stele to open it.");
  }
}
