package io.stele.hbase.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stele.Stele;
import io.stele.hbase.maintenance.ScriptedCompactions.Script;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import org.apache.hadoop.hbase.TableName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
@Timeout(180)
class HostProcessesTest {
  private static final TableName KILLED = TableName.valueOf("killed");
  private static final TableName ALTERED = TableName.valueOf("altered");

  /** Hosts two tables. On a line of input it compacts one, and stops after it has dropped a row. */
  static final class Host {
    private Host() {}

    public static void main(String[] arguments) throws Exception {
      Tables tables = Tables.open(Path.of(arguments[0]), "10m");
      Script script = ScriptedCompactions.of(KILLED);
      script.options = options -> options.setMaxVersions(2);
      script.onCompaction =
          (row, environment) -> {
            if (row.get(0).getTimestamp() == 2) {
              row.clear();
            } else if (row.get(0).getTimestamp() == 4) {
              System.out.println("compacting");
              new CountDownLatch(1).await();
            }
          };
      tables.put(ALTERED, "r", 1);
      tables.put(KILLED, "a", 1, 2);
      tables.put(KILLED, "b", 3);
      tables.put(KILLED, "c", 4);
      System.out.println("hosting");
      if (System.in.read() >= 0) {
        tables.admin().majorCompact(KILLED);
      }
    }
  }

  @Test
  void oneProcessHostsATableUntilItIsKilledInACompaction(@TempDir Path directory) throws Exception {
    try (Tables creator = Tables.open(directory, "60s")) {
      creator.create(KILLED.getNameAsString(), true);
      creator.create(ALTERED.getNameAsString(), true);
    }
    Process host =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Host.class.getName(),
                directory.toString())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try (Tables tables = Tables.open(directory, "60s");
        BufferedReader lines = host.inputReader(UTF_8);
        PrintStream commands = new PrintStream(host.getOutputStream(), true, UTF_8)) {
      assertThat(next(lines, "hosting")).isTrue();
      String told = "Process " + host.pid() + " runs the coprocessors";
      assertThatThrownBy(() -> tables.put(KILLED, "x", 1))
          .hasMessageContaining(told)
          .hasMessageContaining("stele serve");
      assertThatThrownBy(() -> tables.raw(KILLED)).hasMessageContaining(told);
      assertThatThrownBy(() -> tables.admin().majorCompact(KILLED)).hasMessageContaining(told);

      // Another table may be hosted here, and its flush is one of the whole store.
      TableName own = tables.create("own", true);
      tables.put(own, "r", 1, 2);
      tables.admin().flush(own);
      assertThat(tables.raw(own)).containsExactly("r@2=v");

      // The host lets go of a table that is disabled, though no call tells it so.
      tables.admin().disableTable(ALTERED);
      try (io.stele.engine.Store store = Stele.open(directory)) {
        await()
            .untilAsserted(
                () ->
                    assertThatThrownBy(() -> store.maintenance().compact("altered"))
                        .hasMessageContaining("would not run"));
      }
      tables.admin().enableTable(ALTERED);
      assertThat(tables.raw(ALTERED)).containsExactly("r@1=v");

      commands.println();
      assertThat(next(lines, "compacting")).isTrue();
      host.destroyForcibly().waitFor();
      assertThat(tables.raw(KILLED)).containsExactly("a@2=v", "a@1=v", "b@3=v", "c@4=v");
      tables.admin().majorCompact(KILLED);
      assertThat(tables.raw(KILLED)).containsExactly("a@2=v", "b@3=v", "c@4=v");
    } finally {
      host.destroyForcibly().waitFor();
    }
  }

  /** Reads up to a line. Returns false if the process has ended without it. */
  private static boolean next(BufferedReader lines, String wanted) throws IOException {
    String line = lines.readLine();
    while (line != null && !line.equals(wanted)) {
      line = lines.readLine();
    }
    return line != null;
  }
}
