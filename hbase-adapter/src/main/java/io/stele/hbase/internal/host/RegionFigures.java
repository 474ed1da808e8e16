package io.stele.hbase.internal.host;

import io.stele.engine.TabletUsage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.regionserver.Region;
import org.apache.hadoop.hbase.regionserver.RowProcessor;

/** The part of {@link Region} that tells of its load, and the part that needs HBase's files. */
@SuppressWarnings("deprecation") // The interface has such methods.
abstract class RegionFigures implements Region {
  abstract TabletUsage usage() throws IOException;

  static UnsupportedOperationException absent(String method) {
    return new UnsupportedOperationException(
        method + " needs a part of HBase's region server that Stele does not have");
  }

  TabletUsage figures() {
    try {
      return usage();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public long getReadRequestsCount() {
    return figures().reads();
  }

  @Override
  public long getWriteRequestsCount() {
    return figures().writes();
  }

  @Override
  public long getMemStoreDataSize() {
    return figures().families().values().stream()
        .mapToLong(TabletUsage.FamilyUsage::memtableBytes)
        .sum();
  }

  @Override
  public long getMemStoreHeapSize() {
    return getMemStoreDataSize();
  }

  /** Memtables are on the heap. */
  @Override
  public long getMemStoreOffHeapSize() {
    return 0;
  }

  /** Every write is logged. */
  @Override
  public long getNumMutationsWithoutWAL() {
    return 0;
  }

  @Override
  public long getDataInMemoryWithoutWAL() {
    return 0;
  }

  /** Each read sees the latest files. */
  @Override
  public boolean refreshStoreFiles() {
    return false;
  }

  @Override
  public int getMinBlockSizeBytes() {
    return getStores().stream()
        .mapToInt(store -> store.getColumnFamilyDescriptor().getBlocksize())
        .min()
        .orElseThrow();
  }

  @Override
  public void onConfigurationChange(Configuration conf) {
    throw absent("Region.onConfigurationChange");
  }

  @Override
  public List<String> getStoreFileList(byte[][] families) {
    throw absent("Region.getStoreFileList");
  }

  @Override
  public long getMaxFlushedSeqId() {
    throw absent("Region.getMaxFlushedSeqId");
  }

  @Override
  public long getOldestHfileTs(boolean majorOnly) {
    throw absent("Region.getOldestHfileTs");
  }

  @Override
  public Map<byte[], Long> getMaxStoreSeqId() {
    throw absent("Region.getMaxStoreSeqId");
  }

  @Override
  public long getEarliestFlushTimeForAllStores() {
    throw absent("Region.getEarliestFlushTimeForAllStores");
  }

  @Override
  public long getFilteredReadRequestsCount() {
    throw absent("Region.getFilteredReadRequestsCount");
  }

  @Override
  public long getBlockedRequestsCount() {
    throw absent("Region.getBlockedRequestsCount");
  }

  @Override
  public long getCheckAndMutateChecksPassed() {
    throw absent("Region.getCheckAndMutateChecksPassed");
  }

  @Override
  public long getCheckAndMutateChecksFailed() {
    throw absent("Region.getCheckAndMutateChecksFailed");
  }

  @Override
  public void processRowsWithLocks(RowProcessor<?, ?> processor) {
    throw absent("Region.processRowsWithLocks");
  }

  @Override
  public void processRowsWithLocks(RowProcessor<?, ?> processor, long group, long nonce) {
    throw absent("Region.processRowsWithLocks");
  }

  @Override
  public void processRowsWithLocks(
      RowProcessor<?, ?> processor, long timeout, long group, long nonce) {
    throw absent("Region.processRowsWithLocks");
  }
}
