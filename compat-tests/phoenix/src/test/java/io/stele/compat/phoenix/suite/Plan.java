package io.stele.compat.phoenix.suite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.experimental.categories.Category;
import org.junit.runner.RunWith;

/**
 * Which of Phoenix's tests run. A class is named from its package {@code end2end} on, and a run as
 * {@code Class.method[parameters]}.
 */
final class Plan {
  static final String PACKAGE = "org.apache.phoenix.end2end.";
  private static final String CLASS = "(?:[a-z]+\\.)*[A-Z]\\w*";

  private final List<Glob> exclusions = new ArrayList<>();

  /** Names a class, a method or a run, and all below it. A star stands for any text. */
  record Glob(String text, Pattern pattern) {
    Glob(String text) {
      this(
          text,
          Pattern.compile(
              Stream.of(text.split("\\*", -1))
                  .map(Pattern::quote)
                  .collect(joining(".*", "", "([.\\[].*)?")),
              Pattern.DOTALL));
    }

    boolean namesClass() {
      return text.matches(CLASS);
    }

    boolean matches(String name) {
      return pattern.matcher(name).matches();
    }
  }

  /** Takes lines of a {@link Glob} and a reason. */
  Plan(List<String> exclusions) {
    for (String line : exclusions) {
      String[] parts = line.split("\\s+", 2);
      if (parts.length < 2) {
        throw new IllegalArgumentException(line + " is excluded with no reason");
      }
      this.exclusions.add(new Glob(parts[0]));
    }
  }

  static Plan read() throws IOException {
    return new Plan(lines("/exclusions.txt"));
  }

  /** Returns the classes of the long run. */
  static List<String> classes() throws IOException {
    return lines("/classes.txt");
  }

  /** Returns the tests of the default run, as globs that begin with a class. */
  static List<String> selection() throws IOException {
    return lines("/selection.txt");
  }

  List<Glob> exclusions() {
    return exclusions;
  }

  Optional<Glob> exclusionOf(String name) {
    return exclusions.stream().filter(glob -> glob.matches(name)).findFirst();
  }

  /** Returns the class with which a name or a glob begins. */
  static String classOf(String name) {
    return name.replaceFirst("(?s)^(" + CLASS + ").*", "$1");
  }

  /**
   * Names the JVM that runs a glob's class. Classes that leave their set-up to the same base class
   * share one, as in Phoenix's build. Those with parameters have another, which halves the wait.
   */
  static String batchOf(String glob) {
    Class<?> type = load(classOf(glob));
    Category category = type.getAnnotation(Category.class);
    String group = category == null ? "" : category.value()[0].getSimpleName();
    return group.matches("ParallelStats(Dis|En)abledTest")
        ? group + (type.isAnnotationPresent(RunWith.class) ? "-parameterized" : "")
        : classOf(glob);
  }

  static Class<?> load(String name) {
    try {
      return Class.forName(PACKAGE + name, false, Plan.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IllegalArgumentException("Phoenix's test jar lacks " + name, e);
    }
  }

  private static List<String> lines(String resource) throws IOException {
    try (InputStream in = Plan.class.getResourceAsStream(resource)) {
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .toList();
    }
  }
}
