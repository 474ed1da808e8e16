package io.stele.engine;

import static io.stele.engine.Stores.bytes;
import static io.stele.engine.Stores.files;
import static io.stele.engine.Stores.put;
import static org.assertj.core.api.Assertions.assertThat;

import io.stele.Stele;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random edits of every kind lie in many slices, of families that share files, while those are
 * collected one by one. Reads must agree with {@link Model}, and no garbage may outlast its day.
 */
class RandomCollectionTest {
  private static final long HOUR = Duration.ofHours(1).toMillis();
  private static final int TABLES = 5;
  private static final List<CellKind> KINDS = List.of(CellKind.values());
  private static final List<Family> FAMILIES =
      List.of(
          Family.named("all"),
          Family.named("one").withRule(new GcRule.MaxVersions(1)),
          Family.named("aged").withRule(new GcRule.MaxAge(40 * HOUR)),
          Family.named("least")
              .withRule(
                  new GcRule.Intersection(
                      new GcRule.MaxAge(20 * HOUR), new GcRule.MaxVersions(1))));

  @TempDir(factory = InMemory.class)
  Path directory;

  private final AtomicLong clock = new AtomicLong(1000 * HOUR);
  private final Map<String, Model> models = new HashMap<>();

  /** Each value is written once, and has no repeats that compression would take out. */
  private final Set<String> written = new HashSet<>();

  private Random random;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("stele.seeds", Endurance.count(1, 3)));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void readsStayRightAndGarbageLeavesInTime(int seed) throws IOException {
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    try (Store store =
        Stele.open(directory, new StoreOptions().clock(clock::get).tabletBytes(1 << 20))) {
      for (int table = 0; table < TABLES; table++) {
        store.schema().createTable(new TableSchema("t" + table, FAMILIES, Upkeep.ALL, Map.of()));
        for (Family family : FAMILIES) {
          models.put("t" + table + family.name(), new Model(family));
        }
      }
      // The values that no read has shown since some time.
      Map<String, Long> deadSince = new HashMap<>();
      for (int step = 0; step < 80; step++) {
        // Large flushes first, so that later garbage is a small part of what holds it.
        write(store, step < 2 ? 4000 : 1 + random.nextInt(150));
        store.maintenance().flush();
        if (random.nextInt(8) == 0) {
          store.maintenance().split("t" + random.nextInt(TABLES), row());
        }
        clock.addAndGet(1 + random.nextLong(random.nextBoolean() ? HOUR / 3 : 3 * HOUR));
        store.maintenance().runDue();

        Set<String> live = check(store);
        written.stream()
            .filter(value -> !live.contains(value))
            .forEach(value -> deadSince.putIfAbsent(value, clock.get()));
        assertThat(onDisk())
            .as("seed %d, step %d", seed, step)
            .allMatch(
                value -> clock.get() - deadSince.getOrDefault(value, clock.get()) < 21 * HOUR);
      }
      assertThat(deadSince).hasSizeGreaterThan(written.size() / 2);
      for (int hour = 0; hour < 100; hour += 4) {
        clock.addAndGet(4 * HOUR);
        store.maintenance().runDue();
      }
      check(store);
      for (int table = 0; table < TABLES; table++) {
        assertThat(store.maintenance().status("t" + table).failures()).isEmpty();
        for (Family family : FAMILIES) {
          assertThat(store.maintenance().garbage("t" + table, family.name())).isEqualTo(Tally.NONE);
        }
      }
    }
  }

  private byte[] row() {
    return bytes("r" + random.nextInt(random.nextBoolean() ? 8 : 150));
  }

  private void write(Store store, int count) throws IOException {
    Batch batch = new Batch();
    for (int i = 0; i < count; i++) {
      String table = "t" + random.nextInt(TABLES);
      Family family = FAMILIES.get(random.nextInt(FAMILIES.size()));
      Edit edit = edit(table, family);
      Model model = models.get(table + family.name());
      // When a marker goes is not known, so nothing may depend on it.
      if (edit.kind() != CellKind.PUT || !model.wouldHide(edit)) {
        model.apply(edit);
        batch.add(edit);
      }
    }
    store.write(batch);
  }

  private Edit edit(String table, Family family) {
    CellKind kind = random.nextInt(5) > 0 ? CellKind.PUT : KINDS.get(random.nextInt(KINDS.size()));
    // Taking out a newer version uncovers garbage, if that happens not to be collected yet.
    boolean unlimited = family.name().equals("all") || family.name().equals("aged");
    if (!unlimited && (kind == CellKind.DELETE_VERSION || kind == CellKind.DELETE_FAMILY_VERSION)) {
      kind = CellKind.PUT;
    }
    long timestamp = (clock.get() / HOUR - random.nextInt(4)) / 2 * 2 * HOUR;
    byte[] value = {};
    if (kind == CellKind.PUT) {
      String text = "<" + Long.toUnsignedString(random.nextLong(), 36) + ">";
      written.add(text);
      value = new byte[150];
      random.nextBytes(value);
      System.arraycopy(bytes(text), 0, value, 0, text.length());
    } else if (kind == CellKind.ERASE_COLUMN) {
      value =
          ByteBuffer.allocate(16)
              .putLong(unlimited ? timestamp - 6 * HOUR : 0)
              .putLong(timestamp)
              .array();
    }
    boolean brief = kind == CellKind.PUT && unlimited && random.nextInt(8) == 0;
    return new Edit(
        table,
        row(),
        family.name(),
        kind.isFamilyWide() ? new byte[0] : bytes("q" + random.nextInt(2)),
        kind,
        timestamp,
        brief ? random.nextLong(20 * HOUR) : Cell.FOREVER,
        value);
  }

  /** Compares all cells with the model's, and returns their values. */
  private Set<String> check(Store store) throws IOException {
    Set<String> live = new HashSet<>();
    try (View view = store.view()) {
      for (int table = 0; table < TABLES; table++) {
        for (Family family : FAMILIES) {
          List<String> found = new ArrayList<>();
          for (Cursor cursor = view.cursor("t" + table, family.name(), new Read());
              cursor.row() != null;
              cursor.nextRow()) {
            for (Cell cell = cursor.next(); cell != null; cell = cursor.next()) {
              found.add(name(cell.value()));
            }
          }
          assertThat(found)
              .isEqualTo(
                  models
                      .get("t" + table + family.name())
                      .read(new Read(), clock.get())
                      .values()
                      .stream()
                      .flatMap(List::stream)
                      .map(put -> name(put.value()))
                      .toList());
          live.addAll(found);
        }
      }
    }
    assertThat(onDisk()).as("what the search finds").hasSizeGreaterThan(live.size() * 9 / 10);
    return live;
  }

  private static String name(byte[] value) {
    String text = new String(value, StandardCharsets.ISO_8859_1);
    return text.substring(0, text.indexOf('>') + 1);
  }

  private Set<String> onDisk() throws IOException {
    Set<String> found = new HashSet<>();
    for (Path file : files(directory.resolve("tablets"))) {
      try {
        Pattern.compile("<[0-9a-z]{8,13}>")
            .matcher(Files.readString(file, StandardCharsets.ISO_8859_1))
            .results()
            .forEach(match -> found.add(match.group()));
      } catch (NoSuchFileException retired) {
        // The catalog no longer named it.
      }
    }
    return found;
  }
}
