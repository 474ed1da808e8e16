package io.stele.hbase.internal.schema;

import io.stele.coprocessors.support.FamilyRule;
import io.stele.engine.TableSchema;
import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.CompoundConfiguration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.util.Bytes;

/** Decides whether a descriptor may be stored. */
public final class DescriptorChecks {
  private static final String SANITY_CHECKS = "hbase.table.sanity.checks";
  private static final String PREFIX_LENGTH = "RowPrefixBloomFilter.prefix_length";
  private static final long MIB = 1 << 20;
  private static final int MAX_REPLICAS = 1 << 16;

  private final TableDescriptor table;

  /** The site's settings, overridden by the table's. */
  private final Configuration merged;

  private DescriptorChecks(Configuration site, TableDescriptor table) {
    this.table = table;
    this.merged = new CompoundConfiguration().add(site).addBytesMap(table.getValues());
  }

  /** Checks a descriptor, and converts it as {@link Descriptors#toSchema} does. */
  public static TableSchema checked(Configuration site, TableDescriptor table, TableSchema current)
      throws IOException {
    DescriptorChecks checks = new DescriptorChecks(site, table);
    try {
      checks.checkTable();
      for (ColumnFamilyDescriptor family : table.getColumnFamilies()) {
        checks.checkFamily(family);
      }
      return Descriptors.toSchema(table, current);
    } catch (IllegalArgumentException e) {
      throw new DoNotRetryIOException(
          "Table " + table.getTableName() + " has a value that is not valid: " + e.getMessage(), e);
    }
  }

  private void checkTable() throws IOException {
    if (table.getColumnFamilyCount() == 0) {
      throw new DoNotRetryIOException(
          "Table " + table.getTableName() + " should have at least one column family.");
    }
    for (Map.Entry<Bytes, Bytes> entry : table.getValues().entrySet()) {
      checkHonoured(entry);
    }
    // Every write parses this value, so a bad one must not get in.
    table.getDurability();
    atLeast(TableDescriptorBuilder.MAX_FILESIZE, HConstants.HREGION_MAX_FILESIZE, 2 * MIB);
    atLeast(TableDescriptorBuilder.MEMSTORE_FLUSHSIZE, HConstants.HREGION_MEMSTORE_FLUSH_SIZE, MIB);
    int replicas = table.getRegionReplication();
    if (replicas > MAX_REPLICAS) {
      throw new IllegalArgumentException("REGION_REPLICATION cannot exceed " + MAX_REPLICAS);
    }
    sane(replicas >= 1, "REGION_REPLICATION must be at least 1.");
  }

  private void checkOfFamily(Map.Entry<?, ?> setting) throws IOException {
    if (setting.getKey().toString().matches("(?i)\\s*coprocessor\\$\\d+\\s*")) {
      throw refused(
          "the coprocessor '" + setting.getValue() + "'", "is a family's. Set it on the table");
    }
    checkHonoured(setting);
  }

  private void checkFamily(ColumnFamilyDescriptor family) throws IOException {
    if (!Arrays.equals(family.getName(), Bytes.toBytes(family.getNameAsString()))) {
      throw refused("the family name " + Bytes.toStringBinary(family.getName()), "is not UTF-8");
    }
    for (Map.Entry<Bytes, Bytes> entry : family.getValues().entrySet()) {
      String key = entry.getKey().toString().strip();
      if (key.equalsIgnoreCase(ColumnFamilyDescriptorBuilder.ENCRYPTION)) {
        if (!entry.getValue().toString().strip().equalsIgnoreCase(HConstants.CIPHER_AES)) {
          throw refused(
              key + " '" + entry.getValue() + "'", "is not AES, the only cipher there is");
        }
      } else {
        checkOfFamily(entry);
      }
    }
    for (Map.Entry<String, String> entry : family.getConfiguration().entrySet()) {
      checkOfFamily(entry);
    }
    String of = " of column family " + family.getNameAsString();
    for (String key :
        Stream.concat(
                family.getConfiguration().keySet().stream(),
                family.getValues().keySet().stream().map(Object::toString))
            .toList()) {
      if (key.strip().toLowerCase(Locale.ROOT).startsWith(TableSchema.RESERVED)
          && !FamilyRule.isKey(key)) {
        throw refused(key + of, "is not a setting. A family has only " + FamilyRule.KEY);
      }
    }
    int block = family.getBlocksize();
    int min = family.getMinVersions();
    sane(family.getTimeToLive() > 0, "TTL" + of + " must be positive.");
    sane(block >= 1024 && block <= 16 * MIB, "BLOCKSIZE" + of + " must be from 1 KB to 16 MB.");
    sane(
        min >= 0 && min <= family.getMaxVersions(),
        "MIN_VERSIONS" + of + " must be from 0 to its VERSIONS.");
    sane(family.getDFSReplication() >= 0, "DFS_REPLICATION" + of + " cannot be negative.");
    sane(
        family.getScope() >= 0 && family.getScope() <= 2,
        "REPLICATION_SCOPE" + of + " must be 0, 1 or 2.");
    sane(
        family.getBloomFilterType() != BloomType.ROWPREFIX_FIXED_LENGTH
            || Integer.parseInt(family.getConfiguration().getOrDefault(PREFIX_LENGTH, "0")) > 0,
        "The Bloom filter" + of + " needs a positive " + PREFIX_LENGTH + ".");
    // Stele acts on none of these, but HBase's getters throw on a name that they do not know.
    family.getCompactionCompressionType();
    family.getDataBlockEncoding();
    family.getInMemoryCompaction();
  }

  /** Refuses a setting that would change results or protect data, since it would do neither. */
  private void checkHonoured(Map.Entry<?, ?> setting) throws IOException {
    String key = setting.getKey().toString().strip();
    if (key.equalsIgnoreCase(ColumnFamilyDescriptorBuilder.ENCRYPTION_KEY)) {
      throw refused(key, "would not be used: Stele makes a key for each file. Remove it");
    }
    if (key.equalsIgnoreCase(ColumnFamilyDescriptorBuilder.ENCRYPTION)) {
      throw refused(
          key, "would not encrypt anything. Set ENCRYPTION to AES as a value of a family");
    }
    UnsupportedSettings.check(setting);
  }

  private IOException refused(String what, String why) {
    return new DoNotRetryIOException(
        "Table " + table.getTableName() + " is refused: " + what + " " + why + ".");
  }

  /** Checks a size that the table gives under either of its names. */
  private void atLeast(String key, String siteKey, long defaultLimit) throws IOException {
    String size = table.getValue(key) != null ? table.getValue(key) : table.getValue(siteKey);
    long limit = merged.getLong(siteKey + ".limit", defaultLimit);
    sane(
        size == null || Long.parseLong(size.strip()) >= limit,
        key + " (" + size + ") is too small: it must be at least " + limit + ".");
  }

  /** One of HBase's sanity checks, which the site or the table may switch off. */
  private void sane(boolean holds, String message) throws IOException {
    if (!holds && merged.getBoolean(SANITY_CHECKS, true)) {
      throw new DoNotRetryIOException(
          message + " Set " + SANITY_CHECKS + " to false to allow it all the same.");
    }
  }
}
