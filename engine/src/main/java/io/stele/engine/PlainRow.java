package io.stele.engine;

/**
 * A row's cells in one family, where all are puts with no TTL of their own and no tags, and none
 * overwrites another. Most rows are like that. This reads them in order with no object for each. It
 * starts before the first cell, and is for one thread. Only the engine implements this interface.
 */
public interface PlainRow {
  /** Returns how many cells it has: one or more. */
  int cells();

  /** Returns the size of all their qualifiers and values. */
  int bytes();

  /** Moves to the next cell, and returns whether there is one. The methods below read that cell. */
  boolean next();

  long timestamp();

  int qualifierLength();

  int valueLength();

  /** Copies the qualifier into {@code target}, from {@code offset} on. */
  void copyQualifier(byte[] target, int offset);

  /** Copies the value into {@code target}, from {@code offset} on. */
  void copyValue(byte[] target, int offset);
}
