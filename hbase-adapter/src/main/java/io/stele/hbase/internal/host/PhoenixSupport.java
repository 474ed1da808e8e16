package io.stele.hbase.internal.host;

import io.stele.hbase.internal.layout.TableHandle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.security.AccessDeniedException;
import org.jspecify.annotations.Nullable;

/** What the host does for Apache Phoenix alone. */
final class PhoenixSupport {
  private static final String PACKAGE = "org.apache.phoenix.";

  /** It keeps the definitions of tables in a static cache, which it empties as it closes. */
  private static final String CATALOG = PACKAGE + "coprocessor.MetaDataEndpointImpl";

  /** The store that has that cache. Guarded by the class. */
  private static @Nullable Path user;

  private PhoenixSupport() {}

  /**
   * Phoenix would wait two seconds for another server's clock, and refuse indexes unless HBase's
   * log can hold their edits. Here there is one clock, and no such log.
   */
  static void addDefaults(Configuration conf) {
    conf.setIfUnset("phoenix.clock.skew.interval", "0");
    conf.setIfUnset(
        "hbase.regionserver.wal.codec",
        "org.apache.hadoop.hbase.regionserver.wal.IndexedWALEditCodec");
  }

  /**
   * Throws unless a user who has logged in is an admin of the whole store. A request to Phoenix's
   * coprocessors can name any table, which they then read, write or drop with all rights.
   */
  static void checkCaller(HostedRegion region, TableHandle client) throws IOException {
    if (client.user() != null
        && region.hooks().environments.stream()
            .anyMatch(each -> each.getInstance().getClass().getName().startsWith(PACKAGE))
        && !client.isAdminOfStore()) {
      throw new AccessDeniedException(
          "Table %s has Phoenix's coprocessors, which roles do not bind. Only an admin of the store may use it."
              .formatted(client.name()));
    }
  }

  /** Throws if a coprocessor would answer for one store with the tables of another. */
  static synchronized void checkOneStore(String coprocessor, Path store) throws IOException {
    if (!coprocessor.equals(CATALOG)) {
      return;
    }
    // A test may delete its store while Phoenix's driver still has it open.
    if (user != null && !user.equals(store) && Files.exists(user)) {
      throw new DoNotRetryIOException(
          "Phoenix's caches belong to the JVM, and it is in use on %s. Reach %s through 'stele serve'."
              .formatted(user, store));
    }
    user = store;
  }

  static synchronized void closed(Path store) {
    if (store.equals(user)) {
      user = null;
    }
  }
}
