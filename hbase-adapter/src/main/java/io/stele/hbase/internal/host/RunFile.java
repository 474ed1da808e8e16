package io.stele.hbase.internal.host;

import io.stele.engine.TableHost;
import io.stele.hbase.internal.layout.FamilyLayout;
import io.stele.hbase.internal.read.KeyValues;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.regionserver.StoreFile;
import org.apache.hadoop.hbase.util.Bytes;

/** A run, as the store file that hooks see. It is no HFile, and has no path. */
@SuppressWarnings("deprecation") // The interface has such a method.
record RunFile(HostedRegion region, String family, TableHost.Run run) implements StoreFile {
  /** Returns runs in HBase's order, which is the reverse of the engine's. */
  static List<RunFile> oldestFirst(HostedRegion region, String family, List<TableHost.Run> runs) {
    List<RunFile> files =
        new ArrayList<>(runs.stream().map(run -> new RunFile(region, family, run)).toList());
    Collections.reverse(files);
    return Collections.unmodifiableList(files);
  }

  /** Returns all of a region's runs of a family. */
  static List<RunFile> allOf(HostedRegion region, String family) {
    try {
      return oldestFirst(region, family, region.table.claim().runsOf(region.tablet().id(), family));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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
    try {
      FamilyLayout layout = region.table.handle.layout().family(Bytes.toBytes(family));
      return region
          .table
          .claim()
          .firstCell(region.tablet().id(), family, run)
          .map(cell -> KeyValues.copy(layout, cell.row(), cell));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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
