package io.stele.engine;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs the coprocessors of a {@linkplain TableClaim claimed} table for its flushes and compactions.
 *
 * <p>A flush is of the whole store, and may run in any process. So it keeps every cell of a hosted
 * table, and the host rewrites each new run afterwards. A call that throws or hangs leaves the
 * table's files as they are, and holds up no other table's work.
 */
public interface TableHost {
  /**
   * What one flush or compaction has left in one family of a tablet.
   *
   * @param order rises with the writes that it holds
   * @param time when the first of those was made
   */
  record Run(long order, long storedBytes, long time, boolean major) {}

  /**
   * A flush or compaction of one family of a tablet.
   *
   * @param all the family's runs, newest first
   * @param inputs those of them that are rewritten
   */
  record Job(
      TabletInfo tablet, Family family, Compaction.Kind kind, List<Run> all, List<Run> inputs) {}

  /** The cells of a job, for the thread and the duration of {@link #rewrite}. */
  interface Cells {
    /**
     * Replaces what the family keeps. It must come before the first read.
     *
     * @param markerMillis how old a delete marker must be for a major compaction to drop it
     */
    void keepAs(Family family, long markerMillis);

    /**
     * Returns the puts and markers that the family and its hooks keep of the next row, family
     * markers first, or null at the end.
     */
    @Nullable List<Cell> readRow() throws IOException;

    /** Stores a cell. Rows must come in order, and lie in the tablet. */
    void write(Edit cell) throws IOException;

    /** Stores all that {@link #readRow} would return, in place of any other read or write. */
    void copyAll() throws IOException;
  }

  /**
   * Says, without blocking, that the table has been disabled, dropped or given other coprocessors.
   */
  void outdated();

  /** Returns, without blocking, whether flushes need the next two calls, and a rewrite. */
  boolean observesFlushes();

  void beforeFlush(TabletInfo tablet) throws IOException;

  void afterFlush(TabletInfo tablet) throws IOException;

  /**
   * Returns adjacent runs to merge in place of a compaction's inputs, or an empty list to cancel
   * it. Without an answer it goes ahead.
   */
  Optional<List<Run>> select(Job job) throws IOException;

  /** Stores what is to take the place of a job's inputs. */
  void rewrite(Job job, Cells cells) throws IOException;

  /** Says that it has taken their place. */
  void installed(Job job, Run result) throws IOException;
}
