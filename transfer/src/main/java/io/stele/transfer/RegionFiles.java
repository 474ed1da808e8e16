package io.stele.transfer;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.io.FileLink;
import org.apache.hadoop.hbase.regionserver.HRegionFileSystem;
import org.apache.hadoop.hbase.regionserver.StoreFileInfo;
import org.apache.hadoop.hbase.regionserver.storefiletracker.StoreFileTracker;
import org.apache.hadoop.hbase.regionserver.storefiletracker.StoreFileTrackerFactory;
import org.apache.hadoop.hbase.util.CommonFSUtils;
import org.apache.hadoop.hbase.util.FSUtils;
import org.apache.hadoop.hbase.wal.WALSplitUtil;

/**
 * Finds what HBase would open for a region, and asks a replay for the edits that it would replay.
 */
record RegionFiles(SourceRoot root, WalDirectory logs, WalReplay replay) {
  private static final String FILE_LISTS = ".filelist";

  /** Returns a region's stores, with its recovered edits read. */
  List<SourceStore> stores(TableDescriptor table, RegionInfo region) throws IOException {
    Path directory = directory(root.path(), region);
    if (!root.files().exists(directory)) {
      root.tolerate(
          "The region's directory " + directory + " is missing.", "leaves its rows empty");
    }
    long opened = lastOpenedOrClosed(region);
    List<SourceStore> stores = new ArrayList<>();
    for (ColumnFamilyDescriptor family : table.getColumnFamilies()) {
      List<SourceFile> files = tracked(table, region, family);
      long flushed = files.stream().mapToLong(SourceFile::sequenceId).reduce(opened, Math::max);
      // A split of the logs may have stopped halfway, so its files say nothing of what is flushed.
      Path recovered = new Path(storeDirectory(region, family), HConstants.RECOVERED_HFILES_DIR);
      for (FileStatus file : root.files().list(recovered)) {
        if (file.getLen() > 0) {
          files.add(
              SourceFile.of(root, file.getPath().getName(), new FileLink(file.getPath()), null));
        }
      }
      stores.add(
          new SourceStore(region, family, files, replay.follow(region, family.getName(), flushed)));
    }
    for (Place place : places(region)) {
      for (Path edits : place.recoveredEdits()) {
        replay.read(place.files, List.of(edits), progress -> {});
      }
    }
    return stores;
  }

  /**
   * Returns the sequence id that HBase noted when it last opened or closed a region. All edits up
   * to there were flushed, also where a restore or a dropped family has since taken their files
   * away.
   */
  long lastOpenedOrClosed(RegionInfo region) throws IOException {
    long last = -1;
    for (Place place : places(region)) {
      last = Math.max(last, WALSplitUtil.getMaxRegionSequenceId(place.files, place.directory));
    }
    return last;
  }

  /** A split of the logs writes them as logs again, or as HFiles. */
  boolean hasRecoveredEdits(RegionInfo region) throws IOException {
    for (FileStatus store : root.files().list(directory(root.path(), region))) {
      if (store.isDirectory()
          && !root.files()
              .list(new Path(store.getPath(), HConstants.RECOVERED_HFILES_DIR))
              .isEmpty()) {
        return true;
      }
    }
    for (Place place : places(region)) {
      if (!place.recoveredEdits().isEmpty()) {
        return true;
      }
    }
    return false;
  }

  private record Place(ReadOnlyFileSystem files, Path directory) {
    /** HBase's own listing leaves out a file if asking for its status fails. */
    List<Path> recoveredEdits() throws IOException {
      return files.list(WALSplitUtil.getRegionDirRecoveredEditsDir(directory)).stream()
          .map(FileStatus::getPath)
          .filter(file -> file.getName().matches("-?[0-9]+"))
          .toList();
    }
  }

  /** Where one release or another keeps a region's recovered.edits. */
  private List<Place> places(RegionInfo region) {
    Set<Path> underLogs =
        new LinkedHashSet<>(
            List.of(
                directory(logs.path(), region),
                new Path(
                    logs.path(),
                    String.join(
                        Path.SEPARATOR,
                        region.getTable().getNamespaceAsString(),
                        region.getTable().getQualifierAsString(),
                        region.getEncodedName()))));
    Path underRoot = directory(root.path(), region);
    underLogs.remove(underRoot);
    List<Place> places = new ArrayList<>(List.of(new Place(root.files(), underRoot)));
    underLogs.forEach(directory -> places.add(new Place(logs.files(), directory)));
    return places;
  }

  private List<SourceFile> tracked(
      TableDescriptor table, RegionInfo region, ColumnFamilyDescriptor family) throws IOException {
    HRegionFileSystem regionFiles =
        HRegionFileSystem.create(
            root.conf(),
            root.files(),
            CommonFSUtils.getTableDir(root.path(), region.getTable()),
            region);
    List<SourceFile> files = new ArrayList<>();
    // The tracker of a replica that is not the primary only reads.
    StoreFileTracker tracker =
        StoreFileTrackerFactory.create(root.conf(), table, family, regionFiles, false);
    for (StoreFileInfo file : tracker.load()) {
      files.add(
          SourceFile.of(
              root,
              region,
              family.getNameAsString(),
              file.getPath().getName(),
              file.isReference() ? file.getReference().convert() : null));
    }
    if (files.isEmpty() && !tracker.requireWritingToTmpDirFirst()) {
      checkListIsNotLost(storeDirectory(region, family));
    }
    checkNoneIsEmpty(storeDirectory(region, family));
    return files;
  }

  /** HBase opens a store as empty if its lists of files are missing or cut short. */
  private void checkListIsNotLost(Path store) throws IOException {
    Path lists = new Path(store, FILE_LISTS);
    for (FileStatus list : root.files().list(lists)) {
      try (FSDataInputStream in = root.files().open(list.getPath())) {
        // A length comes before the list, and a checksum after it.
        long length = list.getLen() - 2 * Integer.BYTES;
        if (length > 0 && in.readInt() == length) {
          return;
        }
      }
    }
    if (root.files().list(store).stream().anyMatch(file -> file.isFile() && file.getLen() > 0)) {
      root.tolerate(
          "%s has no whole list of its family's files. Restore it, unless HBase was killed in the family's first flush."
              .formatted(lists),
          "goes without those files");
    }
  }

  /** HBase passes over such a file. Only where a list names the files may one be unfinished. */
  private void checkNoneIsEmpty(Path store) throws IOException {
    if (root.files().exists(new Path(store, FILE_LISTS))) {
      return;
    }
    for (FileStatus file : root.files().list(store)) {
      Path path = file.getPath();
      if (file.isFile()
          && file.getLen() == 0
          && (StoreFileInfo.isHFile(path) || StoreFileInfo.isReference(path))) {
        root.tolerate("The HFile " + path + " is empty, so its cells are lost.", "goes without it");
      }
    }
  }

  private Path storeDirectory(RegionInfo region, ColumnFamilyDescriptor family) {
    return new Path(directory(root.path(), region), family.getNameAsString());
  }

  private static Path directory(Path base, RegionInfo region) {
    return FSUtils.getRegionDirFromRootDir(base, region);
  }
}
