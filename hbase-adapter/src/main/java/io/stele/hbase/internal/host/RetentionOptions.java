package io.stele.hbase.internal.host;

import io.stele.coprocessors.support.FamilyRule;
import io.stele.engine.Family;
import io.stele.engine.GcRule;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ImmutableScan;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.regionserver.ScanOptions;

/** What a family keeps, as hooks may change it for one read, flush or compaction. */
final class RetentionOptions implements ScanOptions {
  private final ColumnFamilyDescriptor descriptor;
  private final Scan scan;
  private int maxVersions;
  private int minVersions;
  private long ttl;
  private KeepDeletedCells keepDeleted;
  private long timeToPurgeDeletes;

  RetentionOptions(ColumnFamilyDescriptor descriptor, Scan scan) {
    this.descriptor = descriptor;
    this.scan = scan;
    maxVersions = descriptor.getMaxVersions();
    minVersions = descriptor.getMinVersions();
    ttl = ttlOf(descriptor);
    keepDeleted = descriptor.getKeepDeletedCells();
  }

  private static long ttlOf(ColumnFamilyDescriptor family) {
    int seconds = family.getTimeToLive();
    return seconds == HConstants.FOREVER || seconds == -1 ? Long.MAX_VALUE : seconds * 1000L;
  }

  /** Returns the family as the hooks have left it. A rule of Stele's own holds all the same. */
  Family applyTo(Family family) {
    Family changed = family;
    if (keepDeleted != descriptor.getKeepDeletedCells()) {
      changed =
          changed.withKeepDeleted(
              switch (keepDeleted) {
                case FALSE -> Family.KeepDeleted.NO;
                case TRUE -> Family.KeepDeleted.YES;
                case TTL -> Family.KeepDeleted.UNTIL_MAX_AGE;
              });
    }
    if (maxVersions == descriptor.getMaxVersions()
        && minVersions == descriptor.getMinVersions()
        && ttl == ttlOf(descriptor)) {
      return changed;
    }
    return changed.withRule(
        descriptor.getConfigurationValue(FamilyRule.KEY) == null
            ? rule()
            : new GcRule.Union(rule(), family.rule()));
  }

  private GcRule rule() {
    GcRule versions =
        maxVersions == Integer.MAX_VALUE ? GcRule.never() : new GcRule.MaxVersions(maxVersions);
    if (ttl == Long.MAX_VALUE || minVersions >= maxVersions) {
      return versions;
    }
    GcRule age = new GcRule.MaxAge(Math.max(1, ttl));
    return new GcRule.Union(
        versions,
        minVersions > 0 ? new GcRule.Intersection(age, new GcRule.MaxVersions(minVersions)) : age);
  }

  @Override
  public int getMaxVersions() {
    return maxVersions;
  }

  @Override
  public void setMaxVersions(int versions) {
    maxVersions = versions;
  }

  @Override
  public int getMinVersions() {
    return minVersions;
  }

  @Override
  public void setMinVersions(int versions) {
    minVersions = versions;
  }

  @Override
  public long getTTL() {
    return ttl;
  }

  @Override
  public void setTTL(long millis) {
    ttl = millis;
  }

  @Override
  public KeepDeletedCells getKeepDeletedCells() {
    return keepDeleted;
  }

  @Override
  public void setKeepDeletedCells(KeepDeletedCells keep) {
    keepDeleted = keep;
  }

  @Override
  public long getTimeToPurgeDeletes() {
    return timeToPurgeDeletes;
  }

  @Override
  public void setTimeToPurgeDeletes(long millis) {
    timeToPurgeDeletes = millis;
  }

  @Override
  public Scan getScan() {
    return new ImmutableScan(scan);
  }
}
