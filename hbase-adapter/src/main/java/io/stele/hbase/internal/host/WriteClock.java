package io.stele.hbase.internal.host;

import io.stele.engine.CellKind;
import io.stele.engine.Edit;
import io.stele.hbase.internal.layout.FamilyLayout;
import io.stele.hbase.internal.layout.TableLayout;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;

/**
 * Gives a table's writes their timestamps. Hooks see those before the commit, so the store cannot
 * assign them. Calls without a network often share a millisecond, in which a marker would hide the
 * next put, and a put would replace the last version. Such a put waits for the next millisecond.
 */
final class WriteClock {
  /** A test's clock may stand still. The write then goes ahead, as in HBase. */
  private static final long LONGEST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

  // Guarded by this: the rows that have a marker or a kept version at that time.
  private long millisecond;
  private final Set<ByteBuffer> taken = new HashSet<>();

  /** Those of them that only increments and appends have taken, which share a millisecond. */
  private final Set<ByteBuffer> shared = new HashSet<>();

  /** Returns the time for mutations whose rows are locked. */
  long timeFor(List<Mutation> mutations) {
    long start = System.nanoTime();
    while (true) {
      // Read under the monitor, or another write could end the millisecond before it is looked up.
      synchronized (this) {
        long now = EnvironmentEdgeManager.currentTime();
        if (!collides(mutations, now) || System.nanoTime() - start >= LONGEST_WAIT_NANOS) {
          return now;
        }
      }
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  private boolean collides(List<Mutation> mutations, long now) {
    if (now == millisecond) {
      for (Mutation mutation : mutations) {
        ByteBuffer row = ByteBuffer.wrap(mutation.getRow());
        if (!(mutation instanceof Delete)
            && taken.contains(row)
            && !(Mutations.isDelta(mutation) && shared.contains(row))
            && Mutations.needsTimestamp(mutation)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Notes what has been committed, before its rows are unlocked. */
  synchronized void written(List<Edit> edits, TableLayout layout, long given, boolean deltas) {
    // A hook may have given the cells a later time of its own.
    long now =
        edits.stream().allMatch(edit -> edit.timestamp() <= given)
            ? given
            : EnvironmentEdgeManager.currentTime();
    for (Edit edit : edits) {
      if (edit.timestamp() == now && (edit.kind() != CellKind.PUT || keepsVersions(layout, edit))) {
        // A slow writer's millisecond is over, and must not displace the present one.
        if (now != millisecond) {
          if (now < millisecond && millisecond <= EnvironmentEdgeManager.currentTime()) {
            return;
          }
          millisecond = now;
          taken.clear();
          shared.clear();
        }
        ByteBuffer row = ByteBuffer.wrap(edit.row());
        boolean first = taken.add(row);
        if (!deltas || edit.kind() != CellKind.PUT) {
          shared.remove(row);
        } else if (first) {
          shared.add(row);
        }
      }
    }
  }

  private static boolean keepsVersions(TableLayout layout, Edit edit) {
    for (FamilyLayout family : layout.families()) {
      if (family.name().equals(edit.family())) {
        return family.keepsVersions();
      }
    }
    return false;
  }
}
