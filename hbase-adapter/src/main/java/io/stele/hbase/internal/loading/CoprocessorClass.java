package io.stele.hbase.internal.loading;

import io.stele.engine.Hosting;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.CoprocessorDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.util.CoprocessorClassLoader;
import org.jspecify.annotations.Nullable;

/**
 * Where a coprocessor's code is.
 *
 * @param jar null if the class is on the class path
 */
public record CoprocessorClass(String name, @Nullable String jar) {
  public static CoprocessorClass of(CoprocessorDescriptor descriptor) {
    return new CoprocessorClass(descriptor.getClassName(), descriptor.getJarPath().orElse(null));
  }

  /** Returns those of a table's coprocessors that need a host. */
  public static List<CoprocessorDescriptor> hostedOf(TableDescriptor table) {
    return table.getCoprocessorDescriptors().stream()
        .filter(own -> !Hosting.isBuiltIn(own.getClassName()))
        .toList();
  }

  /**
   * Loads the class, if Stele can run it, and runs none of its code. A table's values have no say
   * here, since they could name file systems to load and directories to write to.
   *
   * @param properties the coprocessor's own, from its descriptor
   */
  public Class<?> load(CoprocessorKind kind, Configuration site, Map<String, String> properties)
      throws IOException {
    CoprocessorKind.requireInterfaces();
    try {
      Class<?> type = find(site, properties);
      kind.check(type, site);
      return type;
    } catch (ClassNotFoundException | LinkageError | IllegalArgumentException e) {
      throw unloadable(e);
    }
  }

  private Class<?> find(Configuration site, Map<String, String> properties)
      throws IOException, ClassNotFoundException {
    ClassLoader own = CoprocessorClass.class.getClassLoader();
    if (jar == null) {
      return Class.forName(name, false, own);
    }
    String key = HConstants.CP_HTD_ATTR_INCLUSION_KEY;
    String included = properties.getOrDefault(key, site.get(key, ""));
    try {
      return CoprocessorClassLoader.getClassLoader(new Path(jar), own, "stele", site)
          .loadClass(name, included.isEmpty() ? null : included.split(";", -1));
    } catch (IOException e) {
      throw unloadable(e);
    }
  }

  private IOException unloadable(Throwable cause) {
    return new DoNotRetryIOException(
        "Class %s cannot be loaded from %s: %s"
            .formatted(name, jar == null ? "this process's class path" : jar, cause));
  }
}
