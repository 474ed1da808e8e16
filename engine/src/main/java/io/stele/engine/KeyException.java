package io.stele.engine;

import org.jspecify.annotations.Nullable;

/**
 * The key that a store or a backup needs is missing, or is not the one that it was encrypted with.
 */
public final class KeyException extends StoreException {
  private static final long serialVersionUID = 1;

  public KeyException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
