package io.stele.hbase.region;

import io.stele.hbase.internal.loading.ClassPatterns;
import io.stele.hbase.internal.loading.CoprocessorClass;
import java.io.IOException;
import java.util.Collection;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.DoNotRetryIOException;

/**
 * The coprocessors that a server's operator allows, beyond those of its own configuration.
 *
 * @param classes tells them by their full names
 * @param jars tells the paths from which such a class may be loaded, besides the class path
 */
public record CoprocessorLimits(Predicate<String> classes, Predicate<String> jars) {
  /** Those of an application, which runs its own code. */
  public static final CoprocessorLimits ANY = new CoprocessorLimits(name -> true, jar -> true);

  static final String ENABLED = "hbase.coprocessor.enabled";
  private static final String USER_ENABLED = "hbase.coprocessor.user.enabled";

  /** What one session allows. It holds for the JVM's host for as long as the session is open. */
  @FunctionalInterface
  interface Consent {
    void check(CoprocessorClass code, boolean ofTable) throws IOException;
  }

  /** Returns a test for full names of classes, and for prefixes such as {@code com.example.*}. */
  public static Predicate<String> classesNamed(Collection<String> patterns) {
    return ClassPatterns.anyOf(patterns);
  }

  /** Returns a test for some paths, with or without {@code file:}. */
  public static Predicate<String> jarsAt(Collection<String> paths) {
    Set<Path> allowed = paths.stream().map(CoprocessorLimits::path).collect(Collectors.toSet());
    return jar -> {
      try {
        return allowed.contains(path(jar));
      } catch (IllegalArgumentException malformed) {
        return false;
      }
    };
  }

  private static Path path(String jar) {
    return new Path(jar.strip().replaceFirst("^file:(//)?(?=/)", ""));
  }

  static IOException switchedOff(String key, String needed) {
    return new DoNotRetryIOException(
        "This call needs %s, but %s is false. Unset the key, or remove the coprocessors."
            .formatted(needed, key));
  }

  Consent consent(Configuration conf, SiteCoprocessors given) {
    boolean enabled = conf.getBoolean(ENABLED, true);
    boolean tablesEnabled = conf.getBoolean(USER_ENABLED, true);
    return (code, ofTable) -> {
      if (!enabled || (ofTable && !tablesEnabled)) {
        throw switchedOff(enabled ? USER_ENABLED : ENABLED, "coprocessor " + code.name());
      }
      if (!given.classes().contains(code)) {
        check(code);
      }
    };
  }

  private void check(CoprocessorClass code) throws IOException {
    if (!classes.test(code.name())) {
      throw new DoNotRetryIOException(
          "The server loads only the coprocessors that its operator allows, and not '%.200s'. Start it with --allow-coprocessor for each class or package."
              .formatted(code.name()));
    }
    if (code.jar() != null && !jars.test(code.jar())) {
      throw new DoNotRetryIOException(
          "The server loads only the jars that its operator allows, and not '%.200s'. Start it with --allow-coprocessor-jar for each."
              .formatted(code.jar()));
    }
  }
}
