package io.stele.engine;

import static io.stele.engine.Stores.F;
import static io.stele.engine.Stores.Q;
import static io.stele.engine.Stores.T;
import static io.stele.engine.Stores.bytes;
import static io.stele.engine.Stores.dump;
import static io.stele.engine.Stores.values;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shortcuts that reads and writes of much-written rows take. */
class HotRowTest {
  @TempDir Path directory;

  @Test
  void versionsWrittenInAnyOrderComeBackSorted() throws IOException {
    List<Long> timestamps =
        LongStream.range(0, 3000)
            .map(number -> number / 2)
            .boxed()
            .collect(Collectors.toCollection(ArrayList::new));
    Collections.shuffle(timestamps, new Random(1));
    SortedMap<Long, String> expected = new TreeMap<>(Comparator.reverseOrder());
    try (Store store = Stores.open(directory)) {
      int number = 0;
      for (long timestamp : timestamps) {
        expected.put(timestamp, "v" + number++);
        store.write(
            new Batch()
                .put(T, bytes("r"), F, Q, timestamp, bytes("replaced"))
                .put(T, bytes("r"), F, bytes("q" + number % 100), timestamp, Q)
                .put(T, bytes("r"), F, Q, timestamp, bytes(expected.get(timestamp))));
      }
      assertThat(values(store, "r")).containsExactlyElementsOf(expected.values());
      store.maintenance().flush();
      assertThat(values(store, "r")).containsExactlyElementsOf(expected.values());
    }
  }

  @Test
  void aMemtableAnswersAloneOnlyWhenNoFileCould() throws IOException {
    try (Store store = Stores.open(directory)) {
      for (String row : List.of("newer", "older", "deleted", "expired")) {
        store.write(new Batch().put(T, bytes(row), F, Q, 5, bytes("file")));
      }
      store.maintenance().flush();
      store.write(
          new Batch()
              .put(T, bytes("newer"), F, Q, 6, bytes("memtable"))
              .put(T, bytes("older"), F, Q, 4, bytes("memtable"))
              .put(T, bytes("deleted"), F, Q, 6, bytes("memtable"))
              .delete(T, bytes("deleted"), F, Q, CellKind.DELETE_VERSION, 6)
              .add(new Edit(T, bytes("expired"), F, Q, CellKind.PUT, 6, 1, bytes("memtable"))));
      try (View view = store.view()) {
        for (String row : List.of("newer", "older", "deleted", "expired")) {
          Read read = new Read().row(bytes(row)).columns(List.of(Q)).versions(1);
          assertThat(dump(view, T, read))
              .containsExactly(row + (row.equals("newer") ? "=memtable" : "=file"));
          assertThat(dump(view, T, read.timeRange(5, 6))).containsExactly(row + "=file");
        }
      }
    }
  }
}
