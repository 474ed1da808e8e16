package io.stele.engine;

import static io.stele.engine.Stores.F;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Short forms for tests that read change streams. */
final class Streams {
  private Streams() {}

  /** Reads until the reader has caught up. */
  static List<Change> rest(ChangeReader reader) throws IOException {
    List<Change> changes = new ArrayList<>();
    while (reader.next(Duration.ZERO) instanceof Change change) {
      changes.add(change);
    }
    return changes;
  }

  static List<Change> read(Store store, String table, ChangeQuery query) throws IOException {
    return rest(store.changes(table, query.untilNow()));
  }

  static List<String> rows(List<Change> changes) {
    return changes.stream().map(change -> new String(change.row(), UTF_8)).toList();
  }

  /**
   * Checks that a table's stream gives just the puts that its family {@code f} still stores,
   * garbage included. It must have no delete markers.
   */
  static void checkAgainstTable(Store store, String table) throws IOException {
    Model replayed = new Model(Family.named(F));
    read(store, table, new ChangeQuery())
        .forEach(change -> change.edits().forEach(replayed::apply));
    List<Model.Seen> stored = new ArrayList<>();
    try (View view = store.view()) {
      Rows rows = view.scan(table, new Read().raw(true));
      for (Row row = rows.next(); row != null; row = rows.next()) {
        row.families().get(F).forEach(cell -> stored.add(Model.Seen.of(cell)));
      }
    }
    assertThat(
            replayed.read(new Read(), System.currentTimeMillis()).values().stream()
                .flatMap(List::stream)
                .map(
                    put -> Model.Seen.of(put.row(), put.qualifier(), put.timestamp(), put.value())))
        .as("the replayed stream")
        .containsExactlyElementsOf(stored);
  }
}
