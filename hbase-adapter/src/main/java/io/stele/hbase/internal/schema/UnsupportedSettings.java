package io.stele.hbase.internal.schema;

import io.stele.engine.Hosting;
import io.stele.engine.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;

/**
 * Refuses the settings that would protect data or change an answer on HBase, and do neither here.
 * Keys that say how to reach a cluster and log in to it pass: an embedded store has no network.
 */
public final class UnsupportedSettings {
  private static final String WAL_ENCRYPTION = "hbase.regionserver.wal.encryption";

  private static final String BUILT_IN =
      Hosting.BUILT_IN.stream().map(Pattern::quote).collect(Collectors.joining("|", "(?:", ")"));

  /** A list of {@code class|priority}. */
  private static final String BUILT_IN_LIST = "(?:[\\s,]|" + BUILT_IN + "(?:\\s*\\|[^,]*)?)*+";

  private static final List<SettingRule> RULES =
      List.of(
          new SettingRule(
              "hbase\\.coprocessor\\.(regionserver|wal)\\.classes",
              BUILT_IN_LIST,
              "Stele runs only the coprocessors of regions and of the master. Remove the key, if"
                  + " the data is safe without these."),
          new SettingRule(
              "hbase\\.security\\.authorization",
              "false",
              "whoever may open the store's directory may do anything. Remove the key, or let"
                  + " clients in only through 'stele serve' with TLS, which enforces roles."),
          new SettingRule(
              "hbase\\.security\\.(exec\\.permission\\.checks|visibility\\.mutations\\.checkauths)",
              "false",
              "Stele has neither execute permissions nor visibility labels. Remove the key."),
          new SettingRule(
              "hbase\\.hstore\\.time\\.to\\.purge\\.deletes",
              "0+|-\\d+",
              "a major compaction drops delete markers of any age. Remove the key; a family with"
                  + " KEEP_DELETED_CELLS keeps its markers."),
          new SettingRule(
              "hbase\\.snapshot\\.before\\.destructive\\.action\\.enabled",
              "false",
              "Stele takes no snapshot before it drops or truncates. Remove the key, and schedule"
                  + " snapshots with 'stele setsnapshots'."));

  /** What only a site can say. */
  private static final List<SettingRule> SITE_ONLY =
      List.of(
          new SettingRule(
              "hbase\\.coprocessor\\.(region|user\\.region|master)\\.classes",
              BUILT_IN_LIST,
              "Stele reads that key only from the site's configuration. Remove it, and name a"
                  + " table's own with setCoprocessor."),
          new SettingRule(
              "hbase\\.coprocessor\\.(user\\.)?enabled",
              "true",
              "Stele reads that key only from the site's configuration. Remove it."));

  private UnsupportedSettings() {}

  /** Checks a site's configuration. */
  public static void check(Configuration conf) throws IOException {
    SettingRule.check(RULES, conf);
  }

  /** Checks a value of a table, a family or a namespace. */
  public static void check(Map.Entry<?, ?> setting) throws IOException {
    for (SettingRule rule : Stream.concat(RULES.stream(), SITE_ONLY.stream()).toList()) {
      rule.check(setting.getKey().toString().strip(), setting.getValue().toString());
    }
  }

  /** Checks the keys that hold only for some stores. */
  public static void check(Configuration conf, Store store) throws IOException {
    Optional<String> key = store.maintenance().keyName();
    // Encrypting cannot be undone, so a key that was copied from a cluster must not start it.
    if (conf.getBoolean(WAL_ENCRYPTION, false) && key.isEmpty()) {
      throw new DoNotRetryIOException(
          "%s is 'true', but the store in %s is not encrypted. Run 'stele encrypt', or remove the key."
              .formatted(WAL_ENCRYPTION, store.directory()));
    }
    // On HBase these two keys rotate the master key, after which its owner deletes the old one.
    String master = conf.getTrimmed(HConstants.CRYPTO_MASTERKEY_NAME_CONF_KEY, "");
    String old = conf.getTrimmed(HConstants.CRYPTO_MASTERKEY_ALTERNATE_NAME_CONF_KEY, "");
    if (!master.isEmpty() && !master.equals(old) && key.equals(Optional.of(old))) {
      throw new DoNotRetryIOException(
          "%s is '%s', but the store in %s would go on using that key. Run 'stele encrypt %s'."
              .formatted(
                  HConstants.CRYPTO_MASTERKEY_ALTERNATE_NAME_CONF_KEY,
                  old,
                  store.directory(),
                  master));
    }
    if (conf.getBoolean(HConstants.ENABLE_DATA_FILE_UMASK, false)) {
      String umask = conf.getTrimmed(HConstants.DATA_FILE_UMASK_KEY, "000");
      int mode = (Integer) Files.getAttribute(store.directory(), "unix:mode");
      if ((mode & new FsPermission(umask).toShort()) != 0) {
        throw new DoNotRetryIOException(
            "%s is '%s', but a store's files take their mode from its directory, which allows more. Narrow %s with chmod -R."
                .formatted(HConstants.DATA_FILE_UMASK_KEY, umask, store.directory()));
      }
    }
  }
}
