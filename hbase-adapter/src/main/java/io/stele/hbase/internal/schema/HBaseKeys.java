package io.stele.hbase.internal.schema;

import static java.util.Objects.requireNonNullElse;

import io.stele.engine.KeyException;
import io.stele.engine.KeyProvider;
import io.stele.engine.Store;
import java.io.IOException;
import java.security.Key;
import java.util.Arrays;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.io.crypto.KeyStoreKeyProvider;
import org.apache.hadoop.hbase.security.User;
import org.apache.hadoop.util.ReflectionUtils;

/** The keys that HBase's own {@code hbase.crypto.*} settings name. */
public final class HBaseKeys {
  private HBaseKeys() {}

  /** Returns HBase's provider if one is configured, and else the engine's default. */
  static KeyProvider provider(Configuration conf) {
    String parameters = conf.getTrimmed(HConstants.CRYPTO_KEYPROVIDER_PARAMETERS_KEY, "");
    if (parameters.isEmpty()
        && conf.getTrimmed(HConstants.CRYPTO_KEYPROVIDER_CONF_KEY, "").isEmpty()) {
      return KeyProvider.fromEnvironment();
    }
    return name -> {
      Key key;
      try {
        // A new one each time: HBase's own reads its keystore only once, and would miss a rotation.
        org.apache.hadoop.hbase.io.crypto.KeyProvider provider =
            ReflectionUtils.newInstance(
                conf.getClass(
                    HConstants.CRYPTO_KEYPROVIDER_CONF_KEY,
                    KeyStoreKeyProvider.class,
                    org.apache.hadoop.hbase.io.crypto.KeyProvider.class),
                conf);
        provider.init(parameters);
        key = provider.getKey(name);
      } catch (RuntimeException e) {
        // The parameters may hold the password, and some messages repeat them.
        throw new IOException(
            "the provider of "
                + HConstants.CRYPTO_KEYPROVIDER_PARAMETERS_KEY
                + " failed: "
                + String.valueOf(requireNonNullElse(e.getCause(), e).getMessage())
                    .replaceAll("(?i)password=\\S*", "password=..."));
      }
      if (key == null) {
        throw new IOException(
            "the provider of "
                + HConstants.CRYPTO_KEYPROVIDER_PARAMETERS_KEY
                + " has no key of that name");
      }
      return key instanceof SecretKey secret
          ? secret
          : new SecretKeySpec(key.getEncoded(), key.getAlgorithm());
    };
  }

  /** Returns whether a table has a family that asks for encryption. */
  public static boolean areNeededBy(TableDescriptor table) {
    return Arrays.stream(table.getColumnFamilies()).anyMatch(HBaseKeys::areNeededBy);
  }

  public static boolean areNeededBy(ColumnFamilyDescriptor family) {
    return family.getValues().keySet().stream()
        .anyMatch(
            key ->
                key.toString().strip().equalsIgnoreCase(ColumnFamilyDescriptorBuilder.ENCRYPTION));
  }

  /** Encrypts the whole store with HBase's master key, unless it is encrypted already. */
  public static void encrypt(Store store, Configuration conf) throws IOException {
    if (store.maintenance().keyName().isEmpty()) {
      String name = conf.getTrimmed(HConstants.CRYPTO_MASTERKEY_NAME_CONF_KEY, "");
      try {
        store.maintenance().encrypt(name.isEmpty() ? User.getCurrent().getShortName() : name);
      } catch (KeyException e) {
        throw new DoNotRetryIOException(
            "A family asks for ENCRYPTION. %s HBase's settings for this are %s and %s."
                .formatted(
                    e.getMessage(),
                    HConstants.CRYPTO_KEYPROVIDER_PARAMETERS_KEY,
                    HConstants.CRYPTO_MASTERKEY_NAME_CONF_KEY),
            e);
      }
    }
  }
}
