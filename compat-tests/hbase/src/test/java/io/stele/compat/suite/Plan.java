package io.stele.compat.suite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toCollection;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.Ignore;
import org.junit.Test;

/** Which of HBase's tests run. */
final class Plan {
  /** HBase's main tests of its client API. The build counts those that pass. */
  static final List<Class<?>> CORE =
      load(
          "client.TestFromClientSide",
          "client.TestFromClientSide4",
          "client.TestFromClientSide5",
          "client.TestCheckAndMutate",
          "client.TestIncrementsFromClientSide",
          "client.TestAppendFromClientSide",
          "client.TestScannersFromClientSide",
          "TestPartialResultsFromClientSide",
          "regionserver.TestNewVersionBehaviorFromClientSide",
          "filter.TestMultiRowRangeFilter",
          "client.TestLimitedScanWithFilter",
          "filter.TestSeekHints",
          "client.TestAsyncTable",
          "client.TestAsyncTableBatch",
          "client.TestAsyncBufferMutator",
          "client.TestAdmin",
          "client.TestAdmin1",
          "client.TestAdmin2",
          "client.TestAdmin3",
          "TestAcidGuaranteesWithNoInMemCompaction");

  /** Tests of the async API, snapshots, regions and timestamps, which the core hardly reaches. */
  private static final List<Class<?>> FURTHER =
      load(
          "client.TestAsyncTableAdminApi",
          "client.TestAsyncTableAdminApi3",
          "client.TestAsyncRegionAdminApi2",
          "client.TestAsyncSnapshotAdminApi",
          "client.TestAsyncToolAdminApi",
          "client.TestAsyncTableScanMetrics",
          "client.TestRawAsyncTableLimitedScanWithFilter",
          "client.TestRawAsyncTablePartialScan",
          "client.TestSnapshotFromClient",
          "client.TestCloneSnapshotFromClientNormal",
          "client.TestCloneSnapshotFromClientError",
          "client.TestRestoreSnapshotFromClientSimple",
          "client.TestRestoreSnapshotFromClientAfterTruncate",
          "client.TestSplitOrMergeAtTableLevel",
          "client.TestScannersFromClientSide2",
          "client.TestTimestampsFilter",
          "client.TestMultipleTimestamps",
          "TestRegionMetrics");

  /** The tests of coprocessors that the short run has embedded. */
  private static final List<Class<?>> COPROCESSORS_IN_SHORT_RUN =
      load(
          "coprocessor.TestRegionObserverInterface",
          "coprocessor.TestRegionObserverBypass",
          "coprocessor.TestMasterObserver",
          "constraint.TestConstraint",
          "regionserver.TestServerCustomProtocol");

  /** The other tests of observers and endpoints. {@code classes-left-out.txt} has the rest. */
  private static final List<Class<?>> COPROCESSORS =
      load(
          "client.TestFromClientSideWithCoprocessor",
          "client.TestFromClientSideWithCoprocessor4",
          "client.TestFromClientSideWithCoprocessor5",
          "client.TestIncrementFromClientSideWithCoprocessor",
          "client.TestResultFromCoprocessor",
          "client.TestTableOperationException",
          "client.TestAsyncTableScanException",
          "client.TestAsyncAggregationClient",
          "coprocessor.TestOpenTableInCoprocessor",
          "coprocessor.TestIncrementTimeRange",
          "coprocessor.TestAppendTimeRange",
          "coprocessor.TestMasterObserverToModifyTableSchema",
          "coprocessor.TestIncrementAndAppendWithNullResult",
          "coprocessor.TestPassCustomCellViaRegionObserver",
          "coprocessor.TestPostIncrementAndAppendBeforeWAL",
          "coprocessor.TestRegionServerCoprocessorExceptionWithRemove",
          "coprocessor.TestCoprocessorEndpoint",
          "coprocessor.TestBatchCoprocessorEndpoint",
          "coprocessor.TestCoprocessorTableEndpoint",
          "regionserver.TestScannerRetriableFailure",
          "regionserver.TestSettingTimeoutOnBlockingPoint",
          "snapshot.TestSnapshotClientRetries",
          "util.TestCoprocessorScanPolicy");

  /** Their observers hold up a call until HBase's client sends it again. */
  private static final List<Class<?>> ONLY_SERVED =
      load("client.TestHTableNoncedRetry", "client.TestAsyncTableNoncedRetry");

  private static final List<Class<?>> ON_BOTH_ROUTES =
      Stream.of(CORE, FURTHER, COPROCESSORS_IN_SHORT_RUN, COPROCESSORS)
          .flatMap(List::stream)
          .toList();

  private static final List<Class<?>> CLASSES = join(ON_BOTH_ROUTES, ONLY_SERVED);

  /** A short class that loads most of what the others load. */
  static final Class<?> SAMPLE = load("client.TestIncrementsFromClientSide").get(0);

  /** The core classes that the short run repeats over RPC. */
  private static final List<Class<?>> ALSO_SERVED =
      load(
          "client.TestFromClientSide5",
          "client.TestCheckAndMutate",
          "client.TestScannersFromClientSide",
          "client.TestAsyncTable",
          "client.TestAdmin2");

  /** Each ACID test keeps all processors busy for 20 seconds. The mixed one both gets and scans. */
  private static final String ONLY_IN_LONG_RUN = "TestAcid\\w+\\.test(Mob\\w+|Get|Scan)Atomicity";

  private final Set<String> excluded = new TreeSet<>();

  /** Takes lines of the form {@code Class.method reason}, and refuses any that names no test. */
  Plan(String exclusions) {
    for (String line : exclusions.lines().map(String::strip).toList()) {
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      String[] parts = line.split("\\s+", 2);
      if (CLASSES.stream().flatMap(Plan::tests).noneMatch(parts[0]::equals)) {
        throw new IllegalArgumentException(parts[0] + " is excluded, but is no test of the suite");
      }
      if (parts.length < 2) {
        throw new IllegalArgumentException(parts[0] + " is excluded with no server internal named");
      }
      excluded.add(parts[0]);
    }
  }

  static Plan read(Route route) throws IOException {
    return new Plan(
        resource("/exclusions.txt") + resource("/exclusions-" + route.label() + ".txt"));
  }

  /**
   * Returns the core classes and a few on coprocessors, or over RPC fewer, unless all are wanted.
   */
  static List<Class<?>> classes(Route route, boolean all) {
    if (all) {
      return route == Route.EMBEDDED ? ON_BOTH_ROUTES : CLASSES;
    }
    return route == Route.EMBEDDED ? join(CORE, COPROCESSORS_IN_SHORT_RUN) : ALSO_SERVED;
  }

  private static List<Class<?>> join(List<Class<?>> first, List<Class<?>> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }

  static boolean inShortRun(String test) {
    return !test.matches(ONLY_IN_LONG_RUN);
  }

  private static String resource(String name) throws IOException {
    try (InputStream in = Plan.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  /**
   * Returns the tests of a class that must pass, each as {@code Class.method}. A subclass inherits
   * exclusions.
   */
  Set<String> required(Class<?> type) {
    String parent = type.getSuperclass().getSimpleName();
    return tests(type)
        .filter(test -> !excluded.contains(test))
        .filter(test -> !excluded.contains(parent + test.substring(test.indexOf('.'))))
        .collect(toCollection(TreeSet::new));
  }

  private static Stream<String> tests(Class<?> type) {
    return Arrays.stream(type.getMethods())
        .filter(method -> method.isAnnotationPresent(Test.class))
        .filter(method -> !method.isAnnotationPresent(Ignore.class))
        .map(Method::getName)
        .map(name -> type.getSimpleName() + "." + name);
  }

  private static List<Class<?>> load(String... names) {
    return Stream.of(names).<Class<?>>map(Plan::find).toList();
  }

  private static Class<?> find(String name) {
    try {
      return Class.forName("org.apache.hadoop.hbase." + name, false, Plan.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("HBase's test jar lacks " + name, e);
    }
  }
}
