package io.stele.hbase.internal.schema;

import java.io.IOException;
import java.util.Collection;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;

/**
 * Adds the keys of the asynchronous API to a configuration that names Stele by others.
 *
 * <p>{@code createAsyncConnection} reads the registry's key, runs that registry, and then reads the
 * connection's key. So Stele's registry can add the second key, and a blocking connection can add
 * the first. Nothing of Stele runs earlier. A key that the application has set is never changed.
 */
public final class AsyncKeys {
  private static final String CONNECTION = "hbase.client.connection.impl";
  private static final String ASYNC_CONNECTION = "hbase.client.async.connection.impl";
  private static final String REGISTRY = "hbase.client.registry.impl";

  /** Lists the keys that were added. It is a key itself, so that copies have it too. */
  private static final String ADDED = "stele.internal.added.keys";

  private static final String PACKAGE = "io.stele.hbase.";
  private static final String STELE_ASYNC_CONNECTION = PACKAGE + "SteleAsyncConnection";

  private AsyncKeys() {}

  /** Names Stele's registry, if the configuration names Stele's blocking connection. */
  public static void addRegistry(Configuration conf, boolean asyncRegistry) {
    if (namesStele(conf)
        && conf.getTrimmed(ASYNC_CONNECTION, STELE_ASYNC_CONNECTION)
            .equals(STELE_ASYNC_CONNECTION)) {
      add(conf, REGISTRY, PACKAGE + (asyncRegistry ? "SteleAsyncRegistry" : "SteleRegistry"));
    }
  }

  /** Names Stele's asynchronous connection. */
  public static void addConnection(Configuration conf) {
    add(conf, ASYNC_CONNECTION, STELE_ASYNC_CONNECTION);
  }

  /**
   * Takes the added keys back if the configuration has since been pointed at a cluster, as a copy
   * for a migration may be. Returns whether it did.
   */
  public static boolean withdraw(Configuration conf) {
    synchronized (conf) {
      Collection<String> added = conf.getTrimmedStringCollection(ADDED);
      if (!added.contains(REGISTRY) || namesStele(conf)) {
        return false;
      }
      for (String key : added) {
        if (conf.get(key, "").startsWith(PACKAGE)) {
          conf.unset(key);
        }
      }
      conf.unset(ADDED);
      return true;
    }
  }

  /**
   * Throws if Stele's asynchronous connection is named only by {@link #addConnection}. It is for a
   * connection that another registry has led to, and whose caller so expects a cluster.
   */
  public static void checkConnectionWasChosen(Configuration conf) throws IOException {
    if (conf.getTrimmedStringCollection(ADDED).contains(ASYNC_CONNECTION)) {
      throw new DoNotRetryIOException(
          "%s names a cluster's registry, but %s is left from a connection to Stele. Unset it."
              .formatted(REGISTRY, ASYNC_CONNECTION));
    }
  }

  /** Returns whether the configuration names Stele's blocking connection. */
  public static boolean namesStele(Configuration conf) {
    return conf.getTrimmed(CONNECTION, "").equals(PACKAGE + "SteleConnection");
  }

  private static void add(Configuration conf, String key, String value) {
    synchronized (conf) {
      if (conf.get(key) == null) {
        String earlier = conf.get(ADDED);
        conf.set(ADDED, earlier == null ? key : earlier + "," + key);
        conf.set(key, value);
      }
    }
  }
}
