package io.stele.engine;

import static io.stele.engine.Stores.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.Stele;
import io.stele.engine.internal.catalog.CatalogFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a release stored must open whole in every later one. */
@Tag("durability")
class FixtureTest {
  static final Path STORES = Path.of("src/test/stores");

  @TempDir Path directory;

  static Stream<String> formats() {
    return IntStream.rangeClosed(1, CatalogFile.FORMAT)
        .boxed()
        .flatMap(format -> Stream.of("format-" + format, "format-" + format + "-encrypted"));
  }

  @ParameterizedTest
  @MethodSource("formats")
  void aStoreOfEachFormatOpensWithAllThatItHeld(String name) throws IOException {
    Path fixture = STORES.resolve(name);
    Path copy = copyOf(fixture);
    String expected = Files.readString(Path.of(fixture + ".txt"));
    assertThat(Stele.verify(copy, Fixture.options())).isEmpty();
    try (Store store = Stele.open(copy, Fixture.options())) {
      assertThat(ByteBuffer.wrap(Files.readAllBytes(copy.resolve("catalog"))).getInt(8))
          .as("the format, by which an earlier release refuses the store")
          .isEqualTo(CatalogFile.FORMAT);
      assertThat(Fixture.changes(store))
          .isEqualTo(Files.readAllLines(Path.of(fixture + ".changes")));
      assertThat(Fixture.describe(store)).isEqualTo(expected);
      for (TableInfo table : store.schema().tables()) {
        store.maintenance().compact(table.schema().name());
      }
      assertThat(Fixture.describe(store)).isEqualTo(expected);

      if (!name.startsWith("format-1")) {
        for (String id : List.of("flushed", "logged")) {
          assertThat(store.updateOnce(bytes(id), (view, batch) -> new byte[0]))
              .isEqualTo(bytes("an answer"));
        }
      }

      store.schema().setEnabled("off", true);
      assertThat(Fixture.cells(store, "off", "f"))
          .singleElement()
          .asString()
          .endsWith("= disabled");
      store.restore(Path.of(fixture + ".backup"), "restored");
      assertThat(Fixture.cells(store, "restored", "all"))
          .isEqualTo(
              Fixture.cells(store, "shop:cells", "all").stream()
                  .filter(cell -> !cell.startsWith("logged"))
                  .toList());
      store.schema().cloneSnapshot("before", "clone");
      assertThat(Fixture.cells(store, "clone", "all"))
          .hasSize(24)
          .isSubsetOf(Fixture.cells(store, "shop:cells", "all"));
    }
  }

  /**
   * The release of format 1 wrote the row "early", and then "wrong" under a clock that was two
   * hours ahead. With the clock right again, it still dated "logged" ahead. Cells live for an hour.
   */
  @Test
  void aStoreWhoseTimeRanAheadRecoversAndKeepsItsRules() throws IOException {
    byte[] q = bytes("q");
    try (Store store =
        Stele.open(copyOf(STORES.resolve("format-1-clock-ahead")), Fixture.options())) {
      boolean seen = store.update((view, batch) -> view.get("t", bytes("early")).isPresent());
      assertThat(seen).isTrue();
      for (String row : List.of("new", "wrong", "logged")) {
        store.write(new Batch().put("t", bytes(row), "f", q, Edit.NOW_SHARED, bytes("now")));
      }
      long ahead = Fixture.NOW + Duration.ofHours(2).toMillis();
      assertThat(Fixture.cells(store, "t", "f"))
          .containsExactly(
              "early / q @" + Fixture.NOW + " = 100",
              "logged / q @" + (ahead + 1) + " = now",
              "new / q @" + Fixture.NOW + " = now",
              "wrong / q @" + ahead + " = now");

      Batch addition = new Batch().addToCell("rules", bytes("r"), "sum", q, 1, 2);
      assertThatThrownBy(() -> store.write(addition)).hasMessageContaining("read only");
      assertThatThrownBy(() -> store.schema().dropTable("rules")).hasMessageContaining("protected");
      store.schema().alterTable("rules", table -> table.withReadOnly(false));
      store.write(addition);
      try (View view = store.view()) {
        assertThat(view.cursor("rules", "sum", new Read()).next().value()).endsWith(7);
      }
    }
  }

  @Test
  void aStoreThatWasKilledWithRecordsInItsRingHasThem() throws IOException {
    Path copy = copyOf(STORES.resolve("format-2-ring"));
    Path withoutRing = Stores.copy(copy, directory.resolve("without"));
    Files.delete(withoutRing.resolve(Stores.RING));

    try (Store store = Stele.open(copy, Fixture.options());
        Store drained = Stele.open(withoutRing, Fixture.options())) {
      assertThat(Stores.dump(store, Stores.T))
          .isEqualTo(
              IntStream.range(10, 10 + Fixture.RING_ROWS)
                  .mapToObj(row -> "r" + row + "=v" + row)
                  .toList());
      assertThat(Stores.dump(drained, Stores.T)).hasSizeBetween(1, Fixture.RING_ROWS - 2);
    }
  }

  private Path copyOf(Path fixture) throws IOException {
    Path copy = directory.resolve("store");
    try (Stream<Path> files = Files.walk(fixture)) {
      for (Path file : files.toList()) {
        Files.copy(file, copy.resolve(fixture.relativize(file)));
      }
    }
    return copy;
  }
}
