package io.stele.hbase.internal.host;

import io.stele.engine.Hosting;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Coprocessor;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.CoprocessorDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.util.CoprocessorClassLoader;
import org.jspecify.annotations.Nullable;

/**
 * A coprocessor that a table or the site asks for.
 *
 * @param jar where its class is, unless that is on the class path
 * @param properties what it adds to its configuration
 */
record CoprocessorSpec(
    String className, int priority, @Nullable String jar, Map<String, String> properties) {

  /** Returns a table's coprocessors in the order of their loading: the site's come first. */
  static List<CoprocessorSpec> ofTable(TableDescriptor table, Map<String, String> site)
      throws IOException {
    List<CoprocessorSpec> specs = new ArrayList<>();
    addList(site, Hosting.REGION_CLASSES, specs);
    if (!table.getTableName().isSystemTable()) {
      addList(site, Hosting.USER_REGION_CLASSES, specs);
    }
    for (CoprocessorDescriptor own : table.getCoprocessorDescriptors()) {
      if (!Hosting.isBuiltIn(own.getClassName())) {
        specs.add(
            new CoprocessorSpec(
                own.getClassName(),
                own.getPriority(),
                own.getJarPath().orElse(null),
                own.getProperties()));
      }
    }
    specs.sort(Comparator.comparingInt(CoprocessorSpec::priority));
    return specs;
  }

  /** Adds a site's list of {@code class|priority|jar}, in which only the class is needed. */
  static void addList(Map<String, String> site, String key, List<CoprocessorSpec> specs)
      throws IOException {
    int next = Coprocessor.PRIORITY_SYSTEM;
    for (String entry : site.getOrDefault(key, "").split(",", -1)) {
      String[] parts = (entry + "||").split("\\|", -1);
      String name = parts[0].strip();
      if (name.isEmpty() || specs.stream().anyMatch(spec -> spec.className.equals(name))) {
        continue;
      }
      try {
        int priority = parts[1].isBlank() ? next++ : Integer.parseInt(parts[1].strip());
        specs.add(
            new CoprocessorSpec(
                name, priority, parts[2].isBlank() ? null : parts[2].strip(), Map.of()));
      } catch (NumberFormatException e) {
        throw new DoNotRetryIOException(
            "In " + key + ", the priority of " + name + " is no number");
      }
    }
  }

  Configuration configuration(Configuration site) {
    if (properties.isEmpty()) {
      return site;
    }
    Configuration own = new Configuration(site);
    properties.forEach(own::set);
    return own;
  }

  /** Loads the class, and runs none of its code. */
  Class<?> load(Configuration conf) throws IOException {
    ClassLoader own = CoprocessorSpec.class.getClassLoader();
    try {
      if (jar == null) {
        return Class.forName(className, false, own);
      }
      return CoprocessorClassLoader.getClassLoader(new Path(jar), own, "stele", conf)
          .loadClass(
              className,
              conf.get(HConstants.CP_HTD_ATTR_INCLUSION_KEY, "").isEmpty()
                  ? null
                  : conf.get(HConstants.CP_HTD_ATTR_INCLUSION_KEY).split(";", -1));
    } catch (ClassNotFoundException | LinkageError | IOException e) {
      throw new DoNotRetryIOException(
          "Class %s cannot be loaded from %s: %s"
              .formatted(className, jar == null ? "this process's class path" : jar, e),
          e);
    }
  }
}
