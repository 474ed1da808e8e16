package io.stele.engine;

import java.io.IOException;
import java.util.Set;
import java.util.SortedMap;

/**
 * For the code that runs applications' HBase coprocessors, and not for applications. A table is
 * <em>hosted</em> if it names such a coprocessor, or if the store names one for all its tables.
 *
 * <p>Nothing happens behind a coprocessor's back. An ordinary {@link Store} refuses to read, write,
 * load, truncate, split or merge a hosted table, and to change the schema while it has {@link
 * #MASTER_CLASSES}. It allows what HBase does on files and logs: snapshots, backups and change
 * streams. Flushes and merges drop nothing of a hosted table, unless they ask its {@link
 * TableHost}.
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

  /**
   * Makes this process the only one that hosts a table, until the claim is closed or the process
   * ends. A truncation or a restore makes another table, which needs a claim of its own.
   *
   * @throws SchemaException naming the process that has a claim already
   */
  TableClaim claim(TableInfo table, TableHost host) throws IOException;

  /**
   * Returns a handle for HBase's {@code Admin}, which runs the {@link #MASTER_CLASSES} itself. It
   * may change the schema, and read, split and merge hosted tables. It need not be closed.
   */
  Store forAdmin();

  /** Returns whether a class needs no host, since Stele does its work. */
  static boolean isBuiltIn(String className) {
    return BUILT_IN.contains(className);
  }
}
