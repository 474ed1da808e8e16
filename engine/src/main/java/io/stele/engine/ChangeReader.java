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

  /**
   * Throws if the table has been truncated, restored, repaired or otherwise changed in a way that
   * will stop this reader further on. So if it returns, the changes that are still to come explain
   * all that was read from the table before the call.
   */
  void checkAhead() throws IOException;
}
