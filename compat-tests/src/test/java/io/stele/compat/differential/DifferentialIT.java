package io.stele.compat.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.stele.compat.Served;
import io.stele.compat.SharedHBase;
import io.stele.server.ServerOptions;
import io.stele.server.SteleServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * Sends the same random calls to a real HBase and to Stele, both embedded and over RPC, and
 * compares the answers.
 */
@Tag("slow")
class DifferentialIT {
  private static final long SEED = Long.getLong("differential.seed", 1);
  private static final int CALLS =
      Integer.getInteger("differential.calls", Boolean.getBoolean("stele.long") ? 40_000 : 10_000);
  private static final int FIRST_ROUND = Integer.getInteger("differential.round", 0);

  /** A round mostly waits for HBase, so several run at once. */
  private static final int THREADS = 16;

  @RegisterExtension static final SharedHBase HBASE = SharedHBase.plain();

  private static Configuration store(Path directory) {
    Configuration configuration = HBaseConfiguration.create();
    configuration.set("hbase.client.connection.impl", "io.stele.hbase.SteleConnection");
    configuration.set("stele.dir", directory.toString());
    configuration.set("stele.memtable.age", "1d");
    return configuration;
  }

  static Connection connect(Configuration configuration) throws IOException {
    configuration.setInt("hbase.client.retries.number", 1);
    configuration.setInt("hbase.client.pause", 20);
    return ConnectionFactory.createConnection(configuration);
  }

  @Test
  void answersAsHBaseDoes(@TempDir Path directory) throws Exception {
    Tally tally = new Tally();
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try (Connection hbase = connect(HBASE.server().configuration())) {
      List<Future<?>> rounds = new ArrayList<>();
      for (int i = 0; i * Round.CALLS < CALLS; i++) {
        Round round = new Round(SEED, FIRST_ROUND + i, tally);
        // A flush takes in all of a store's tables, so rounds cannot share one.
        Path store = directory.resolve("stele" + i);
        rounds.add(
            threads.submit(
                () -> {
                  try (Connection embedded =
                          ConnectionFactory.createConnection(store(store.resolve("embedded")));
                      SteleServer stele =
                          SteleServer.start(
                              store(store.resolve("served")),
                              new ServerOptions()
                                  .port(0)
                                  .allowedFilters(Set.of(CustomFilter.class.getName())));
                      Connection served = connect(Served.client(stele.port()))) {
                    round.play(hbase, embedded, served);
                  }
                  return null;
                }));
      }
      for (Future<?> round : rounds) {
        round.get();
      }
    } finally {
      threads.shutdownNow();
      threads.awaitTermination(1, TimeUnit.MINUTES);
    }

    System.out.printf("Seed %d: no difference in%n%s%n", SEED, tally);
    assertThat(tally.of(Tally.CALLS)).isGreaterThanOrEqualTo(CALLS);
    assertThat(tally.share(Tally.FOUND, Tally.READS)).as(Tally.FOUND).isGreaterThan(0.45);
    assertThat(tally.share(Tally.SELECTIVE, Tally.FILTERED))
        .as(Tally.SELECTIVE)
        .isGreaterThan(0.15);
    assertThat(tally.share(Tally.HELD, Tally.CHECKS)).as(Tally.HELD).isBetween(0.2, 0.8);
    assertThat(tally.share(Tally.THREW, Tally.CALLS)).as(Tally.THREW).isBetween(0.005, 0.1);
  }
}
