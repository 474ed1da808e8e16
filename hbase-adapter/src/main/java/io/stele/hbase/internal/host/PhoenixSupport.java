package io.stele.hbase.internal.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.jspecify.annotations.Nullable;

/** What the host does for Apache Phoenix alone. */
final class PhoenixSupport {
  /** It keeps the definitions of tables in a static cache, which it empties as it closes. */
  private static final String CATALOG = "org.apache.phoenix.coprocessor.MetaDataEndpointImpl";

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
