package io.stele.transfer;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.regionserver.wal.AbstractProtobufWALReader;
import org.apache.hadoop.hbase.util.CommonFSUtils;
import org.apache.hadoop.hbase.wal.AbstractFSWALProvider;
import org.apache.hadoop.hbase.wal.WAL;

/** A cluster's {@code hbase.wal.dir}, which is its root unless that key is set. */
record WalDirectory(ReadOnlyFileSystem files, Path path) {
  static WalDirectory of(SourceRoot root) throws IOException {
    String given = root.conf().getTrimmed(CommonFSUtils.HBASE_WAL_DIR, "");
    Path path = given.isEmpty() ? root.path() : HadoopPaths.parse(given, root.conf());
    WalDirectory logs = new WalDirectory(new ReadOnlyFileSystem(path, root.conf()), path);
    if (!logs.files.exists(logs.live())
        && !logs.files.exists(new Path(path, HConstants.HREGION_OLDLOGDIR_NAME))) {
      logs.tolerateAbsence(root, path + " has no " + HConstants.HREGION_LOGDIR_NAME);
    }
    return logs;
  }

  /** Refuses to go on without the logs, unless the user has asked to salvage. */
  void tolerateAbsence(SourceRoot root, String evidence) throws IOException {
    root.tolerate(
        "%s, so HBase's latest edits may lie elsewhere. Give their directory with -D %s=DIR."
            .formatted(evidence, CommonFSUtils.HBASE_WAL_DIR),
        "goes without them");
  }

  private Path live() {
    return new Path(path, HConstants.HREGION_LOGDIR_NAME);
  }

  /** Those of servers that are being recovered too. What is in oldWALs is all flushed or split. */
  private List<FileStatus> all() throws IOException {
    List<FileStatus> all = new ArrayList<>();
    for (FileStatus server : files.list(live())) {
      if (server.isDirectory()) {
        files.list(server.getPath()).stream()
            .filter(file -> AbstractFSWALProvider.validateWALFilename(file.getPath().getName()))
            .forEach(all::add);
      }
    }
    return all;
  }

  /** Returns each writer's files, oldest first: those of {@code hbase:meta}, or all others. */
  Collection<List<Path>> logs(boolean meta) throws IOException {
    Map<String, List<Path>> logs = new TreeMap<>();
    all().stream()
        .map(FileStatus::getPath)
        .filter(file -> AbstractFSWALProvider.isMetaFile(file) == meta)
        .sorted(Comparator.comparingLong(file -> WAL.getTimestamp(file.getName())))
        .forEach(
            file ->
                logs.computeIfAbsent(
                        file.getParent()
                            + "/"
                            + AbstractFSWALProvider.getWALPrefixFromWALName(file.getName()),
                        unused -> new ArrayList<>())
                    .add(file));
    return logs.values();
  }

  /** Returns what any write, flush or compaction changes. */
  Map<Path, List<Long>> lengths() throws IOException {
    Map<Path, List<Long>> lengths = new HashMap<>();
    for (FileStatus file : all()) {
      // HDFS tells the length of a file that is still open only to a reader.
      try (FSDataInputStream in = files.open(file.getPath())) {
        lengths.put(file.getPath(), List.of(file.getLen(), (long) in.available()));
      }
    }
    return lengths;
  }

  /** Returns the logs that a server is writing, or was writing when it was killed. */
  List<Path> unclosed() throws IOException {
    List<Path> unclosed = new ArrayList<>();
    for (FileStatus file : all()) {
      // A master renames the directory once it knows that the server is dead.
      if (!file.getPath().getParent().getName().endsWith(AbstractFSWALProvider.SPLITTING_EXT)
          && !hasTrailer(file)) {
        unclosed.add(file.getPath());
      }
    }
    return unclosed;
  }

  private boolean hasTrailer(FileStatus file) throws IOException {
    byte[] magic = AbstractProtobufWALReader.PB_WAL_COMPLETE_MAGIC;
    try (FSDataInputStream in = files.open(file.getPath())) {
      in.seek(Math.max(0, file.getLen() - magic.length));
      return Arrays.equals(in.readNBytes(magic.length + 1), magic);
    }
  }
}
