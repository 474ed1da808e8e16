package io.stele.coprocessors;

import static org.assertj.core.api.Assertions.assertThat;

import io.stele.Stele;
import io.stele.engine.Store;
import io.stele.engine.TableInfo;
import io.stele.engine.internal.catalog.CatalogFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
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
    Path copy = directory.resolve("store");
    try (Stream<Path> files = Files.walk(fixture)) {
      for (Path file : files.toList()) {
        Files.copy(file, copy.resolve(fixture.relativize(file)));
      }
    }
    String expected = Files.readString(Path.of(fixture + ".txt"));
    assertThat(Stele.verify(copy, Fixture.options())).isEmpty();
    try (Store store = Stele.open(copy, Fixture.options())) {
      assertThat(Fixture.changes(store))
          .isEqualTo(Files.readAllLines(Path.of(fixture + ".changes")));
      assertThat(Fixture.describe(store)).isEqualTo(expected);
      for (TableInfo table : store.schema().tables()) {
        store.maintenance().compact(table.schema().name());
      }
      assertThat(Fixture.describe(store)).isEqualTo(expected);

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
}
