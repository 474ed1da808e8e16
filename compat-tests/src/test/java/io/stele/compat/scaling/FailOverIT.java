package io.stele.compat.scaling;

import static io.stele.compat.scaling.Tables.TIERED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stele.compat.ChildProcess;
import io.stele.compat.ChildProcess.Outcome;
import io.stele.compat.Launcher;
import io.stele.compat.Served;
import io.stele.compat.Site;
import io.stele.compat.Stock;
import io.stele.compat.programs.Ticker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hbase.thirdparty.com.google.gson.JsonParser;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's fail-over from one {@code stele serve} to another, step by step. */
@Tag("slow")
class FailOverIT {
  private static final String FOLLOWING = "\"following\"";

  @Test
  void theStandbyHasAllUpToTheTimeThatWasReported(@TempDir Path directory) throws Exception {
    Launcher first = new Launcher(Files.createDirectory(directory.resolve("first")));
    Launcher second = new Launcher(Files.createDirectory(directory.resolve("second")));
    Path application = Files.createDirectory(directory.resolve("application"));
    first.output("createtable", "ticks", "families=f:" + TIERED);

    try (Served primary = new Served(first.command("serve"));
        Served standby = new Served(second.command("serve"))) {
      ProcessBuilder mirror =
          first.command(
              "mirror",
              "ticks",
              "--json",
              "--to",
              Site.write(directory.resolve("standby"), standby.address()).toString());
      Instant reported;
      try (ChildProcess ticker = start(application, primary)) {
        ticker.awaitOutput("\n100\n", Launcher.LIMIT);
        for (int kills = 0; kills < 2; kills++) {
          try (ChildProcess killed = ChildProcess.start(mirror)) {
            killed.awaitOutput(FOLLOWING, Launcher.LIMIT);
          }
        }
        try (ChildProcess running = ChildProcess.start(mirror)) {
          running.awaitOutput(FOLLOWING, Launcher.LIMIT);
          standby.process().kill();
          running.awaitOutput("\"waiting\"", Launcher.LIMIT);
          standby.killAndRestart();
          Instant restarted = Instant.now();
          await()
              .atMost(Launcher.LIMIT)
              .until(() -> completeUpTo(running.output()).isAfter(restarted));
          // The first machine is lost.
          running.kill();
          primary.process().kill();
          reported = completeUpTo(running.output());
        }
      }

      Instant reached = completeUpTo(second.output("endmirror", "ticks", "--json"));
      assertThat(reached).isAfterOrEqualTo(reported);
      first.output(
          "mapreduce", "hashtable", "--endtime=" + reached.toEpochMilli(), "ticks", "hashes");
      assertThat(
              second.output(
                  "mapreduce", "synctable", "--dryrun=true", "../first/hashes", "ticks", "ticks"))
          .containsPattern("\tHASHES_MATCHED=[1-9]")
          .doesNotContain("HASHES_NOT_MATCHED");

      try (ChildProcess ticker = start(application, standby);
          Tables there = Tables.at(standby.address())) {
        ticker.awaitOutput("\n10\n", Launcher.LIMIT);
        assertThat(there.scan(Ticker.TABLE, new Scan().readAllVersions().setOneRowLimit()))
            .hasSize(2);
      }
      // The first machine comes back, and must not write over the new primary.
      Outcome late = ChildProcess.run(mirror, Launcher.LIMIT);
      assertThat(late.status()).isOne();
      assertThat(late.err()).contains("is no copy of this one").hasLineCount(1);
    }
  }

  private static ChildProcess start(Path application, Served server) throws IOException {
    return ChildProcess.start(
        new Stock(application, server.address())
            .command(List.of(Path.of(Launcher.PROGRAMS)), List.of(Ticker.class.getName())));
  }

  private static Instant completeUpTo(String lines) {
    return lines
        .lines()
        .filter(line -> line.contains("complete_up_to") && line.endsWith("}"))
        .map(
            line ->
                Instant.parse(
                    JsonParser.parseString(line)
                        .getAsJsonObject()
                        .get("complete_up_to")
                        .getAsString()))
        .reduce((one, next) -> next)
        .orElseThrow();
  }
}
