package io.stele.hbase.internal.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.stele.hbase.region.UnsupportedFeature;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactType;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.SnapshotDescription;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.util.FutureUtils;
import org.jspecify.annotations.Nullable;

/**
 * The calls of {@link Admin} that come down to another one. A few repeat a default of HBase 2.6,
 * because older clients leave them abstract.
 */
public interface ShortForms extends Admin {

  @Override
  default int getOperationTimeout() {
    return getConfiguration()
        .getInt(
            HConstants.HBASE_CLIENT_OPERATION_TIMEOUT,
            HConstants.DEFAULT_HBASE_CLIENT_OPERATION_TIMEOUT);
  }

  @Override
  default int getSyncWaitTimeout() {
    return getConfiguration().getInt("hbase.client.sync.wait.timeout.msec", 600_000);
  }

  @Override
  default List<TableDescriptor> listTableDescriptors() throws IOException {
    return listTableDescriptors(null, false);
  }

  @Override
  default TableName[] listTableNames() throws IOException {
    return listTableNames((Pattern) null, false);
  }

  @Override
  default Future<Void> createTableAsync(TableDescriptor table) throws IOException {
    return createTableAsync(table, null);
  }

  @Override
  default Future<Void> modifyTableAsync(TableDescriptor table) throws IOException {
    return modifyTableAsync(table, true);
  }

  @Override
  default boolean isTableDisabled(TableName table) throws IOException {
    return !isTableEnabled(table);
  }

  @Override
  default boolean isTableAvailable(TableName table) throws IOException {
    return tableExists(table) && isTableEnabled(table);
  }

  @Override
  default void flush(TableName table) throws IOException {
    FutureUtils.get(flushAsync(table, List.of()));
  }

  @Override
  default void flush(TableName table, byte[] family) throws IOException {
    FutureUtils.get(flushAsync(table, Collections.singletonList(family)));
  }

  @Override
  default void flushRegion(byte[] region) throws IOException {
    flushRegion(region, null);
  }

  @Override
  default void rollWALWriter(ServerName server) throws IOException {
    // A flush is what retires the log.
    flushRegionServer(server);
  }

  @Override
  default void compact(TableName table) throws IOException {
    compact(table, null, CompactType.NORMAL);
  }

  @Override
  default void compact(TableName table, byte[] family) throws IOException {
    compact(table, family, CompactType.NORMAL);
  }

  @Override
  default void compact(TableName table, CompactType type) throws IOException {
    compact(table, null, type);
  }

  @Override
  default void compactRegion(byte[] region) throws IOException {
    compactRegion(region, null);
  }

  @Override
  default void majorCompact(TableName table) throws IOException {
    majorCompact(table, null, CompactType.NORMAL);
  }

  @Override
  default void majorCompact(TableName table, byte[] family) throws IOException {
    majorCompact(table, family, CompactType.NORMAL);
  }

  @Override
  default void majorCompact(TableName table, CompactType type) throws IOException {
    majorCompact(table, null, type);
  }

  @Override
  default void majorCompactRegion(byte[] region) throws IOException {
    majorCompactRegion(region, null);
  }

  @Override
  default CompactionState getCompactionState(TableName table) throws IOException {
    return getCompactionState(table, CompactType.NORMAL);
  }

  @Override
  default void split(TableName table) throws IOException {
    split(table, null);
  }

  @Override
  default Future<Void> splitRegionAsync(byte[] region) throws IOException {
    return splitRegionAsync(region, null);
  }

  @Override
  default Future<Void> truncateRegionAsync(byte[] region) throws IOException {
    truncateRegion(region);
    return completedFuture(null);
  }

  @Override
  default void move(byte[] region) throws IOException {
    // With nowhere else to go, a region stays where it is.
    assign(region);
  }

  @Override
  default void move(byte[] region, ServerName server) throws IOException {
    move(region);
  }

  @Override
  default void offline(byte[] region) throws IOException {
    unassign(region);
  }

  @Override
  default Future<Void> snapshotAsync(SnapshotDescription snapshot) throws IOException {
    snapshot(snapshot);
    return completedFuture(null);
  }

  @Override
  @SuppressWarnings("deprecation")
  default void unassign(byte[] region, boolean force) throws IOException {
    unassign(region);
  }

  @Override
  default List<TableDescriptor> listTableDescriptors(Pattern pattern) throws IOException {
    return listTableDescriptors(pattern, false);
  }

  @Override
  default TableName[] listTableNames(Pattern pattern) throws IOException {
    return listTableNames(pattern, false);
  }

  @Override
  default Future<Void> cloneSnapshotAsync(String snapshot, TableName table) throws IOException {
    return cloneSnapshotAsync(snapshot, table, false);
  }

  @Override
  default List<SnapshotDescription> listSnapshots() throws IOException {
    return listSnapshots((Pattern) null);
  }

  @Override
  default List<SnapshotDescription> listTableSnapshots(Pattern tableNames, Pattern names)
      throws IOException {
    List<TableName> tables = List.of(listTableNames(tableNames));
    return TableLookup.list(
        listSnapshots(names).stream().filter(snapshot -> tables.contains(snapshot.getTableName())));
  }

  @Override
  default void restoreSnapshot(String snapshot, boolean failSafe, boolean restoreAcl)
      throws IOException {
    restoreSnapshot(snapshot);
  }

  @Override
  default Future<Void> cloneSnapshotAsync(String snapshot, TableName table, boolean restoreAcl)
      throws IOException {
    return cloneSnapshotAsync(snapshot, table, restoreAcl, null);
  }

  @Override
  default void execProcedure(String signature, String instance, Map<String, String> properties)
      throws IOException {
    if (!signature.equals("flush-table-proc")) {
      throw UnsupportedFeature.PROCEDURES.exception();
    }
    flush(TableName.valueOf(instance));
  }

  @Override
  default byte @Nullable [] execProcedureWithReturn(
      String signature, String instance, Map<String, String> properties) throws IOException {
    execProcedure(signature, instance, properties);
    return null;
  }

  // Older clients lack these. The calls above link there only because they are declared here.

  @Override
  void flushRegion(byte[] region, byte @Nullable [] family) throws IOException;

  @Override
  void unassign(byte[] region) throws IOException;

  @Override
  Future<Void> modifyTableAsync(TableDescriptor table, boolean reopenRegions) throws IOException;

  @Override
  Future<Void> flushAsync(TableName table, List<byte[]> families) throws IOException;

  @Override
  Future<Void> cloneSnapshotAsync(
      String snapshot, TableName table, boolean restoreAcl, @Nullable String tracker)
      throws IOException;

  // These two drop the InterruptedException that Admin declares and no implementation throws.

  @Override
  void compact(TableName table, byte @Nullable [] family, CompactType type) throws IOException;

  @Override
  void majorCompact(TableName table, byte @Nullable [] family, CompactType type) throws IOException;
}
