package io.stele.engine;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Work that the store also does by itself. Each call returns when the work is done. */
public interface Maintenance {
  /** Moves every table's writes so far from the log into tablet files. */
  void flush() throws IOException;

  /**
   * Flushes. If this process {@linkplain Hosting#claim hosts} the table, its flush hooks have then
   * run too, which is otherwise left to background work. The flush stands even if they fail.
   */
  void flush(String table) throws IOException;

  /** Flushes, then major-compacts a whole table. */
  default void compact(String table) throws IOException {
    flush();
    compact(table, tablet -> true, family -> true, true);
  }

  /**
   * Merges the files of the chosen tablets and families. It does not flush. A {@linkplain Hosting
   * hosted} table is refused, unless this process has its claim.
   *
   * @param major whether to rewrite even a single file, and drop delete markers
   */
  void compact(
      String table, Predicate<TabletInfo> tablets, Predicate<String> families, boolean major)
      throws IOException;

  /**
   * Frees the parts of shared files that compactions and dropped tables have left unused. What they
   * removed then leaves the disk now, and not when it falls due. Call it once, after them all.
   */
  void repack() throws IOException;

  /**
   * Does the splits, merges, compactions and collection that are due by the store's clock, and no
   * others. It leaves them to another process that is at work on them. A test that moves the clock
   * need then not wait for the background threads.
   */
  void runDue() throws IOException;

  /**
   * Deletes the rows that the table's row deletion policy finds due, if it has one. Throws if this
   * process cannot enforce the policy, or if the system clock has just jumped ahead.
   */
  void sweep(String table) throws IOException;

  /** Counts what a sweep would delete now if the table had the policy in {@code proposed}. */
  SweepPreview previewSweep(TableSchema proposed) throws IOException;

  /**
   * Reads a whole family, and counts the cells and markers that {@link #compact(String)} would
   * remove or replace.
   */
  Tally garbage(String table, String family) throws IOException;

  /** Returns how a table's policies stand. */
  TableStatus status(String table) throws IOException;

  /** Returns the kind of compaction that this process is running on a tablet, if any. */
  Optional<Compaction.Kind> compacting(long tabletId);

  /** Makes {@code row} the first row of a tablet. Returns false if it is one already. */
  boolean split(String table, byte[] row) throws IOException;

  /** Returns the row that halves a tablet's files, unless they are too small to have one. */
  Optional<byte[]> middleRow(String table, long tabletId) throws IOException;

  /** Joins two or more adjacent tablets. */
  void merge(String table, Set<Long> tabletIds) throws IOException;

  /** Returns the figures of a table's tablets, in row order. */
  List<TabletUsage> usage(String table) throws IOException;

  /**
   * Encrypts the whole store with a key of its {@link KeyProvider}, or rotates to that key. Reads
   * and writes go on. On return nothing in the store needs an earlier key, or is in the clear but
   * for files that open views still hold.
   */
  void encrypt(String keyName) throws IOException;

  /** Returns the name of the key that the store is encrypted with. */
  Optional<String> keyName() throws IOException;

  /** Returns where cold files lie. */
  Path coldDirectory() throws IOException;

  /**
   * Moves the cold files to a new or an empty directory, or takes up the one to which they have
   * been moved.
   *
   * @return how many of them were found in neither place
   */
  int setColdDirectory(Path directory) throws IOException;

  /** Throws if the store refuses puts, since its disk is full or an fsync has failed. */
  void checkWritable() throws IOException;

  /** Returns which background work this process does. */
  Set<Task> automatic();

  /** Switches one kind of background work in this process. Returns whether it was on. */
  boolean setAutomatic(Task task, boolean on);

  /** The kinds of background work that can be switched off. */
  enum Task {
    COMPACT,
    SWEEP,
    SPLIT,
    MERGE
  }
}
