package io.stele.transfer;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RegionInfoBuilder;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.master.region.MasterRegionFactory;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProcedureProtos.RestoreSnapshotStateData;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ProcedureProtos.Procedure;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ProcedureProtos.ProcedureState;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.FSTableDescriptors;
import org.apache.hadoop.hbase.util.FSUtils;
import org.apache.hbase.thirdparty.com.google.protobuf.Any;

/**
 * The region in which a master keeps its procedures, from HBase 2.3 on, and meta's state, from 2.5
 * on. Its directory is laid out as a root is.
 */
record MasterStore(SourceRoot root, WalDirectory logs, Consumer<String> progress) {
  private static final RegionInfo REGION =
      RegionInfoBuilder.newBuilder(MasterRegionFactory.TABLE_NAME).setRegionId(1).build();

  /** Where a master that is starting moves the logs of the last one. */
  private static final String RECOVERED_LOGS = "recovered.wals";

  /** Where a master before 2.3 keeps its procedures. */
  private static final String OLD_STORE = "MasterProcWALs";

  static MasterStore of(SourceRoot cluster, WalDirectory clusterLogs, Consumer<String> progress) {
    SourceRoot root =
        new SourceRoot(
            cluster.conf(),
            cluster.files(),
            new Path(cluster.path(), MasterRegionFactory.MASTER_STORE_DIR),
            cluster.salvage(),
            cluster.notes());
    WalDirectory logs =
        new WalDirectory(
            clusterLogs.files(),
            new Path(clusterLogs.path(), MasterRegionFactory.MASTER_STORE_DIR));
    return new MasterStore(root, logs, progress);
  }

  /**
   * Returns the snapshot's name for each table whose restore has begun and not ended. A restore
   * swaps a table's files one by one, so nothing else tells that the table is a mix of two states.
   */
  Map<TableName, String> unfinishedRestores() throws IOException {
    Map<TableName, String> restores = new HashMap<>();
    scan(MasterRegionFactory.PROC_FAMILY, row -> add(row, restores));
    return restores;
  }

  /**
   * Returns whether meta was closed after its last opening, as far as this release can tell.
   *
   * @param noted the sequence id in meta's own files, which only a closing takes past the opening's
   */
  boolean showsMetaClosed(long noted) throws IOException {
    List<Long> openings = new ArrayList<>();
    scan(
        HConstants.CATALOG_FAMILY,
        row -> {
          byte[] opened = row.getValue(HConstants.CATALOG_FAMILY, HConstants.SEQNUM_QUALIFIER);
          if (opened != null) {
            openings.add(Bytes.toLong(opened));
          }
        });
    return openings.isEmpty() ? logs.unclosed().isEmpty() : Collections.max(openings) <= noted;
  }

  private void scan(byte[] family, SystemRows.Visitor visitor) throws IOException {
    if (!root.files().exists(FSUtils.getRegionDirFromRootDir(root.path(), REGION))) {
      if (logs.files().exists(new Path(logs.path().getParent(), OLD_STORE))) {
        return;
      }
      throw new IOException(root.path() + " is missing.");
    }
    List<List<Path>> all = new ArrayList<>();
    Path recovered = new Path(FSUtils.getRegionDirFromRootDir(logs.path(), REGION), RECOVERED_LOGS);
    logs.files().list(recovered).forEach(log -> all.add(List.of(log.getPath())));
    all.addAll(logs.logs(false));
    // Even a clean shutdown leaves the master's last log in place.
    if (all.isEmpty()) {
      throw new IOException(logs.path() + " has no log.");
    }
    try (WalReplay replay = new WalReplay(root)) {
      List<SourceStore> stores =
          new RegionFiles(root, logs, replay).stores(descriptor(family), REGION);
      for (List<Path> log : all) {
        replay.read(logs.files(), log, progress);
      }
      for (SourceStore store : stores) {
        SystemRows.scan(root, store, visitor);
      }
    }
  }

  /** Returns a descriptor with only one family. Releases before 2.5 did not store theirs. */
  private TableDescriptor descriptor(byte[] family) throws IOException {
    TableDescriptor bare =
        TableDescriptorBuilder.newBuilder(REGION.getTable())
            .setColumnFamily(ColumnFamilyDescriptorBuilder.of(family))
            .build();
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(bare);
    // Its values name the tracker of its files.
    requireNonNullElse(
            FSTableDescriptors.getTableDescriptorFromFs(
                root.files(), root.path(), REGION.getTable()),
            bare)
        .getValues()
        .forEach(table::setValue);
    return table.build();
  }

  private static void add(Result row, Map<TableName, String> restores) throws IOException {
    // A procedure that was deleted leaves an empty value.
    if (row.value().length == 0) {
      return;
    }
    Procedure procedure = Procedure.parseFrom(row.value());
    if (procedure.getState() == ProcedureState.SUCCESS
        || procedure.getState() == ProcedureState.ROLLEDBACK) {
      return;
    }
    for (Any state : procedure.getStateMessageList()) {
      if (state.is(RestoreSnapshotStateData.class)) {
        RestoreSnapshotStateData restore = state.unpack(RestoreSnapshotStateData.class);
        restores.put(
            ProtobufUtil.toTableName(restore.getModifiedTableSchema().getTableName()),
            restore.getSnapshot().getName());
      }
    }
  }
}
