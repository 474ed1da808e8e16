package io.stele.compat.phoenix.jdbc;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.DoubleStream;

/** A JDBC application that times its work, and checks each answer. It prints NAME=SECONDS lines. */
public final class SqlWorkload {
  private static final String URL = "jdbc:phoenix";
  private static final String UPSERT = "UPSERT INTO %s VALUES (?, ?, ?, ?)";
  private static final int GROUPS = 100;
  private static final int ROWS_IN_COMMIT = 1000;

  private interface Step {
    void run(PreparedStatement statement) throws SQLException;
  }

  private final int rows;
  private final Duration round;

  private SqlWorkload(int rows, Duration round) {
    this.rows = rows;
    this.round = round;
  }

  /** Takes the number of rows, a multiple of 1,000, and the milliseconds of one round. */
  public static void main(String[] arguments) throws Exception {
    long start = System.nanoTime();
    try (Connection connection = DriverManager.getConnection(URL)) {
      report("First connection, to an empty store", secondsSince(start));
      new SqlWorkload(
              Integer.parseInt(arguments[0]), Duration.ofMillis(Long.parseLong(arguments[1])))
          .run(connection);
    }
  }

  private void run(Connection connection) throws Exception {
    try (Statement statement = connection.createStatement()) {
      for (String table : List.of("sales", "scratch")) {
        statement.execute(
            "CREATE TABLE %s (id INTEGER PRIMARY KEY, shop INTEGER, amount BIGINT, note VARCHAR) SPLIT ON (%d)"
                .formatted(table, rows / 2));
      }
    }
    report("Upsert, %,d in a commit".formatted(ROWS_IN_COMMIT), load(connection) / rows);
    long sum = (long) rows * (rows - 1) / 2;
    timeQuery(connection, "COUNT(*)", "SELECT COUNT(*) FROM sales", rows);
    timeQuery(connection, "SUM by GROUP BY", "SELECT SUM(amount) FROM sales GROUP BY shop", sum);
    timeQuery(
        connection,
        "COUNT with a condition",
        "SELECT COUNT(*) FROM sales WHERE shop = 7",
        rows / GROUPS);
    timeEach("Point query", "SELECT amount, note FROM sales WHERE id = ?", this::lookUp);
    timeEach(
        "Upsert, each committed",
        UPSERT.formatted("scratch"),
        statement -> upsert(statement, ThreadLocalRandom.current().nextInt(rows)));
  }

  private double load(Connection connection) throws SQLException {
    long start = System.nanoTime();
    try (PreparedStatement statement = connection.prepareStatement(UPSERT.formatted("sales"))) {
      for (int id = 0; id < rows; id++) {
        upsert(statement, id);
        if ((id + 1) % ROWS_IN_COMMIT == 0) {
          connection.commit();
        }
      }
    }
    return secondsSince(start);
  }

  private static void upsert(PreparedStatement statement, int id) throws SQLException {
    statement.setInt(1, id);
    statement.setInt(2, id % GROUPS);
    statement.setLong(3, id);
    statement.setString(4, "a note on the sale with number " + id);
    check(statement.executeUpdate(), 1);
  }

  private void lookUp(PreparedStatement statement) throws SQLException {
    int id = ThreadLocalRandom.current().nextInt(rows);
    statement.setInt(1, id);
    check(total(statement), id);
  }

  private static long total(PreparedStatement query) throws SQLException {
    long total = 0;
    try (ResultSet found = query.executeQuery()) {
      while (found.next()) {
        total += found.getLong(1);
      }
    }
    return total;
  }

  /** Reports the median of five runs, after three that warm up. */
  private static void timeQuery(Connection connection, String name, String sql, long expected)
      throws SQLException {
    double[] seconds = new double[8];
    try (PreparedStatement query = connection.prepareStatement(sql)) {
      for (int i = 0; i < seconds.length; i++) {
        long start = System.nanoTime();
        check(total(query), expected);
        seconds[i] = secondsSince(start);
      }
    }
    report(name, DoubleStream.of(seconds).skip(3).sorted().toArray()[2]);
  }

  /** Reports the median of three rounds on one thread and on eight, after five that warm up. */
  private void timeEach(String name, String sql, Step step) throws Exception {
    for (int i = 0; i < 5; i++) {
      secondsEach(2, sql, step);
    }
    for (int threads : List.of(1, 8)) {
      double[] seconds = new double[3];
      for (int i = 0; i < seconds.length; i++) {
        seconds[i] = secondsEach(threads, sql, step);
      }
      report(
          name + (threads == 1 ? ", one thread" : ", eight threads"),
          DoubleStream.of(seconds).sorted().toArray()[1]);
    }
  }

  private double secondsEach(int threads, String sql, Step step) throws Exception {
    long start = System.nanoTime();
    Callable<Long> repeat =
        () -> {
          try (Connection own = DriverManager.getConnection(URL);
              PreparedStatement statement = own.prepareStatement(sql)) {
            own.setAutoCommit(true);
            long count = 0;
            do {
              step.run(statement);
              count++;
            } while (System.nanoTime() - start < round.toNanos());
            return count;
          }
        };
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      List<Future<Long>> counts = new ArrayList<>();
      for (int i = 0; i < threads; i++) {
        counts.add(pool.submit(repeat));
      }
      long all = 0;
      for (Future<Long> count : counts) {
        all += count.get();
      }
      return secondsSince(start) / all;
    } finally {
      pool.shutdownNow();
    }
  }

  private static void check(long actual, long expected) {
    if (actual != expected) {
      throw new IllegalStateException("Expected " + expected + ", but got " + actual);
    }
  }

  private static double secondsSince(long nanos) {
    return (System.nanoTime() - nanos) / 1e9;
  }

  private static void report(String name, double seconds) {
    System.out.println(name + "=" + seconds);
  }
}
