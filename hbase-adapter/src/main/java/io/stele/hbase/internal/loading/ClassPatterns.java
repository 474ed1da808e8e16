package io.stele.hbase.internal.loading;

import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;

/** Full names of classes, and prefixes of them such as {@code com.example.*}. */
public final class ClassPatterns {
  private ClassPatterns() {}

  /** Returns a test for the names that one of some patterns stands for. */
  public static Predicate<String> anyOf(Collection<String> patterns) {
    List<String> all = patterns.stream().map(String::strip).toList();
    for (String pattern : all) {
      if (!pattern.matches("[^*,\\s]*|([^*,\\s]+\\.)?\\*")) {
        throw new IllegalArgumentException(
            "Name one class in full, or a package as in com.example.*, unlike '" + pattern + "'");
      }
    }
    return name ->
        all.stream()
            .anyMatch(
                pattern ->
                    pattern.endsWith("*")
                        ? name.startsWith(pattern.substring(0, pattern.length() - 1))
                        : name.equals(pattern));
  }
}
