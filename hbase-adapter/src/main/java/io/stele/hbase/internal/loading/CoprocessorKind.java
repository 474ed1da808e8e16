package io.stele.hbase.internal.loading;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;

/**
 * A kind of coprocessor, with the hooks of it that Stele never calls and on which an answer or the
 * safety of data may depend. Hooks around what Stele refuses or has no need of, such as quotas or
 * compactions in memory, are not among them.
 */
public enum CoprocessorKind {
  REGION(
      "Region",
      "postInstantiateDeleteTracker",
      "preReplayWALs",
      "postReplayWALs",
      "preWALRestore",
      "postWALRestore",
      "preStoreFileReaderOpen",
      "postStoreFileReaderOpen",
      "preCommitStoreFile",
      "postCommitStoreFile"),
  MASTER(
      "Master",
      "preGrant",
      "postGrant",
      "preRevoke",
      "postRevoke",
      "preGetUserPermissions",
      "preHasUserPermissions");

  /** Lists the classes that their user knows to be safe although they would be refused. */
  private static final String UNCHECKED = "stele.coprocessor.unchecked";

  private static final String PACKAGE = "org.apache.hadoop.hbase.coprocessor.";
  private static final String CORE = "CoreCoprocessor";

  /** What would be refused of Phoenix, by the class that declares it, and does no harm. */
  private static final Set<String> HARMLESS =
      Set.of(
          // It acts only on the half files that a split leaves, and such tables do not split.
          "org.apache.hadoop.hbase.regionserver.IndexHalfStoreFileReaderGenerator#preStoreFileReaderOpen",
          // It never asks for the region server's services.
          "org.apache.phoenix.coprocessor.MetaDataEndpointImpl#" + CORE);

  private final String prefix;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> uncalled;

  CoprocessorKind(String prefix, String... uncalled) {
    this.prefix = prefix;
    this.uncalled = List.of(uncalled);
  }

  /** Throws unless this process has HBase's interfaces for coprocessors. */
  public static void requireInterfaces() throws IOException {
    named("RegionCoprocessor");
  }

  private static Class<?> named(String simpleName) throws IOException {
    try {
      return Class.forName(PACKAGE + simpleName, false, CoprocessorKind.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new DoNotRetryIOException(
          "Coprocessors need org.apache.hbase:hbase-server on the class path. Add that, or connect"
              + " to a 'stele serve' that has them.");
    }
  }

  /** Throws unless a class is a coprocessor of this kind that Stele can run. */
  void check(Class<?> type, Configuration site) throws IOException {
    Class<?> wanted = named(prefix + "Coprocessor");
    boolean oldEndpoint = this == REGION && named("CoprocessorService").isAssignableFrom(type);
    if (!wanted.isAssignableFrom(type) && !oldEndpoint) {
      throw refused(type, "does not implement " + wanted.getName() + ".");
    }
    if (isChecked(type, site)
        && !HARMLESS.contains(type.getName() + "#" + CORE)
        && Arrays.stream(type.getAnnotations())
            .anyMatch(mark -> mark.annotationType().getName().equals(PACKAGE + CORE))) {
      throw refused(type, "is a @" + CORE + ", and so needs the insides of an HBase server.");
    }
    if (Modifier.isAbstract(type.getModifiers())
        || Arrays.stream(type.getConstructors()).noneMatch(each -> each.getParameterCount() == 0)) {
      throw refused(type, "is abstract, or has no public constructor without parameters.");
    }
    if (this == MASTER
        && isChecked(type, site)
        && Arrays.stream(type.getMethods())
            .anyMatch(method -> method.getName().equals("getServices") && !method.isDefault())) {
      throw refused(type, "overrides getServices, and Stele's master has no endpoints.");
    }
    checkObserver(type, type, site);
  }

  /** Throws if a coprocessor's observer, which may be another object, counts on a missing hook. */
  public void checkObserver(Class<?> coprocessor, Class<?> observer, Configuration site)
      throws IOException {
    Class<?> hooks = named(prefix + "Observer");
    if (!hooks.isAssignableFrom(observer) || !isChecked(coprocessor, site)) {
      return;
    }
    List<String> missed =
        Arrays.stream(observer.getMethods())
            .filter(method -> method.getDeclaringClass() != hooks)
            .filter(method -> uncalled.contains(method.getName()))
            .filter(
                method ->
                    !HARMLESS.contains(
                        method.getDeclaringClass().getName() + "#" + method.getName()))
            .map(Method::getName)
            .distinct()
            .sorted()
            .toList();
    if (!missed.isEmpty()) {
      throw refused(
          coprocessor,
          "overrides %s, which Stele never calls. If the data is right and safe without that, add the class to %s."
              .formatted(String.join(", ", missed), UNCHECKED));
    }
  }

  /** Returns false if the site takes a class as it is. */
  public static boolean isChecked(Class<?> type, Configuration site) throws IOException {
    try {
      return !ClassPatterns.anyOf(site.getTrimmedStringCollection(UNCHECKED)).test(type.getName());
    } catch (IllegalArgumentException e) {
      throw new DoNotRetryIOException(UNCHECKED + ": " + e.getMessage());
    }
  }

  private static IOException refused(Class<?> type, String why) {
    return new DoNotRetryIOException("Coprocessor " + type.getName() + " is refused: it " + why);
  }
}
