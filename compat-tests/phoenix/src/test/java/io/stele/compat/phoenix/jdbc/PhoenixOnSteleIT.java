package io.stele.compat.phoenix.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.stele.compat.ChildProcess;
import io.stele.compat.Deployment;
import io.stele.compat.Served;
import io.stele.compat.Site;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** A JDBC application gets HBase's answers across a split, a compaction, a restart and a kill. */
@Tag("slow")
class PhoenixOnSteleIT {
  private static final int COMMITS = 150;

  @TempDir Path directory;

  @Test
  void embedded() throws Exception {
    try (Deployment store = Deployment.embedded(directory.resolve("store"))) {
      Map<String, String> site = ShopScript.site(store.settings());
      try (Application first = start(site)) {
        ShopScript.check(first, "fill", "ask", "split", "ask");
        assertThat(first.finish()).isZero();
      }
      long committed;
      try (Application second = start(pagingAfterEachRow(site))) {
        ShopScript.check(second, "ask", "compact", "ask");
        second.churn(COMMITS);
        committed = second.kill();
      }
      checkAfterKill(site, committed);
    }
  }

  @Test
  @EnabledIfSystemProperty(named = "stele.long", matches = ".*")
  void served() throws Exception {
    try (Served server =
        new Served(PhoenixServer.command(directory.resolve("store"), ShopScript.site(Map.of())))) {
      Map<String, String> site = ShopScript.site(server.address());
      long committed;
      try (Application first = start(pagingAfterEachRow(site))) {
        ShopScript.check(first, "fill", "ask", "split", "ask");
        server.process().terminate();
        server.process().finish(Application.LIMIT);
        server.killAndRestart();
        ShopScript.check(first, "ask", "compact", "ask");
        first.churn(COMMITS);
        server.process().kill();
        committed = first.kill();
      }
      server.killAndRestart();
      checkAfterKill(site, committed);
    }
  }

  /** It has only the two keys, and must end by itself. */
  @Test
  void theManualsProgramRuns() throws Exception {
    String page = Files.readString(Path.of("../../docs/phoenix.md"));
    Path program = directory.resolve("Example.java");
    Files.writeString(
        program,
        "import java.sql.*; import java.util.*;"
            + " class Example { public static void main(String[] none) throws Exception {%n%s}}"
                .formatted(page.split("```java\n", 2)[1].split("```", 2)[0]));
    try (Deployment guard = Deployment.embedded(directory.resolve("unused"))) {
      Map<String, String> zooKeeper = new HashMap<>(guard.settings());
      zooKeeper.keySet().removeIf(key -> !key.startsWith("hbase.zookeeper"));
      Site.write(directory, zooKeeper);
      ChildProcess.Outcome outcome =
          ChildProcess.run(
              ChildProcess.quickJava(Application.classPath(directory), List.of(program.toString()))
                  .directory(directory.toFile()),
              Application.LIMIT);
      assertThat(outcome.out()).as(outcome.err()).isEqualTo("Oslo 2\n");
      assertThat(outcome.status()).isZero();
    }
  }

  private Application start(Map<String, String> site) throws Exception {
    return new Application(directory.resolve("application"), site);
  }

  private static Map<String, String> pagingAfterEachRow(Map<String, String> site) {
    Map<String, String> paging = new HashMap<>(site);
    paging.put("phoenix.server.page.size.ms", "0");
    return paging;
  }

  private void checkAfterKill(Map<String, String> site, long committed) throws Exception {
    try (Application last = start(site)) {
      ShopScript.check(last, "ask");
      assertThat(committed).isGreaterThanOrEqualTo(COMMITS);
      assertThat(
              last.ask(
                  "SELECT /*+ NO_INDEX */ COUNT(*) FROM ledger WHERE id > 1000 AND id <= "
                      + (1000 + committed)))
          .isEqualTo(Long.toString(committed));

      checkIndex(last, "id, owner, amount", "owner > 'a'", "LEDGER_BY_OWNER");
      checkIndex(last, "id, amount", "amount >= 0", "LEDGER_BY_AMOUNT(LEDGER)");
    }
  }

  private static void checkIndex(
      Application application, String columns, String where, String index) throws Exception {
    String query = "%s FROM ledger WHERE %s ORDER BY id".formatted(columns, where);
    String indexed =
        "SELECT /*+ INDEX(ledger %s) */ %s".formatted(index.replaceFirst("\\(.*", ""), query);
    assertThat(application.ask("!plan " + indexed)).isEqualTo(index);
    assertThat(application.ask(indexed))
        .contains("| " + (1000 + COMMITS) + " ")
        .isEqualTo(application.ask("SELECT /*+ NO_INDEX */ " + query));
  }
}
