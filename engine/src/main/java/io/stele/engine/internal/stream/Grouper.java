package io.stele.engine.internal.stream;

import io.stele.engine.internal.cell.Entry;
import io.stele.engine.internal.log.LogRecord;
import io.stele.engine.internal.log.Origin;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Groups cells into changes. A token counts changes, so a record must always give the same ones.
 */
final class Grouper {
  /** Bounds the heap that a change takes in a flush and in a reader. */
  private static final int MOST_BYTES = 1 << 20;

  private final List<StoredChange> done = new ArrayList<>();
  private @Nullable StoredChange open;
  private long bytes;
  private long position = -1;
  private long nextIndex;

  /** Adds what a record does to some families. */
  void add(LogRecord record, Set<Long> familyIds) {
    Origin origin = record.origin();
    String tag = record.tag();
    if (origin == Origin.LOST) {
      start(record.position(), record.commitTime(), origin, tag, new byte[0]);
    }
    record.forEachRun(
        (familyId, row, run) -> {
          if (!familyIds.contains(familyId)) {
            return;
          }
          if (run.end() - run.offset() < MOST_BYTES) {
            add(
                record.position(),
                run.commitTime(),
                origin,
                tag,
                row,
                new StoredChange.Part(
                    familyId, run.record(), run.offset(), run.end() - run.offset()));
            return;
          }
          for (Entry cell : run.decode(row)) {
            add(
                record.position(),
                run.commitTime(),
                origin,
                tag,
                row,
                StoredChange.Part.of(familyId, cell, run.commitTime()));
          }
        });
    end();
  }

  void add(long at, long time, Origin origin, String tag, byte[] row, StoredChange.Part part) {
    StoredChange change = open;
    if (change == null
        || change.origin() != origin
        || bytes >= MOST_BYTES
        || !Arrays.equals(change.row(), row)) {
      change = start(at, time, origin, tag, row);
    }
    change.parts().add(part);
    bytes += part.length();
  }

  private StoredChange start(long at, long time, Origin origin, String tag, byte[] row) {
    end();
    nextIndex = at == position ? nextIndex : 0;
    position = at;
    open = new StoredChange(at, nextIndex++, time, origin, tag, row, new ArrayList<>());
    return open;
  }

  /** Ends the change under way. */
  void end() {
    if (open != null) {
      done.add(open);
    }
    open = null;
    bytes = 0;
  }

  /** Returns the changes that have ended. The caller removes those that it has dealt with. */
  List<StoredChange> done() {
    return done;
  }
}
