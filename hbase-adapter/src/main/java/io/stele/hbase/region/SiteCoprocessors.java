package io.stele.hbase.region;

import io.stele.engine.Hosting;
import io.stele.engine.Store;
import io.stele.hbase.internal.loading.CoprocessorClass;
import io.stele.hbase.internal.loading.CoprocessorKind;
import io.stele.hbase.internal.loading.SiteList;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;

/**
 * The coprocessors that a configuration names for all tables. The store remembers them, so that a
 * process with another configuration cannot work behind their back.
 *
 * @param lists those that the configuration gives, by their keys. An empty one is to be forgotten.
 * @param classes all that they name
 */
record SiteCoprocessors(Map<String, String> lists, Set<CoprocessorClass> classes) {
  /** The value that makes a store forget a list. Hadoop drops an empty value from a site file. */
  private static final String NONE = "none";

  /** Reads the lists, and throws unless this process can run all that they name. */
  static SiteCoprocessors of(Configuration conf) throws IOException {
    Map<String, String> lists = new HashMap<>();
    Set<CoprocessorClass> classes = new HashSet<>();
    for (String key :
        List.of(Hosting.REGION_CLASSES, Hosting.USER_REGION_CLASSES, Hosting.MASTER_CLASSES)) {
      String given =
          conf.getTrimmedStringCollection(key).stream()
              .filter(entry -> !entry.isEmpty())
              .filter(entry -> !Hosting.isBuiltIn(entry.split("\\|", -1)[0].strip()))
              .collect(Collectors.joining(","));
      if (given.equalsIgnoreCase(NONE)) {
        lists.put(key, "");
      } else if (!given.isEmpty() && conf.getBoolean(CoprocessorLimits.ENABLED, true)) {
        lists.put(key, given);
        for (SiteList.Entry entry : SiteList.parse(lists, key)) {
          check(conf, key, entry.code());
          classes.add(entry.code());
        }
      }
    }
    return new SiteCoprocessors(lists, classes);
  }

  private static void check(Configuration conf, String key, CoprocessorClass code)
      throws IOException {
    try {
      code.load(
          key.equals(Hosting.MASTER_CLASSES) ? CoprocessorKind.MASTER : CoprocessorKind.REGION,
          conf,
          Map.of());
    } catch (IOException e) {
      throw new DoNotRetryIOException(
          "%s names %s. Remove it, or mend this: %s".formatted(key, code.name(), e.getMessage()));
    }
  }

  /** Stores the lists. One that the configuration leaves out stays as it is. */
  void record(Store store) throws IOException {
    for (Map.Entry<String, String> list : lists.entrySet()) {
      if (!list.getValue().equals(store.hosting().siteLists().getOrDefault(list.getKey(), ""))) {
        store.hosting().setSiteList(list.getKey(), list.getValue());
      }
    }
  }
}
