package io.stele.hbase.region;

import io.stele.engine.Hosting;
import io.stele.engine.Store;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;

/**
 * The coprocessors that a configuration names for all tables. The store remembers them, so that a
 * process with another configuration cannot work behind their back.
 */
final class SiteCoprocessors {
  /** The value that makes a store forget a list. Hadoop drops an empty value from a site file. */
  private static final String NONE = "none";

  private SiteCoprocessors() {}

  /** Stores each list that the configuration gives. One that it leaves out stays as it is. */
  static void record(Configuration conf, Store store) throws IOException {
    for (String key :
        List.of(Hosting.REGION_CLASSES, Hosting.USER_REGION_CLASSES, Hosting.MASTER_CLASSES)) {
      boolean none = conf.getTrimmed(key, "").equalsIgnoreCase(NONE);
      String given =
          none
              ? ""
              : conf.getTrimmedStringCollection(key).stream()
                  .filter(entry -> !entry.isEmpty())
                  .filter(entry -> !Hosting.isBuiltIn(entry.split("\\|", -1)[0].strip()))
                  .collect(Collectors.joining(","));
      if ((none || !given.isEmpty())
          && !given.equals(store.hosting().siteLists().getOrDefault(key, ""))) {
        store.hosting().setSiteList(key, given);
      }
    }
  }
}
