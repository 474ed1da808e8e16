package io.stele.engine.internal.state;

import io.stele.engine.internal.log.LiveLog;
import io.stele.engine.internal.memtable.Memtable;
import io.stele.engine.internal.process.SharedPage;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.List;

/** Fsyncs the log. Threads that wait meanwhile share the next fsync. */
public final class LogSync {
  private final LiveLog log;
  private final SharedPage page;
  private final StoreHealth health;
  private final LiveState liveState;
  private final DiskReserve reserve;
  private final SyncGroup group = new SyncGroup(this::syncPublished);

  public LogSync(
      LiveLog log, SharedPage page, StoreHealth health, LiveState liveState, DiskReserve reserve) {
    this.reserve = reserve;
    this.log = log;
    this.page = page;
    this.health = health;
    this.liveState = liveState;
  }

  /** Makes all that has been published so far survive a power loss. */
  public void syncAll() throws IOException {
    syncTo(page.logEnd());
  }

  /** Makes the log survive a power loss up to a published position. */
  public void syncTo(long position) throws IOException {
    if (page.synced() < position) {
      group.await(() -> page.synced() >= position);
    }
  }

  /** Returns the position up to which the log survives a power loss. */
  public long synced() {
    return page.synced();
  }

  /** Makes the names of all segments survive a power loss, even of empty ones. */
  public void syncDirectory() throws IOException {
    health.sync(log.segments().directory());
  }

  private void syncPublished() throws IOException {
    checkHealthy();
    long synced = page.synced();
    long end = page.logEnd();
    try {
      // Space that was set aside is not always enough, as under an overlay of Btrfs.
      reserve.spendOn(log::drain);
      List<Memtable> unflushed = liveState.latest().memtables();
      if (synced < unflushed.get(0).start()) {
        syncFlushed();
      }
      sync(unflushed, synced);
    } finally {
      // An fsync is worth nothing if the file is no longer the store's.
      health.check();
    }
    checkHealthy();
    page.raiseSynced(end);
  }

  /**
   * Throws if the store is no longer this process's, or if an fsync has failed: the system may have
   * dropped what it could not write.
   */
  public void checkHealthy() throws IOException {
    health.checkWritable();
  }

  /** A flush's files are fsynced, but the catalog that names them may only just be renamed. */
  private void syncFlushed() throws IOException {
    health.sync(health.directory());
  }

  private void sync(List<Memtable> segments, long synced) throws IOException {
    for (int i = 0; i < segments.size(); i++) {
      if (i + 1 == segments.size() || segments.get(i + 1).start() > synced) {
        sync(log.segments().segment(segments.get(i).start()), segments.get(i).start());
      }
    }
    if (segments.get(segments.size() - 1).start() >= synced) {
      sync(log.segments().directory(), Long.MAX_VALUE);
    }
  }

  private void sync(Path path, long start) throws IOException {
    try {
      health.sync(path);
    } catch (FileSystemException notOpened) {
      if (start >= liveState.catalog().floor()) {
        throw notOpened;
      }
      syncFlushed();
    }
  }
}
