package io.stele.engine.internal.state;

import io.stele.engine.Batch;
import io.stele.engine.CellKind;
import io.stele.engine.Edit;
import io.stele.engine.Store;
import io.stele.engine.View;
import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.catalog.Table;
import io.stele.engine.internal.catalog.Tablet;
import io.stele.engine.internal.io.Encoder;
import io.stele.engine.internal.log.LogRecord;
import io.stele.engine.internal.log.Origin;
import io.stele.engine.internal.memtable.Memtable;
import io.stele.engine.internal.process.Pause;
import io.stele.engine.internal.process.ProcessLock;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Orders all writes and schema changes, under the writer lock, and gives each its time. */
public final class Writer {
  /** How long a clock that shows no next millisecond is waited for. */
  private static final long TICK_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  private static final int SCRATCH_BYTES = 1 << 20;

  /** Work to do with all writers held off. */
  @FunctionalInterface
  public interface Exclusive {
    boolean run() throws IOException;
  }

  /** Work whose writes bypass the log. */
  @FunctionalInterface
  public interface Unlogged {
    /**
     * Does the work.
     *
     * @param positions those of empty records, all in sealed memtables
     * @param beat tells those who wait that the work makes progress
     */
    void run(List<Long> positions, Runnable beat) throws IOException;
  }

  private final Parts parts;
  private final Follower follower;
  private final LogSync sync;
  private final long memtableBytes;
  private final Runnable afterRoll;
  private final ProcessLock lock;

  /** Guarded by the lock. */
  private final Encoder scratch = new Encoder(SCRATCH_BYTES);

  public Writer(
      Parts parts, Follower follower, LogSync sync, long memtableBytes, Runnable afterRoll) {
    this.parts = parts;
    this.follower = follower;
    this.sync = sync;
    this.memtableBytes = memtableBytes;
    this.afterRoll = afterRoll;
    lock =
        new ProcessLock(
            ProcessLock.Kind.WRITER, parts.page(), parts.lockFile(), () -> repair(parts));
  }

  /** A dead writer may have left an unpublished record, or a schema change that is not durable. */
  private static void repair(Parts parts) throws IOException {
    long segment = parts.page().logSegment();
    parts.log().truncate(segment, parts.page().logEnd());
    // A whole record that came back after a power loss would hide the next segment.
    parts.sync(parts.log().segment(segment));
    // A segment that was made and never published would seem to cut the live one short.
    long end = parts.page().logEnd();
    if (end > segment) {
      Files.deleteIfExists(parts.log().segment(end));
      parts.sync(parts.log().directory());
    }
    parts.sync(parts.directory());
    parts.page().announceCatalog(parts.catalogFile().read().version());
  }

  /** Applies a batch, unless it has a put and {@code noRoom} says why there can be none. */
  public void write(Batch batch, @Nullable IOException noRoom) throws IOException {
    commit(time -> batch, Origin.USER, noRoom);
  }

  /** The same for a read-modify-write. */
  public <T> T update(Store.Update<T> update, Origin origin, @Nullable IOException noRoom)
      throws IOException {
    List<T> result = new ArrayList<>(1);
    commit(
        time -> {
          Batch batch = new Batch();
          result.clear();
          try (View view = follower.view(time)) {
            result.add(update.apply(view, batch));
          }
          return batch;
        },
        origin,
        noRoom);
    return result.get(0);
  }

  /** Seals the active memtable, unless it is empty. Returns the position of the log's end. */
  public long roll() throws IOException {
    lock.lock();
    try {
      follower.roll();
      return parts.page().logEnd();
    } finally {
      lock.unlock();
    }
  }

  /**
   * Runs work that comes after all writes so far, also across a power loss, and before all later.
   */
  public boolean exclusively(Exclusive work) throws IOException {
    sync.syncAll();
    lock.lock();
    try {
      sync.checkHealthy();
      sync.syncAll();
      return work.run();
    } finally {
      lock.unlock();
    }
  }

  /** Gives work {@code count} places in the order of writes, and holds later writes off. */
  public void reserve(int count, Unlogged work) throws IOException {
    exclusively(
        () -> {
          long time = Math.max(parts.clock().getAsLong(), follower.latest().lastCommitTime());
          List<Long> positions = new ArrayList<>();
          while (positions.size() < count) {
            positions.add(parts.page().logEnd());
            appendEmpty(time);
          }
          follower.roll();
          work.run(positions, lock::beat);
          return true;
        });
  }

  /**
   * A boundary in the log. All writes before it have commit times up to {@code time}, and all after
   * it later ones.
   */
  public record Cut(long position, long time, Catalog catalog) {}

  /** Seals the active memtable at the end of a millisecond. */
  public Cut cut() throws IOException {
    lock.lock();
    try {
      follower.roll();
      State state = follower.latest();
      Cut cut =
          new Cut(
              parts.page().logEnd(),
              Math.max(parts.clock().getAsLong(), state.lastCommitTime()),
              state.catalog());
      awaitClockPast(cut.time);
      if (parts.clock().getAsLong() <= cut.time) {
        sync.checkHealthy();
        appendEmpty(cut.time + 1);
      }
      return cut;
    } finally {
      lock.unlock();
    }
  }

  private void appendEmpty(long time) throws IOException {
    follower.append(
        LogRecord.encode(
            new Batch(),
            new long[0],
            parts.page().logEnd(),
            time,
            Origin.USER,
            follower.latest().catalog().logSeal(),
            scratch));
  }

  /**
   * Returns whether no process is in the middle of a write. One that died there is cleared up
   * after.
   */
  public boolean isIdle() throws IOException {
    if (lock.isFree()) {
      return true;
    }
    boolean taken = lock.tryLock();
    if (taken) {
      lock.unlock();
    }
    return taken;
  }

  /** Tells those who wait that work under {@link #exclusively} makes progress. */
  public void beat() {
    lock.beat();
  }

  /** Returns whether the next write would seal a memtable. */
  public boolean isFull(Memtable memtable) {
    return memtable.heapBytes() >= memtableBytes;
  }

  public void close() {
    lock.close();
  }

  @FunctionalInterface
  private interface Plan {
    Batch batchFor(long time) throws IOException;
  }

  private void commit(Plan plan, Origin origin, @Nullable IOException noRoom) throws IOException {
    long earliest = 0;
    while (true) {
      long time;
      long end;
      Batch batch;
      boolean committed;
      lock.lock();
      try {
        sync.checkHealthy();
        State state = stateWithRoom();
        time = Math.max(Math.max(parts.clock().getAsLong(), earliest), state.lastCommitTime());
        batch = plan.batchFor(time);
        committed = append(batch, origin, state, time, noRoom);
        end = parts.page().logEnd();
      } finally {
        lock.unlock();
      }
      if (committed) {
        if (batch.isFsync()) {
          sync.syncTo(end);
        }
        return;
      }
      awaitClockPast(time);
      earliest = time + 1;
    }
  }

  private State stateWithRoom() throws IOException {
    State state = follower.latest();
    if (!isFull(state.active())) {
      return state;
    }
    follower.roll();
    afterRoll.run();
    return follower.latest();
  }

  /** Returns false, with nothing written, if the batch has to wait for the next millisecond. */
  private boolean append(
      Batch batch, Origin origin, State state, long time, @Nullable IOException noRoom)
      throws IOException {
    List<Edit> edits = batch.edits();
    if (edits.isEmpty()) {
      return true;
    }
    long[] familyIds = new long[edits.size()];
    List<Tablet> touched = new ArrayList<>();
    Edit last = null;
    boolean puts = false;
    for (int i = 0; i < familyIds.length; i++) {
      Edit edit = edits.get(i);
      if (last != null
          && Arrays.equals(last.row(), edit.row())
          && last.family().equals(edit.family())
          && last.table().equals(edit.table())) {
        familyIds[i] = familyIds[i - 1];
      } else {
        Table table = state.catalog().enabledTable(edit.table());
        familyIds[i] = table.family(edit.family()).id();
        touched.add(table.tabletOf(edit.row()));
      }
      last = edit;
      puts |= edit.kind() == CellKind.PUT;
    }
    if (puts && noRoom != null) {
      throw noRoom;
    }
    if (Collisions.exist(edits, familyIds, state, time)) {
      return false;
    }
    LogRecord record =
        LogRecord.encode(
            batch,
            familyIds,
            parts.page().logEnd(),
            time,
            origin,
            state.catalog().logSeal(),
            scratch);
    if (puts) {
      parts.reserve().keep();
      follower.append(record);
    } else {
      parts.reserve().spendOnDeletes(() -> follower.append(record));
    }
    touched.forEach(tablet -> parts.activity().of(tablet).writes().increment());
    return true;
  }

  /**
   * Waits for the clock to pass a time. A clock that is stopped or was set back is not waited for:
   * the write then takes the next millisecond all the same, rather than lose a cell.
   */
  private void awaitClockPast(long time) {
    long start = System.nanoTime();
    while (parts.clock().getAsLong() <= time && System.nanoTime() - start < TICK_WAIT_NANOS) {
      Pause.micros(100);
    }
  }
}
