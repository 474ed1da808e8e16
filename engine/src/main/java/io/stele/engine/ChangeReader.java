package io.stele.engine;

import java.io.IOException;
import java.time.Duration;

/**
 * Reads a table's changes in commit order, each once, and only those that survive a power loss. It
 * holds nothing of the store between calls, so it needs no closing. For one thread.
 */
public interface ChangeReader {
  /**
   * Returns the next change. If there is none, not even after waiting, it returns a {@link
   * Heartbeat}: all that was committed before the call has then been read.
   *
   * @throws StreamGapException where changes are missing; each later call throws it too
   */
  ChangeEvent next(Duration wait) throws IOException;
}
