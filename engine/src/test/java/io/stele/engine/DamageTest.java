package io.stele.engine;

import static io.stele.engine.Stores.F;
import static io.stele.engine.Stores.Q;
import static io.stele.engine.Stores.T;
import static io.stele.engine.Stores.bytes;
import static io.stele.engine.Stores.cut;
import static io.stele.engine.Stores.dump;
import static io.stele.engine.Stores.files;
import static io.stele.engine.Stores.flip;
import static io.stele.engine.Stores.put;
import static io.stele.engine.Stores.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.Stele;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DamageTest {
  @TempDir Path directory;

  /** Fills a store with one file that has a two-level index, and returns what it holds. */
  private List<String> fill() throws IOException {
    Random random = new Random(1);
    try (Store store = Stores.open(directory)) {
      for (int i = 0; i < 200; i++) {
        String value =
            random.ints(700, '!', '~').mapToObj(Character::toString).collect(Collectors.joining());
        put(store, "row".repeat(70) + i, i < 100 ? value : value.substring(0, 100).repeat(7));
      }
      return dump(store, T);
    }
  }

  /**
   * Reads every row by a scan and by a get. Returns false if the store reports the file instead.
   */
  private boolean readsRightly(Path file, List<String> expected) throws IOException {
    try (Store store = Stele.open(directory)) {
      assertThat(dump(store, T)).isEqualTo(expected);
      for (int i = 0; i < 200; i++) {
        assertThat(values(store, "row".repeat(70) + i)).hasSize(1);
      }
      return true;
    } catch (DamagedStoreException e) {
      assertThat(e).hasMessageContaining(file.toString());
      return false;
    }
  }

  @Test
  void aFlippedByteInATabletFileIsReportedOrHarmless() throws IOException {
    List<String> expected = fill();
    Path file = files(directory.resolve("tablets")).get(0);
    Random random = new Random(2);
    int reported = 0;
    int tried = 0;
    // In every page: its header, where LMDB would crash, and a byte at random.
    for (long page = 0; page < Files.size(file); page += 4096) {
      for (long offset :
          new long[] {
            page + 8 + random.nextInt(40),
            page + random.nextInt(4096),
            page + 4095 - random.nextInt(240)
          }) {
        flip(file, offset);
        reported += readsRightly(file, expected) ? 0 : 1;
        tried++;
        flip(file, offset);
      }
    }
    assertThat(reported).isGreaterThan(tried / 2);
    assertThat(readsRightly(file, expected)).isTrue();
  }

  @Test
  void aDamagedBloomFilterHidesNoRow() throws IOException {
    // Enough rows that the filter has pages of its own, outside the index's checksum.
    List<String> rows = IntStream.range(0, 3000).mapToObj(Integer::toString).toList();
    try (Store store = Stores.open(directory)) {
      for (String row : rows) {
        put(store, row, "v");
      }
    }
    Path file = files(directory.resolve("tablets")).get(0);
    byte[] sound = Files.readAllBytes(file);
    List<String> findings = new ArrayList<>();
    for (int page = 0; page < sound.length; page += 4096) {
      byte[] damaged = sound.clone();
      Arrays.fill(damaged, page + 100, page + 200, (byte) -1);
      Files.write(file, damaged);
      try (Store store = Stele.open(directory)) {
        for (String row : rows) {
          assertThat(values(store, row)).containsExactly("v");
        }
      } catch (DamagedStoreException e) {
        findings.add(e.finding());
      }
    }
    assertThat(findings).anyMatch(finding -> finding.contains("Bloom filter"));
  }

  @Test
  void aCutOrMissingTabletFileIsReported() throws IOException {
    List<String> expected = fill();
    Path file = files(directory.resolve("tablets")).get(0);
    cut(file, Files.size(file) - 4096);
    assertThat(readsRightly(file, expected)).isFalse();
    Files.delete(file);
    assertThat(readsRightly(file, expected)).isFalse();
  }

  @Test
  void anyFlippedByteInTheCatalogIsReported() throws IOException {
    fill();
    Path catalog = directory.resolve("catalog");
    for (long offset = 0; offset < Files.size(catalog); offset++) {
      flip(catalog, offset);
      assertThatThrownBy(() -> Stele.open(directory))
          .as("byte %s", offset)
          .isInstanceOf(DamagedStoreException.class);
      flip(catalog, offset);
    }
    assertThat(files(directory.resolve("tablets"))).hasSize(1);
  }

  /**
   * Returns a killed store's copy with three records, of which the first is known to be fsynced.
   */
  private Path killedStore(Path copy) throws IOException {
    Path live = Files.createTempDirectory(directory, "live");
    try (Store store = Stores.open(live)) {
      store.write(new Batch().put(T, bytes("a"), F, Q, bytes("1")).fsync());
      byte[] shared = Files.readAllBytes(live.resolve("shared"));
      put(store, "b", "2");
      put(store, "c", "3");
      Files.write(Stores.copyDrained(store, copy).resolve("shared"), shared);
    }
    return copy;
  }

  @Test
  void aTornTailLeavesAPrefixOfWholeRecords() throws IOException {
    Path killed = killedStore(directory.resolve("killed"));
    long recordBytes = Files.size(files(killed.resolve("log")).get(0)) / 3;
    for (long offset = recordBytes; offset < 3 * recordBytes; offset += 3) {
      Path copy = Stores.copy(killed, directory.resolve("copy" + offset));
      Path segment = files(copy.resolve("log")).get(0);
      if (offset % 2 == 0) {
        cut(segment, offset);
      } else {
        flip(segment, offset);
      }
      try (Store store = Stele.open(copy)) {
        put(store, "d", "4");
        assertThat(dump(store, T))
            .isEqualTo(
                offset < 2 * recordBytes ? List.of("a=1", "d=4") : List.of("a=1", "b=2", "d=4"));
      }
    }
  }

  @Test
  void aBadRecordThatWasFsyncedIsDamageAndNothingIsCutOff() throws IOException {
    Path killed = killedStore(directory.resolve("killed"));
    Path segment = files(killed.resolve("log")).get(0);
    flip(segment, 20);
    assertThatThrownBy(() -> Stele.open(killed))
        .isInstanceOf(DamagedStoreException.class)
        .hasMessageContaining(segment.toString());
    flip(segment, 20);
    try (Store store = Stele.open(killed)) {
      assertThat(dump(store, T)).containsExactly("a=1", "b=2", "c=3");
    }
  }

  @ParameterizedTest(name = "in the Bloom filter: {0}")
  @ValueSource(booleans = {true, false})
  void aFileThatIsCutWhileMappedGivesAnErrorAndNoCrash(boolean inFilter) throws IOException {
    fill();
    Path file = files(directory.resolve("tablets")).get(0);
    String get = "get " + "row".repeat(70) + 150;
    try (Peer peer = Peer.start(directory)) {
      // Often enough that the code is compiled, in which the JVM reports a fault late.
      for (int i = 0; i < 3000; i++) {
        assertThat(peer.ask(get)).hasSize(702);
        if (inFilter) {
          // A file that has all rows that are asked for does without its filter.
          assertThat(peer.ask(get + "-absent")).isEqualTo("[]");
        }
      }
      cut(file, 0);
      // The cache has that row's block, but not the other's.
      assertThat(peer.ask(inFilter ? get : "get " + "row".repeat(70) + 110))
          .startsWith("DamagedStoreException")
          .contains(file.toString(), "rows from 'rowrow");
      assertThat(peer.ask("dump")).startsWith("DamagedStoreException");
      assertThat(peer.ask("put other v")).isEqualTo("ok");
      assertThat(peer.ask("get other")).isEqualTo("[v]");
    }
  }
}
