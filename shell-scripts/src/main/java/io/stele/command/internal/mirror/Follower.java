package io.stele.command.internal.mirror;

import io.stele.engine.Change;
import io.stele.engine.ChangeEvent;
import io.stele.engine.ChangeQuery;
import io.stele.engine.ChangeReader;
import io.stele.engine.Heartbeat;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.util.Bytes;

/** Works one connection: a batch of changes and, while a pass lasts, a range of rows, in turn. */
final class Follower {
  private static final Duration IDLE = Duration.ofMillis(250);
  private static final Duration GATHERING = Duration.ofMillis(100);

  private final Link link;
  private final Bookmark bookmark;
  private final Replica replica;
  private final ChangeReader reader;
  private long lastUserChange = -1;
  private boolean caughtUp;

  Follower(Link link, Bookmark bookmark) throws IOException {
    this.link = link;
    this.bookmark = bookmark;
    reader = link.source.changes(new ChangeQuery().from(bookmark.get().token()));
    replica = new Replica(link, bookmark, reader);
  }

  /** Returns the commit time of the last change by a user that it has applied, or -1. */
  long lastUserChange() {
    return lastUserChange;
  }

  /** Returns whether the last turn came to the stream's end. */
  boolean caughtUp() {
    return caughtUp;
  }

  /** Takes one turn, and returns what it has saved. */
  Progress step() throws IOException, InterruptedException {
    List<Change> changes = new ArrayList<>();
    ChangeEvent last = gather(changes, bookmark.get().passed() == null ? IDLE : Duration.ZERO);
    // After the changes were read, so that the copy has every family that they name.
    link.follow(bookmark);
    replica.apply(changes);
    caughtUp = last instanceof Heartbeat;
    Checkpoint reached = bookmark.get();
    if (reached.passed() != null) {
      Span span = Span.after(Bytes.toBytesBinary(reached.passed()), link.source, link.target, true);
      replica.copy(span);
      reached = bookmark.get().past(span.last(), span.here().rows().size());
    }
    bookmark.save(
        reached.at(
            last.token(),
            last instanceof Change change ? change.commitTime() : ((Heartbeat) last).time()));
    return Progress.of(bookmark.get(), link.source.info().tablets());
  }

  private ChangeEvent gather(List<Change> changes, Duration wait) throws IOException {
    ChangeEvent event = reader.next(wait);
    long deadline = System.nanoTime() + GATHERING.toNanos();
    long bytes = 0;
    while (event instanceof Change change) {
      changes.add(change);
      lastUserChange = change.isSystemTransaction() ? lastUserChange : change.commitTime();
      bytes += change.edits().stream().mapToLong(Cells::size).sum();
      if (changes.size() == Cells.BATCH_ROWS
          || bytes >= Cells.BATCH_BYTES
          || System.nanoTime() - deadline > 0) {
        break;
      }
      event = reader.next(Duration.ZERO);
    }
    return event;
  }
}
