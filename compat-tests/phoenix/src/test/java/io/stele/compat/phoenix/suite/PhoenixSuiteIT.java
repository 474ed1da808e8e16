package io.stele.compat.phoenix.suite;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.stele.compat.ChildProcess;
import io.stele.compat.phoenix.suite.Verdict.Kind;
import io.stele.compat.suite.Patches;
import io.stele.compat.suite.Route;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Phoenix's own tests, on the mini cluster of {@code stele-hbase-testing}. {@code -Dstele.long}
 * runs all that the {@link Plan} has, {@code -Dsuite=CLASS,CLASS.METHOD} picks some, and {@code
 * -Droute=served} sends them through a server.
 */
@Tag("slow")
class PhoenixSuiteIT {
  private static final int MIN_METHODS_LONG = 1500;
  private static final int MIN_METHODS = 350;

  /** Ends the names of the selection's batches, which run with pages of one row. */
  private static final String PAGED = "-paged";

  private final Route route =
      Route.valueOf(System.getProperty("route", "embedded").toUpperCase(Locale.ROOT));
  private final String choice = System.getProperty("suite", "").strip();
  private final boolean all = Boolean.getBoolean("stele.long");
  private final Path logs = Path.of("target", "phoenix-test-logs", route.label()).toAbsolutePath();

  private final ExecutorService jvms = Executors.newFixedThreadPool(2);
  private final List<Verdict> verdicts = new ArrayList<>();

  @AfterEach
  void stop() {
    jvms.shutdownNow();
  }

  @TestFactory
  List<DynamicTest> suite(@TempDir Path root) throws Exception {
    Path patches = Files.createDirectory(root.resolve("patches"));
    Patches.write(patches);
    ShortDefaults.write(patches);
    Files.createDirectories(logs);

    Map<String, List<String>> batches = new LinkedHashMap<>();
    if (!choice.isEmpty() || all) {
      batches.putAll(batches(choice.isEmpty() ? Plan.classes() : List.of(choice.split(",")), ""));
    }
    if (choice.isEmpty()) {
      batches.putAll(batches(Plan.selection(), PAGED));
    }
    List<DynamicTest> tests = new ArrayList<>();
    batches.forEach(
        (batch, globs) -> {
          Future<List<Verdict>> running = jvms.submit(() -> run(root, patches, batch, globs));
          tests.add(dynamicTest(batch, () -> check(globs, running.get())));
        });
    tests.add(dynamicTest("enough pass", this::enoughPass));
    if (all && choice.isEmpty()) {
      tests.add(dynamicTest("each exclusion applies", this::eachExclusionApplies));
    }
    return tests;
  }

  private static Map<String, List<String>> batches(List<String> globs, String suffix) {
    return globs.stream()
        .collect(groupingBy(glob -> Plan.batchOf(glob) + suffix, LinkedHashMap::new, toList()));
  }

  private List<Verdict> run(Path root, Path patches, String batch, List<String> globs)
      throws IOException, InterruptedException {
    Path directory = Files.createDirectory(root.resolve(batch));
    Path hosts =
        Files.writeString(
            directory.resolve("hosts"),
            "127.0.0.1 localhost " + InetAddress.getLocalHost().getHostName());
    Path file = logs.resolve(batch + ".tsv");
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-ea",
                "-Xmx2g",
                "-Djava.security.manager=allow",
                "-Djdk.net.hosts.file=" + hosts,
                "-Djava.io.tmpdir=" + directory,
                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                "-D" + Route.PROPERTY + "=" + route,
                "-D" + ClientSettings.PAGED + "=" + batch.endsWith(PAGED),
                BatchRun.class.getName(),
                file.toString()));
    arguments.addAll(globs);
    String classPath = patches + File.pathSeparator + System.getProperty("java.class.path");
    // Verifying the tests' bytecode would need Omid's server and HBase's integration tests.
    ChildProcess.Outcome outcome =
        ChildProcess.run(
            ChildProcess.quickJava(classPath, arguments).directory(directory.toFile()),
            Duration.ofHours(1));
    Path log = Files.writeString(logs.resolve(batch + ".log"), outcome.out() + outcome.err());
    assertThat(outcome.status()).as("the status of the JVM that wrote %s", log).isZero();
    return Files.readAllLines(file).stream().map(Verdict::parse).toList();
  }

  private void check(List<String> globs, List<Verdict> batch) {
    verdicts.addAll(batch);
    assertThat(batch)
        .as("failures; their traces are in %s", logs)
        .filteredOn(verdict -> verdict.kind() == Kind.FAILED)
        .isEmpty();
    assertThat(globs)
        .as("names of tests, of which at least one passed")
        .allMatch(
            glob ->
                batch.stream()
                    .filter(verdict -> verdict.kind() == Kind.PASSED)
                    .map(Verdict::name)
                    .anyMatch(new Plan.Glob(glob)::matches));
  }

  private void eachExclusionApplies() throws IOException {
    assertThat(verdicts.stream().map(Verdict::detail))
        .containsAll(
            Plan.read().exclusions().stream()
                .filter(glob -> !glob.namesClass())
                .map(Plan.Glob::text)
                .toList());
  }

  private void enoughPass() {
    Map<Kind, List<Verdict>> kinds = verdicts.stream().collect(groupingBy(Verdict::kind));
    List<Verdict> passed = kinds.getOrDefault(Kind.PASSED, List.of());
    long distinct = passed.stream().map(Verdict::detail).distinct().count();
    System.out.printf(
        "%d distinct test methods of Phoenix passed %s. They are %d with each class that inherits"
            + " one, and %d runs with their parameters. %d runs are excluded, and %d skipped"
            + " themselves.%n",
        distinct,
        route.label(),
        passed.stream().map(Verdict::method).distinct().count(),
        passed.stream().map(Verdict::name).distinct().count(),
        kinds.getOrDefault(Kind.EXCLUDED, List.of()).size(),
        kinds.getOrDefault(Kind.SKIPPED, List.of()).size());
    assertThat(distinct)
        .isGreaterThanOrEqualTo(!choice.isEmpty() ? 1 : all ? MIN_METHODS_LONG : MIN_METHODS);
  }
}
