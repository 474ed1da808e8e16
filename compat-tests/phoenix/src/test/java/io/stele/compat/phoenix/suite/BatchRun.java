package io.stele.compat.phoenix.suite;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stele.compat.phoenix.suite.Plan.Glob;
import io.stele.compat.phoenix.suite.Verdict.Kind;
import io.stele.compat.suite.Bounds;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.phoenix.SystemExitRule;
import org.apache.phoenix.query.BaseTest;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runners.model.Statement;

/**
 * The main class of a JVM that runs some of Phoenix's classes in turn, on one mini cluster. Its
 * arguments are the file for the {@link Verdict}s, and globs that begin with a class.
 */
public final class BatchRun extends RunListener {
  private static final long STALL_MILLIS = TimeUnit.MINUTES.toMillis(4);
  private static final int NAMES_PER_RESET = 200;

  private final PrintStream verdicts;
  private final Plan plan;
  private final Set<String> ended = new HashSet<>();
  private final AtomicInteger names;
  private int namesDrawn;
  private volatile long lastEvent = now();

  private BatchRun(PrintStream verdicts, Plan plan) throws IllegalAccessException {
    names =
        (AtomicInteger) FieldUtils.readDeclaredStaticField(BaseTest.class, "TABLE_COUNTER", true);
    this.verdicts = verdicts;
    this.plan = plan;
  }

  public static void main(String[] args) {
    try (PrintStream verdicts = new PrintStream(args[0], UTF_8)) {
      ClientSettings.install();
      BatchRun run = new BatchRun(verdicts, Plan.read());
      run.interruptWhenStalled(Thread.currentThread());
      run.run(Stream.of(args).skip(1).map(Glob::new).toList());
    } catch (Throwable e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    // The tests leave their cluster running.
    Runtime.getRuntime().halt(0);
  }

  private void run(List<Glob> wanted) throws Throwable {
    JUnitCore junit = new JUnitCore();
    junit.addListener(this);
    for (String name : wanted.stream().map(glob -> Plan.classOf(glob.text())).distinct().toList()) {
      Statement tests =
          new Statement() {
            @Override
            public void evaluate() {
              junit.run(Request.aClass(Plan.load(name)).filterWith(only(wanted)));
            }
          };
      // It installs a security manager that calls Bounds, also for a class that lacks the rule.
      new SystemExitRule().apply(tests, Description.EMPTY).evaluate();
    }
  }

  private Filter only(List<Glob> wanted) {
    return new Filter() {
      @Override
      public boolean shouldRun(Description test) {
        if (test.isSuite()) {
          return test.getChildren().stream().filter(this::shouldRun).count() > 0;
        }
        String name = name(test);
        if (wanted.stream().noneMatch(glob -> glob.matches(name))) {
          return false;
        }
        Optional<Glob> exclusion = plan.exclusionOf(name);
        exclusion.ifPresent(glob -> end(Kind.EXCLUDED, name, glob.text()));
        return exclusion.isEmpty();
      }

      @Override
      public String describe() {
        return "the plan";
      }
    };
  }

  private static String name(Description test) {
    String type = test.getClassName().replace(Plan.PACKAGE, "");
    return test.getMethodName() == null ? type : type + "." + test.getMethodName();
  }

  @Override
  public void testStarted(Description test) {
    System.err.println("Started " + name(test));
    ended.remove(name(test));
  }

  @Override
  public void testFailure(Failure failure) {
    fail(failure.getDescription(), failure.getException());
  }

  @Override
  public void testAssumptionFailure(Failure failure) {
    end(Kind.SKIPPED, name(failure.getDescription()), failure.getException().toString());
  }

  @Override
  public void testFinished(Description test) throws NoSuchMethodException {
    testSuiteFinished(test);
    Method method = test.getTestClass().getMethod(test.getMethodName().replaceAll("(?s)\\[.*", ""));
    end(Kind.PASSED, name(test), method.getDeclaringClass().getName() + "." + method.getName());
    postponeReset();
    // An interrupt that came too late must not fail the next test.
    Thread.interrupted();
  }

  /**
   * After a class, Phoenix drops every table if its tests have drawn over 30 names, to spare a
   * region server. Making the system tables again takes seconds, so here it does that less often.
   */
  private void postponeReset() {
    namesDrawn += names.getAndSet(0);
    if (namesDrawn > NAMES_PER_RESET) {
      names.set(namesDrawn);
      namesDrawn = 0;
    }
  }

  @Override
  public void testSuiteFinished(Description suite) {
    Bounds.drain().forEach(breach -> fail(suite, breach));
  }

  private void fail(Description test, Throwable failure) {
    System.err.println("Failed " + name(test));
    failure.printStackTrace();
    end(Kind.FAILED, name(test), failure.toString());
  }

  /** The first verdict on a run stands. */
  private void end(Kind kind, String name, String detail) {
    if (ended.add(name)) {
      verdicts.println(new Verdict(kind, now() - lastEvent, name, detail).line());
      verdicts.flush();
      lastEvent = now();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void interruptWhenStalled(Thread tests) {
    Runnable watch =
        () -> {
          if (now() - lastEvent > STALL_MILLIS) {
            Stream.of(ManagementFactory.getThreadMXBean().dumpAllThreads(true, true))
                .forEach(System.err::print);
            lastEvent = now();
            tests.interrupt();
          }
        };
    Executors.newSingleThreadScheduledExecutor()
        .scheduleWithFixedDelay(watch, 0, 10, TimeUnit.SECONDS);
  }

  private static long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }
}
