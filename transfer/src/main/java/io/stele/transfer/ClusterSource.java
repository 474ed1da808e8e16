package io.stele.transfer;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RegionInfoBuilder;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.regionserver.HRegionFileSystem;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos;
import org.apache.hadoop.hbase.util.CommonFSUtils;
import org.apache.hadoop.hbase.util.FSTableDescriptors;
import org.apache.hadoop.hbase.util.FSUtils;
import org.apache.hadoop.hbase.wal.AbstractFSWALProvider;
import org.jspecify.annotations.Nullable;

/**
 * The directory of an HBase that has stopped or was killed. It is read as HBase would recover it:
 *
 * <ol>
 *   <li>{@link MetaContents} tells the tables and their regions, from meta's files and its logs.
 *   <li>{@link RegionFiles} finds each store's files, and so which edits are flushed.
 *   <li>{@link WalReplay} takes the later ones from all logs, in one pass.
 * </ol>
 */
final class ClusterSource implements ImportSource {
  @SuppressWarnings("deprecation") // HBase 3 has no such table.
  private static final TableName NAMESPACES = TableName.NAMESPACE_TABLE_NAME;

  private final SourceRoot root;
  private final Consumer<String> progress;
  private final WalDirectory logs;
  private final Map<Path, List<Long>> logLengths;
  private final WalReplay replay;
  private final RegionFiles regionFiles;
  private final MetaContents meta;
  private final List<SourceStore> namespaceStores = new ArrayList<>();
  private @Nullable Map<TableName, String> restores;

  ClusterSource(SourceRoot root, boolean stopped, Consumer<String> progress) throws IOException {
    this.root = root;
    this.progress = progress;
    List<String> snapshots = SnapshotSource.names(root);
    if (!root.files().exists(new Path(root.path(), HConstants.BASE_NAMESPACE_DIR))) {
      throw new IOException(
          root.path()
              + " has no tables."
              + (snapshots.isEmpty()
                  ? ""
                  : " Name one of its snapshots with --snapshot: " + String.join(", ", snapshots)));
    }
    logs = WalDirectory.of(root);
    checkNotRunning(stopped);
    logLengths = logs.lengths();
    try (WalReplay metaReplay = new WalReplay(root)) {
      meta = MetaContents.read(new RegionFiles(root, logs, metaReplay), progress);
    }
    replay = new WalReplay(root);
    regionFiles = new RegionFiles(root, logs, replay);
    checkMetaHasNotLostItsLog();
  }

  private void checkNotRunning(boolean stated) throws IOException {
    for (Path log : logs.unclosed()) {
      LogWriters.Finding writer = LogWriters.find(log);
      if (writer instanceof LogWriters.Running process) {
        throw running("Process " + process.pid() + " writes to its logs");
      }
      if (writer instanceof LogWriters.Unseen unseen && !stated) {
        throw new IOException(
            "HBase may still be running in %s: the server %s has not closed its log, and %s. If HBase is stopped or was killed, give --stopped. If it runs, take a snapshot and give --snapshot."
                .formatted(root.path(), log.getParent().getName(), unseen.reason()));
      }
    }
  }

  /**
   * Without its log, meta may be as the last shutdown left it, and so call regions closed that were
   * opened since. An opening leaves no trace in their own files. Only the master then knows.
   */
  private void checkMetaHasNotLostItsLog() throws IOException {
    RegionInfo region = RegionInfoBuilder.FIRST_META_REGIONINFO;
    long noted = regionFiles.lastOpenedOrClosed(region);
    if (noted < 0 || !logs.logs(true).isEmpty() || regionFiles.hasRecoveredEdits(region)) {
      return;
    }
    String doubt;
    try {
      if (MasterStore.of(root, logs, progress).showsMetaClosed(noted)) {
        return;
      }
      doubt = "The master's files show no clean shutdown";
    } catch (IOException e) {
      doubt = "The master's files cannot show a clean shutdown (%s)".formatted(e.getMessage());
    }
    logs.tolerateAbsence(root, "%s, and %s has no log of hbase:meta".formatted(doubt, logs.path()));
  }

  private IOException running(String evidence) {
    return new IOException(
        "HBase is still running in %s. %s. Stop it, or take a snapshot and give --snapshot."
            .formatted(root.path(), evidence));
  }

  @Override
  public List<TableName> tables() throws IOException {
    SortedSet<TableName> tables = new TreeSet<>(meta.regions().keySet());
    // HBase's own listing takes the root's name for a pattern.
    for (FileStatus namespace :
        root.files().list(new Path(root.path(), HConstants.BASE_NAMESPACE_DIR))) {
      for (Path directory : FSUtils.getLocalTableDirs(root.files(), namespace.getPath())) {
        TableName table = CommonFSUtils.getTableName(directory);
        if (descriptor(table) != null) {
          tables.add(table);
        }
      }
    }
    List<String> own =
        tables.stream()
            .filter(
                table ->
                    table.isSystemTable()
                        && !TableName.isMetaTableName(table)
                        && !table.equals(NAMESPACES))
            .map(TableName::getNameAsString)
            .toList();
    if (!own.isEmpty()) {
      root.notes()
          .accept(
              "Left out: %s. HBase's grants, labels and quotas do not hold in Stele."
                  .formatted(String.join(", ", own)));
    }
    return tables.stream().filter(table -> !table.isSystemTable()).toList();
  }

  private @Nullable TableDescriptor descriptor(TableName table) throws IOException {
    return FSTableDescriptors.getTableDescriptorFromFs(root.files(), root.path(), table);
  }

  @Override
  public FoundTable table(TableName name) throws IOException {
    TableDescriptor descriptor = descriptor(name);
    Map<RegionInfo, Long> listed = meta.regions().get(name);
    if (descriptor == null) {
      throw new IOException(
          listed == null
              ? "There is no such table in " + root.path() + "."
              : "Its descriptor in %s is missing or damaged."
                  .formatted(CommonFSUtils.getTableDir(root.path(), name)));
    }
    // Only a disabled table can be restored. Others need not depend on the master's files.
    if (meta.disabled().contains(name)) {
      checkNotHalfRestored(name);
    }
    List<RegionInfo> regions = FoundTable.chain(listed == null ? onDisk(name) : listed.keySet());
    List<SourceStore> stores = new ArrayList<>();
    for (RegionInfo region : regions) {
      progress.accept("Listing the files of " + region.getRegionNameAsString());
      // A daughter that was never opened has 1.
      long opened = listed == null ? 0 : listed.getOrDefault(region, 0L);
      long noted = regionFiles.lastOpenedOrClosed(region);
      if (opened > Math.max(1, noted + 1)) {
        logs.tolerateAbsence(
            root, logs.path() + " has no record of the last opening of " + region.getEncodedName());
      } else if (noted >= 0 && opened == noted + 1 && hasLostItsLog(region)) {
        // A closing would have noted a later id than the opening did.
        logs.tolerateAbsence(
            root,
            "Region %s was not closed, and %s has no log"
                .formatted(region.getEncodedName(), logs.path()));
      }
      stores.addAll(regionFiles.stores(descriptor, region));
    }
    return new FoundTable(descriptor, !meta.disabled().contains(name), regions, stores);
  }

  private void checkNotHalfRestored(TableName table) throws IOException {
    if (restores == null) {
      try {
        restores = MasterStore.of(root, logs, progress).unfinishedRestores();
      } catch (IOException e) {
        root.tolerate(
            "The master's procedures cannot be read, and so a disabled table may be half restored. "
                + e.getMessage(),
            "takes such tables as they are");
        restores = Map.of();
      }
    }
    String snapshot = restores.get(table);
    if (snapshot != null) {
      root.tolerate(
          "HBase stopped while it restored %s from a snapshot. Import that with --snapshot %s."
              .formatted(table, snapshot),
          "takes the table as it is, with cells from before and after");
    }
  }

  /** A kill leaves an open region's log, until a recovery splits it into recovered edits. */
  private boolean hasLostItsLog(RegionInfo region) throws IOException {
    return logLengths.keySet().stream().allMatch(AbstractFSWALProvider::isMetaFile)
        && !regionFiles.hasRecoveredEdits(region)
        && !regionFiles.hasRecoveredEdits(RegionInfoBuilder.FIRST_META_REGIONINFO);
  }

  private List<RegionInfo> onDisk(TableName table) throws IOException {
    root.tolerate(
        "hbase:meta lacks %s: the table is half made or half dropped, or meta was lost."
            .formatted(table),
        "takes the regions that the table's directory has");
    List<RegionInfo> regions = new ArrayList<>();
    for (Path directory :
        FSUtils.getRegionDirs(root.files(), CommonFSUtils.getTableDir(root.path(), table))) {
      regions.add(HRegionFileSystem.loadRegionInfoFileContent(root.files(), directory));
    }
    return regions;
  }

  @Override
  public void readLogs() throws IOException {
    if (meta.regions().containsKey(NAMESPACES)) {
      try {
        namespaceStores.addAll(table(NAMESPACES).stores());
      } catch (IOException e) {
        root.tolerate(
            "%s cannot be read. %s".formatted(NAMESPACES, e.getMessage()),
            "makes the namespaces without their settings");
      }
    }
    for (List<Path> log : logs.logs(false)) {
      replay.read(logs.files(), log, progress);
    }
  }

  @Override
  public List<NamespaceDescriptor> namespaces() throws IOException {
    List<NamespaceDescriptor> namespaces = new ArrayList<>();
    for (SourceStore store : namespaceStores) {
      SystemRows.scan(
          root,
          store,
          row ->
              namespaces.add(
                  ProtobufUtil.toNamespaceDescriptor(
                      HBaseProtos.NamespaceDescriptor.parseFrom(row.value()))));
    }
    return namespaces;
  }

  @Override
  public void checkUnchanged() throws IOException {
    if (!logs.lengths().equals(logLengths)) {
      throw running("Its logs changed during the import");
    }
  }

  @Override
  public void close() throws IOException {
    replay.close();
  }
}
