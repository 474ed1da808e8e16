package io.stele.engine.internal.state;

import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.process.LockFile;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A catalog version in use. While any process pins a version, its files stay on disk.
 *
 * <p>Every read takes a reference, so they are counted in <em>stripes</em>, which keeps threads off
 * each other's cache lines. The owner has one reference in each stripe, until it {@link #retire}s.
 */
final class PinnedCatalog {
  /** What {@link #retain} returns if it comes too late. */
  static final int RETIRED = -1;

  private static final int STRIPES = 16;

  /** So many ints apart, each stripe has its cache lines to itself. */
  private static final int STRIDE = 32;

  private static final Logger LOG = LoggerFactory.getLogger(PinnedCatalog.class);

  final Catalog catalog;
  private final LockFile lockFile;
  private final AtomicIntegerArray references = new AtomicIntegerArray((STRIPES + 1) * STRIDE);
  private final AtomicInteger stripesInUse = new AtomicInteger(STRIPES);

  PinnedCatalog(Catalog catalog, LockFile lockFile) {
    this.catalog = catalog;
    this.lockFile = lockFile;
    for (int stripe = 0; stripe < STRIPES; stripe++) {
      references.set(slot(stripe), 1);
    }
  }

  /** The array's first line has its length, which every access reads. */
  private static int slot(int stripe) {
    return (stripe + 1) * STRIDE;
  }

  /** Adds a reference and returns its stripe. It can fail only once the owner has retired. */
  int retain() {
    int stripe = (int) Thread.currentThread().getId() & (STRIPES - 1);
    int slot = slot(stripe);
    for (int count = references.get(slot); count > 0; count = references.get(slot)) {
      if (references.compareAndSet(slot, count, count + 1)) {
        return stripe;
      }
    }
    return RETIRED;
  }

  /** Gives up the owner's references. */
  void retire() {
    for (int stripe = 0; stripe < STRIPES; stripe++) {
      release(stripe);
    }
  }

  void release(int stripe) {
    if (references.decrementAndGet(slot(stripe)) == 0 && stripesInUse.decrementAndGet() == 0) {
      try {
        lockFile.unpin(catalog.version());
      } catch (ClosedChannelException e) {
        // Closing the store released every lock.
      } catch (IOException e) {
        LOG.warn(
            "Cannot unpin catalog version {}; its files stay until the store is closed",
            catalog.version(),
            e);
      }
    }
  }

  boolean isReleased() {
    return stripesInUse.get() == 0;
  }
}
