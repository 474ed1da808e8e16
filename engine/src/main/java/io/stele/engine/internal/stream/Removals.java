package io.stele.engine.internal.stream;

import io.stele.engine.internal.cell.Entry;
import java.io.IOException;

/**
 * Hears what a major compaction does to the cells that reads could tell apart, in the order of a
 * file.
 */
public interface Removals {
  /** Hears nothing. */
  Removals NONE = new Removals() {};

  /** A put that no marker or erase had removed is left out. */
  default void dropped(Entry put) throws IOException {}

  /** A put stays as it is. */
  default void kept() throws IOException {}

  /** A put stays, with this new value. */
  default void replaced(Entry put) throws IOException {}

  /** A delete marker is left out, with the puts that it hid. */
  default void purged(Entry marker) throws IOException {}
}
