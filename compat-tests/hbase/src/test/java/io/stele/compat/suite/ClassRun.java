package io.stele.compat.suite;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.StringUtils;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/**
 * The main class of the JVM that runs one JUnit 4 class. Its arguments are the file for the
 * verdicts, the class, and its tests as {@code Class.method}. A verdict is the failures' stack
 * traces: empty if the test passed with all of its parameters, and absent if it did not end.
 */
public final class ClassRun extends RunListener {
  /** The key of failures outside any test. */
  static final String SET_UP = "set-up";

  /**
   * The classes that run with their first set of parameters alone. The other sets choose how a
   * client finds the cluster, or ask for an HRegion for each of several replicas.
   */
  private static final String FIRST_SET_ONLY =
      "TestFromClientSide(WithCoprocessor)?[45]?|TestScannersFromClientSide|Test(Clone|Restore)SnapshotFromClient.+";

  private final Properties verdicts = new Properties();

  private ClassRun() {}

  public static void main(String[] args) throws IOException, ClassNotFoundException {
    System.setProperty("suite.connection", Route.current().connectionClass);
    Configuration.addDefaultResource("suite-site.xml");
    Class<?> type = Class.forName(args[1]);
    ClassRun run = new ClassRun();
    JUnitCore junit = new JUnitCore();
    junit.addListener(run);
    junit.run(
        Request.aClass(type).filterWith(only(Set.copyOf(List.of(args).subList(2, args.length)))));
    try (Writer out = Files.newBufferedWriter(Path.of(args[0]))) {
      run.verdicts.store(out, null);
    }
    // Some tests leave their own thread pools running.
    System.exit(0);
  }

  private static Filter only(Set<String> tests) {
    return new Filter() {
      @Override
      public boolean shouldRun(Description test) {
        if (test.isSuite()) {
          return test.getChildren().stream().anyMatch(this::shouldRun);
        }
        return tests.contains(key(test))
            && (!test.getTestClass().getSimpleName().matches(FIRST_SET_ONLY)
                || test.getMethodName().contains("[0"));
      }

      @Override
      public String describe() {
        return tests.toString();
      }
    };
  }

  private static String key(Description test) {
    return test.getMethodName() == null || test.getMethodName().equals("initializationError")
        ? SET_UP
        : test.getTestClass().getSimpleName() + "." + test.getMethodName().replaceAll("\\[.*", "");
  }

  @Override
  public void testStarted(Description test) {
    // If the JVM hangs, its output shows where.
    System.err.println("Started " + test.getMethodName());
  }

  @Override
  public void testFailure(Failure failure) {
    add(key(failure.getDescription()), failure.getTestHeader() + ": " + failure.getTrace());
  }

  @Override
  public void testAssumptionFailure(Failure failure) {
    testFailure(failure);
  }

  @Override
  public void testFinished(Description test) {
    add(key(test), "");
    addBreaches(key(test));
  }

  @Override
  public void testSuiteFinished(Description suite) {
    addBreaches(SET_UP);
  }

  private void addBreaches(String key) {
    Bounds.drain().forEach(breach -> add(key, StringUtils.stringifyException(breach)));
  }

  private void add(String key, String trace) {
    verdicts.setProperty(key, verdicts.getProperty(key, "") + trace);
  }
}
