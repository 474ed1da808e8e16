package io.stele.hbase.internal.read;

import io.stele.engine.Read;
import io.stele.hbase.internal.layout.Deadline;
import io.stele.hbase.internal.layout.FamilyLayout;
import io.stele.hbase.internal.layout.OperationChecks;
import io.stele.hbase.internal.layout.TableLayout;
import java.io.IOException;
import java.util.Map;
import java.util.NavigableSet;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Query;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.io.TimeRange;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Get} and a {@link Scan} have in common.
 *
 * @param columns by family; empty for all families, and a null or empty set for all columns
 * @param offset how many of a row's cells to skip in each family
 * @param limit how many of a row's cells to take from each family; negative for all
 * @param deadline of a get with a filter. A scan may take any time, as long as it moves on.
 */
public record QuerySpec(
    Map<byte[], NavigableSet<byte[]>> columns,
    TimeRange times,
    Map<byte[], TimeRange> timesByFamily,
    int versions,
    int offset,
    int limit,
    boolean raw,
    boolean reversed,
    Query query,
    @Nullable Deadline deadline) {

  static QuerySpec of(Get get, @Nullable Deadline deadline) {
    return new QuerySpec(
        get.getFamilyMap(),
        get.getTimeRange(),
        get.getColumnFamilyTimeRange(),
        get.getMaxVersions(),
        Math.max(0, get.getRowOffsetPerColumnFamily()),
        get.getMaxResultsPerColumnFamily(),
        false,
        false,
        get,
        deadline);
  }

  static QuerySpec of(Scan scan) {
    return new QuerySpec(
        scan.getFamilyMap(),
        scan.getTimeRange(),
        scan.getColumnFamilyTimeRange(),
        scan.getMaxVersions(),
        Math.max(0, scan.getRowOffsetPerColumnFamily()),
        scan.getMaxResultsPerColumnFamily(),
        scan.isRaw(),
        scan.isReversed(),
        scan,
        null);
  }

  /** The same for a scan whose owner may go on changing it. */
  public static QuerySpec ofCopy(Scan scan) throws IOException {
    return of(new Scan(scan));
  }

  /** Returns null to leave it to the table. */
  @Nullable Boolean familiesOnDemand() {
    return query.getLoadColumnFamiliesOnDemandValue();
  }

  /** Returns the families to read, in order, unless the read is refused. */
  FamilyLayout[] families(TableLayout layout) throws IOException {
    // Not before the table is found: HBase's jobs scan hbase:labels, and expect it to be missing.
    OperationChecks.checkAttributes(query);
    if (columns.isEmpty()) {
      return layout.families();
    }
    FamilyLayout[] families = new FamilyLayout[columns.size()];
    int count = 0;
    for (byte[] name : columns.keySet()) {
      families[count++] = layout.family(name);
    }
    return families;
  }

  /** Returns what to ask of the engine for one family. */
  Read read(FamilyLayout family, ScanRange rows, boolean filtered) throws IOException {
    Read read = rows.read().reversed(reversed).raw(raw).ruleWithinTimeRange(true);
    NavigableSet<byte[]> qualifiers = columns.get(family.bytes());
    if (qualifiers != null && !qualifiers.isEmpty()) {
      if (raw) {
        throw new DoNotRetryIOException(
            "Cannot specify any column for a raw scan; name whole families");
      }
      read.columns(qualifiers);
    }
    TimeRange range = timesByFamily.getOrDefault(family.bytes(), times);
    read.timeRange(range.getMin(), range.getMax());
    // Versions count after the filter, except under NEW_VERSION_BEHAVIOR.
    if (!filtered || (family.writeOrder() && !raw)) {
      read.versions(Math.max(1, versions));
    }
    return read;
  }
}
