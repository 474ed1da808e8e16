package io.stele.hbase.internal.host;

import io.stele.engine.TableHost;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.regionserver.StoreFile;

/** A run, as the store file that hooks see. It is no HFile, and has no path. */
@SuppressWarnings("deprecation") // The interface has such a method.
record RunFile(TableHost.Run run) implements StoreFile {
  /** Returns runs in HBase's order, which is the reverse of the engine's. */
  static List<RunFile> oldestFirst(List<TableHost.Run> runs) {
    List<RunFile> files = new ArrayList<>(runs.stream().map(RunFile::new).toList());
    Collections.reverse(files);
    return Collections.unmodifiableList(files);
  }

  @Override
  public CellComparator getComparator() {
    return CellComparator.getInstance();
  }

  @Override
  public long getMaxSequenceId() {
    return run.order();
  }

  @Override
  public long getMaxMemStoreTS() {
    return run.order();
  }

  @Override
  public boolean isReference() {
    return false;
  }

  @Override
  public boolean isHFile() {
    return false;
  }

  @Override
  public boolean isMajorCompactionResult() {
    return run.major();
  }

  @Override
  public boolean excludeFromMinorCompaction() {
    return false;
  }

  @Override
  public long getModificationTimeStamp() {
    return run.time();
  }

  @Override
  public long getModificationTimestamp() {
    return run.time();
  }

  @Override
  public String toStringDetailed() {
    return run.toString();
  }

  @Override
  public OptionalLong getMinimumTimestamp() {
    return OptionalLong.empty();
  }

  @Override
  public OptionalLong getMaximumTimestamp() {
    return OptionalLong.empty();
  }

  @Override
  public boolean isBulkLoadResult() {
    throw RegionFigures.absent("StoreFile.isBulkLoadResult");
  }

  @Override
  public OptionalLong getBulkLoadTimestamp() {
    throw RegionFigures.absent("StoreFile.getBulkLoadTimestamp");
  }

  @Override
  public Optional<Cell> getFirstKey() {
    throw RegionFigures.absent("StoreFile.getFirstKey");
  }

  @Override
  public Optional<Cell> getLastKey() {
    throw RegionFigures.absent("StoreFile.getLastKey");
  }

  @Override
  public Path getPath() {
    throw RegionFigures.absent("StoreFile.getPath");
  }

  @Override
  public Path getEncodedPath() {
    throw RegionFigures.absent("StoreFile.getEncodedPath");
  }

  @Override
  public Path getQualifiedPath() {
    throw RegionFigures.absent("StoreFile.getQualifiedPath");
  }
}
