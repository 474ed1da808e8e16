package io.stele.benchmarks;

import java.io.Closeable;
import java.io.IOException;
import java.util.function.LongUnaryOperator;

/**
 * A store under test. All are given the same rows. All but the {@link Floor} survive a kill once a
 * write returns.
 */
interface Contender extends Closeable {
  String name();

  default boolean runs(Workload workload) {
    return true;
  }

  /** Returns whether what a workload writes can be read afterwards. */
  default boolean readsBack(Workload workload) {
    return true;
  }

  /** Creates a table with default settings, but for the versions that its rows have. */
  void create(String table) throws IOException;

  /** Moves a table's writes into its files. */
  void flush(String table) throws IOException;

  void drop(String table) throws IOException;

  Client client(String table) throws IOException;

  /** Creates a table and writes the rows with the ids of the numbers below a count. */
  default void fill(String table, long count, LongUnaryOperator id) throws IOException {
    create(table);
    try (Client client = client(table)) {
      for (long number = 0; number < count; number++) {
        client.load(id.applyAsLong(number));
      }
    }
  }

  /** Creates a table with the ids below a count, in its files and in the caches. */
  default void fillForReads(String table, long rows) throws IOException {
    fill(table, rows, number -> number);
    flush(table);
    // Fills the caches, which random reads would take minutes to do.
    try (Client client = client(table)) {
      for (long id = 0; id < rows; id += 10_000) {
        client.scan(id, (int) Math.min(10_000, rows - id), rows);
      }
    }
  }
}
