package io.stele.compat.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * HBase's own tests, on Stele. {@code -Dsuite=REGEX} picks some by {@code Class.method}, and {@code
 * -Droute} one way to reach it. {@code -Dstele.long} runs every class on both routes.
 */
@Tag("slow")
class HBaseSuiteIT {
  private static final int MIN_CORE_PASSED = 265;

  /** All that the short run has over RPC. */
  private static final int MIN_SERVED_IN_SHORT_RUN = 143;

  private final String choice = System.getProperty("suite", "").strip();

  private final boolean all = Boolean.getBoolean("stele.long") || !choice.isEmpty();

  /** More than there are processors, since many classes mostly wait. */
  private final ExecutorService jvms = Executors.newFixedThreadPool(3);

  @AfterEach
  void stop() {
    jvms.shutdownNow();
  }

  @TestFactory
  List<DynamicNode> suite(@TempDir Path directory) throws Exception {
    assumeTrue(System.getProperty("client") == null, "-Dit.test also reaches the clients' runs");
    Sandbox sandbox = new Sandbox(directory);
    if (choice.isEmpty()) {
      sandbox.archiveClassesOf(
          Route.SERVED, Plan.SAMPLE, Plan.read(Route.SERVED).required(Plan.SAMPLE));
    }
    List<DynamicNode> routes = new ArrayList<>();
    for (Route route : Route.values()) {
      if (!route.label().matches(System.getProperty("route", ".*"))) continue;
      Plan plan = Plan.read(route);
      Set<String> passed = new TreeSet<>();
      List<DynamicNode> nodes = new ArrayList<>();
      for (Class<?> type : Plan.classes(route, all)) {
        nodes.addAll(run(sandbox, route, type, chosen(plan.required(type)), passed));
      }
      nodes.add(dynamicTest("enough pass", () -> enoughPass(route, plan, passed)));
      routes.add(dynamicContainer(route.label(), nodes));
    }
    return routes;
  }

  private List<String> chosen(Set<String> tests) {
    return tests.stream()
        .filter(test -> all || Plan.inShortRun(test))
        .filter(test -> choice.isEmpty() || test.matches("(" + choice + ")(\\..*)?"))
        .toList();
  }

  private List<DynamicNode> run(
      Sandbox sandbox, Route route, Class<?> type, List<String> tests, Set<String> passed) {
    if (tests.isEmpty()) {
      return List.of();
    }
    Properties verdicts = new Properties();
    Future<Properties> running = jvms.submit(() -> runClass(sandbox, route, type, tests));
    DynamicNode run = dynamicTest(type.getSimpleName(), () -> verdicts.putAll(running.get()));
    Stream<DynamicNode> checks =
        tests.stream().map(test -> dynamicTest(test, () -> check(test, verdicts, passed)));
    return List.of(run, dynamicContainer(type.getSimpleName(), checks));
  }

  private static Properties runClass(
      Sandbox sandbox, Route route, Class<?> type, List<String> tests)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    Properties verdicts = sandbox.run(route, type, tests);
    System.out.printf(
        "%s, %s: ran %d in %.0f s%n",
        type.getSimpleName(), route.label(), tests.size(), (System.nanoTime() - start) / 1e9);
    if (verdicts.containsKey(ClassRun.SET_UP)) {
      fail(verdicts.getProperty(ClassRun.SET_UP));
    }
    return verdicts;
  }

  private static void check(String test, Properties verdicts, Set<String> passed) {
    String failures = verdicts.getProperty(test, test + " has no verdict: its class failed");
    if (!failures.isEmpty()) {
      fail(failures);
    }
    passed.add(test);
  }

  private void enoughPass(Route route, Plan plan, Set<String> passed) {
    long core =
        Plan.CORE.stream()
            .flatMap(type -> plan.required(type).stream())
            .filter(passed::contains)
            .count();
    System.out.printf(
        "%d distinct test methods of HBase passed %s, %d of them in the core classes%n",
        passed.size(), route.label(), core);
    if (choice.isEmpty()) {
      int least = all || route == Route.EMBEDDED ? MIN_CORE_PASSED : MIN_SERVED_IN_SHORT_RUN;
      assertThat(core).as("core test methods that passed").isGreaterThanOrEqualTo(least);
    } else {
      assertThat(passed).as("test methods that match %s and passed", choice).isNotEmpty();
    }
  }
}
