package io.stele.engine;

import java.io.IOException;
import java.util.Set;
import java.util.SortedMap;

/**
 * For the code that runs applications' HBase coprocessors, and not for applications. A table is
 * <em>hosted</em> if it names such a coprocessor, or if the store names one for all its tables.
 */
public interface Hosting {
  /** The list of coprocessors for all tables. */
  String REGION_CLASSES = "hbase.coprocessor.region.classes";

  /** The same, less the tables of the namespace {@code hbase}. */
  String USER_REGION_CLASSES = "hbase.coprocessor.user.region.classes";

  /** The list of coprocessors that see schema changes. */
  String MASTER_CLASSES = "hbase.coprocessor.master.classes";

  /** Stele does the work of these itself, but for the last, which only serves a cluster's login. */
  Set<String> BUILT_IN =
      Set.of(
          "io.stele.coprocessors.hbase.PolicyObserver",
          "io.stele.coprocessors.hbase.PolicyMasterObserver",
          "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint",
          "org.apache.hadoop.hbase.security.access.SecureBulkLoadEndpoint",
          "org.apache.hadoop.hbase.security.token.TokenProvider");

  /** Returns whether a table exists and is hosted. */
  boolean isHosted(String table) throws IOException;

  /** Returns those of the three lists that the store has, by their keys. */
  SortedMap<String, String> siteLists() throws IOException;

  /** Stores one of the lists. An empty one is removed. */
  void setSiteList(String key, String classes) throws IOException;

  /** Returns whether a class needs no host, since Stele does its work. */
  static boolean isBuiltIn(String className) {
    return BUILT_IN.contains(className);
  }
}
