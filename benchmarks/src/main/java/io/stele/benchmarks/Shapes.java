package io.stele.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongUnaryOperator;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Stele beside RocksDB on other rows than the usual ones, so that nothing is tuned to those. It
 * reaches Stele through HBase's API alone, and so runs on the jars of an older engine too.
 *
 * <p>A round loads a new table in scattered order, and then reads. {@link Shape#FRESH} reads that
 * table at once, beside whatever the store still does. The others read one that is prepared as in
 * {@link Comparison}, on an idle machine.
 */
@Command(
    name = "shapes",
    description = "Compares loads, gets and scans of other shapes of rows with RocksDB's.")
final class Shapes extends BenchmarkCommand {
  private static final String LOADED = Workload.LOAD.table();
  private static final List<Workload> READS = List.of(Workload.GET, Workload.SCAN);
  private static final int SAMPLES = 1_000;

  @Option(names = "--shapes", split = ",", description = "Some of ${COMPLETION-CANDIDATES}.")
  private List<Shape> shapes = List.of(Shape.values());

  @Option(names = "--scale", description = "Multiplies each shape's number of rows.")
  private double scale = 1;

  @Option(names = "--seconds", description = "The length of a round of reads.")
  private double seconds = 1;

  @Option(names = "--rounds", description = "Measured rounds, after one that warms the JVM.")
  private int rounds = 3;

  @Option(names = "--threads", description = "Threads that load and read.")
  private int threads = 2;

  private int busyStarts;

  @Override
  public Integer call() throws IOException, ExecutionException, InterruptedException {
    if (scale <= 0 || seconds <= 0 || rounds < 1 || threads < 1) {
      throw misuse("Give a positive scale, time, and numbers of rounds and threads.");
    }
    out()
        .println(
            "| Shape | Work | Stele, per second | RocksDB, per second | × RocksDB | × floor |");
    out().println("|---|---|---:|---:|---:|---:|");
    for (Shape shape : shapes) {
      try (Scratch scratch = scratch();
          Contender stele = HBaseApi.stele(scratch.path().resolve("stele"), shape);
          Contender rocks = new Rocks(scratch.path().resolve("rocks"), shape, Rocks.CACHE_BYTES);
          Contender floor = new Floor(scratch.path().resolve("floor"), shape)) {
        compare(shape, stele, rocks, floor);
      }
    }
    out()
        .printf(
            Locale.ROOT,
            "%nMedians (lowest–highest) of %d alternating rounds on %d threads; reads last %s s."
                + " RocksDB holds all values and versions of a row under one key, without names or"
                + " timestamps. Reads ask for all versions.%n",
            rounds,
            threads,
            seconds);
    if (busyStarts > 0) {
      out().println(busyStarts + " steps began while the machine was still busy.");
    }
    out().println(machine());
    return 0;
  }

  private void compare(Shape shape, Contender stele, Contender rocks, Contender floor)
      throws IOException, ExecutionException, InterruptedException {
    long rows = Math.max(Workload.SCAN_ROWS, Math.round(scale * shape.rows()));
    for (Contender contender : List.of(stele, rocks, floor)) {
      if (!readsItsLoad(shape, contender)) {
        contender.fillForReads(Workload.READ_TABLE, rows);
      }
    }
    List<Map<Workload, Double>> ours = new ArrayList<>();
    List<Map<Workload, Double>> theirs = new ArrayList<>();
    List<Map<Workload, Double>> floors = new ArrayList<>();
    for (int round = 0; round <= rounds; round++) {
      ours.add(round(shape, stele, rows));
      theirs.add(round(shape, rocks, rows));
      floors.add(round(shape, floor, rows));
    }
    for (Workload work : List.of(Workload.LOAD, Workload.GET, Workload.SCAN)) {
      List<Double> own = measured(ours, work);
      List<Double> other = measured(theirs, work);
      print(
          String.format(Locale.ROOT, "%s, %,d rows", shape.title(), rows),
          "%s | %s | %s | %s | %s",
          work.title(),
          Report.rates(own),
          Report.rates(other),
          Report.ratios(own, other),
          Report.ratios(own, measured(floors, work)));
    }
  }

  private static boolean readsItsLoad(Shape shape, Contender contender) {
    return shape == Shape.FRESH && contender.readsBack(Workload.LOAD);
  }

  private static List<Double> measured(List<Map<Workload, Double>> rounds, Workload work) {
    return rounds.stream().skip(1).map(rates -> rates.get(work)).toList();
  }

  private Map<Workload, Double> round(Shape shape, Contender contender, long rows)
      throws IOException, ExecutionException, InterruptedException {
    Map<Workload, Double> rates = new EnumMap<>(Workload.class);
    contender.create(LOADED);
    awaitIdle();
    Trial load = new Trial(contender, LOADED, load(rows));
    rates.put(Workload.LOAD, rows / load.once(threads));
    if (readsItsLoad(shape, contender)) {
      read(contender, LOADED, rows, rates);
    }
    if (contender.readsBack(Workload.LOAD)) {
      load.checkWrites();
    }
    contender.drop(LOADED);
    if (!readsItsLoad(shape, contender)) {
      awaitIdle();
      read(contender, Workload.READ_TABLE, rows, rates);
    }
    return rates;
  }

  private void read(Contender contender, String table, long rows, Map<Workload, Double> rates)
      throws ExecutionException, InterruptedException {
    for (Workload work : READS) {
      rates.put(work, new Trial(contender, table, work.task(rows)).run(threads, seconds));
    }
  }

  /** Returns a task whose threads share the load of the ids below a count, in one call each. */
  private static Workload.Task load(long rows) {
    LongUnaryOperator id = SampleRows.shuffle(rows);
    AtomicLong taken = new AtomicLong();
    return new Workload.Task() {
      @Override
      public Latency.Call calls(Client client) {
        return () -> {
          for (long next = taken.getAndIncrement(); next < rows; next = taken.getAndIncrement()) {
            client.load(id.applyAsLong(next));
          }
        };
      }

      @Override
      public void check(Client client) throws IOException {
        for (long number = rows - 1; number >= 0; number -= 1 + rows / SAMPLES) {
          client.get(id.applyAsLong(number));
        }
      }
    };
  }

  private void awaitIdle() throws InterruptedException {
    // A look at the processors takes 200 ms, which is not worth it for far shorter rounds.
    if (seconds >= 0.1 && !Machine.awaitIdle(5 * seconds)) {
      busyStarts++;
    }
  }
}
