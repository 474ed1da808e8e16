package io.stele.testing;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The calls by which a test finds the running coprocessors of the master or of a region. */
record CoprocessorHostStandIn(List<?> running) {
  public @Nullable Object findCoprocessor(String className) {
    return running.stream()
        .filter(
            each ->
                each.getClass().getName().equals(className)
                    || each.getClass().getSimpleName().equals(className))
        .findFirst()
        .orElse(null);
  }

  public @Nullable Object findCoprocessor(Class<?> type) {
    return findCoprocessors(type).stream().findFirst().orElse(null);
  }

  public List<?> findCoprocessors(Class<?> type) {
    return running.stream().filter(type::isInstance).toList();
  }

  public Set<String> getCoprocessors() {
    return running.stream()
        .map(each -> each.getClass().getSimpleName())
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
