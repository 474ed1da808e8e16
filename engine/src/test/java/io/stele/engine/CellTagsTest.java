package io.stele.engine;

import static io.stele.engine.Stores.F;
import static io.stele.engine.Stores.T;
import static io.stele.engine.Stores.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.stele.Stele;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cell's tags stay with it wherever it is stored. */
class CellTagsTest {
  private static final int[] TAG_BYTES = {0, 1, 0, 200, Edit.MAX_TAG_BYTES};

  private static String line(byte[] row, byte[] qualifier, CellKind kind, byte[] tags) {
    return "%s %s %s %d %d"
        .formatted(
            Arrays.toString(row),
            Arrays.toString(qualifier),
            kind,
            tags.length,
            Arrays.hashCode(tags));
  }

  private static List<String> lines(List<Edit> edits) {
    return edits.stream()
        .map(edit -> line(edit.row(), edit.qualifier(), edit.kind(), edit.tags()))
        .toList();
  }

  private static List<String> stored(Store store, String table) throws IOException {
    List<String> lines = new ArrayList<>();
    try (View view = store.view()) {
      Cursor cursor = view.cursor(table, F, new Read().raw(true));
      for (; cursor.row() != null; cursor.nextRow()) {
        for (Cell cell = cursor.next(); cell != null; cell = cursor.next()) {
          lines.add(line(cell.row(), cell.qualifier(), cell.kind(), cell.tags()));
        }
      }
    }
    return lines;
  }

  private static Batch taggedCells() {
    Random random = new Random(3);
    Batch batch = new Batch();
    for (int i = 10; i < 40; i++) {
      byte[] tags = new byte[TAG_BYTES[i % TAG_BYTES.length]];
      random.nextBytes(tags);
      boolean put = i % 7 != 0;
      batch.add(
          new Edit(
              T,
              bytes("r" + (10 + i / 3)),
              F,
              bytes("q" + i),
              put ? CellKind.PUT : CellKind.DELETE_COLUMN,
              i,
              put && i % 4 == 0 ? Long.MAX_VALUE / 2 : Cell.FOREVER,
              put ? bytes("v") : new byte[0],
              tags));
    }
    return batch;
  }

  @Test
  void tagsOutlastTheLogFilesStreamsAndBackups(@TempDir Path scratch) throws IOException {
    Batch batch = taggedCells();
    List<String> written = lines(batch.edits());
    Path directory = scratch.resolve("store");
    try (Store store = Stele.open(directory)) {
      Family family = Family.named(F).withKeepDeleted(Family.KeepDeleted.YES);
      store.schema().createTable(TableSchema.of(T, family).withChangeStream(Duration.ofDays(1)));
      store.write(batch);
      assertThat(stored(store, T)).isEqualTo(written);
      try (Store replayed = Stele.open(Stores.copyDrained(store, scratch.resolve("copy")))) {
        assertThat(stored(replayed, T)).isEqualTo(written);
      }
      store.maintenance().flush();
      assertThat(stored(store, T)).isEqualTo(written);
      assertThat(Streams.read(store, T, new ChangeQuery()))
          .flatExtracting(change -> lines(change.edits()))
          .containsExactlyInAnyOrderElementsOf(written);
      store.maintenance().compact(T);
      store.maintenance().encrypt("key");
      store.backup(T, scratch.resolve("backup"));
      store.restore(scratch.resolve("backup"), "restored");
      assertThat(stored(store, "restored")).isEqualTo(written);
    }
    assertThat(Stele.verify(scratch.resolve("copy"))).isEmpty();
  }
}
