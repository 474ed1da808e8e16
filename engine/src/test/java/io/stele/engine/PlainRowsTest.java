package io.stele.engine;

import static io.stele.engine.Stores.F;
import static io.stele.engine.Stores.Q;
import static io.stele.engine.Stores.T;
import static io.stele.engine.Stores.bytes;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.Stele;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Holds the short ways of plain rows against the general ones. Two tables get the same edits. A
 * hook that keeps all makes the second's flushes and compactions go cell by cell.
 */
class PlainRowsTest {
  private static final String WHOLE = "whole";
  private static final String BY_CELL = "by-cell";
  private static final long HOUR = Duration.ofHours(1).toMillis();
  private static final List<Family> FAMILIES =
      List.of(
          Family.named("all"),
          Family.named("one").withRule(new GcRule.MaxVersions(1)),
          Family.named("three").withRule(new GcRule.MaxVersions(3)),
          Family.named("ordered").withRule(new GcRule.MaxVersions(3)).withWriteOrder(true),
          Family.named("newest-stays")
              .withRule(
                  new GcRule.Intersection(new GcRule.MaxVersions(1), new GcRule.MaxAge(9 * HOUR))),
          Family.named("aged").withRule(new GcRule.MaxAge(10 * HOUR)));

  @TempDir(factory = InMemory.class)
  Path directory;

  private final AtomicLong clock = new AtomicLong(1000 * HOUR);
  private Random random;
  private int plainRows;
  private int otherRows;

  @AfterEach
  void removeHook() {
    ScriptedHook.BY_TABLE.remove(BY_CELL);
  }

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(ints = {1, 2, 3})
  void bothWaysGiveTheSame(int seed) throws IOException {
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    ScriptedHook.BY_TABLE.put(BY_CELL, compaction -> new KeepAll());
    // Work in the background could reach one table before the other.
    StoreOptions options =
        new StoreOptions()
            .clock(clock::get)
            .memtableAge(Duration.ofDays(100))
            .maintenanceDelay(Duration.ofDays(100));
    try (Store store = Stele.open(directory, options)) {
      for (String table : List.of(WHOLE, BY_CELL)) {
        store
            .schema()
            .createTable(
                new TableSchema(table, FAMILIES, Upkeep.NONE, Map.of())
                    .withColdAfter(Duration.ofHours(6)));
      }
      for (int step = 0; step < 40; step++) {
        for (int row = 0; row < 20; row++) {
          write(store);
        }
        clock.addAndGet(random.nextLong(HOUR));
        if (random.nextBoolean()) {
          store.maintenance().flush();
        }
        if (random.nextInt(4) == 0) {
          boolean major = random.nextBoolean();
          for (String table : List.of(WHOLE, BY_CELL)) {
            store.maintenance().compact(table, tablet -> true, family -> true, major);
          }
        }
        long from = clock.get() - random.nextLong(12 * HOUR);
        for (Read read :
            List.of(
                new Read(),
                new Read().raw(true),
                new Read().versions(2),
                new Read().reversed(true).timeRange(from, from + 5 * HOUR))) {
          assertThat(read(store, WHOLE, read)).isEqualTo(read(store, BY_CELL, read));
        }
        assertThat(store.maintenance().status(WHOLE).dueSince())
            .isEqualTo(store.maintenance().status(BY_CELL).dueSince());
      }
    }
    assertThat(plainRows).isGreaterThan(1000);
    assertThat(otherRows).isGreaterThan(1000);
  }

  @Test
  void versionsThatOneWriteBringsAreAPlainRowIfAllShow() throws IOException {
    try (Store store = Stores.open(directory)) {
      Batch batch = new Batch();
      for (String column : List.of("a", "b")) {
        for (long timestamp = 3; timestamp > 0; timestamp--) {
          batch.put(T, bytes("r"), F, bytes(column), timestamp, bytes(column + timestamp));
        }
      }
      store.write(batch);
      for (int flushes = 0; flushes < 2; flushes++) {
        try (View view = store.view()) {
          assertThat(view.cursor(T, F, new Read()).plainRow().cells()).isEqualTo(6);
          assertThat(view.cursor(T, F, new Read().versions(2)).plainRow()).isNull();
          assertThat(Stores.dump(view, T, new Read().versions(1))).containsExactly("r=a3", "r=b3");
        }
        store.maintenance().flush();
      }
    }
  }

  @Test
  void aCellThatIsKeptOutlivesThePlainRowsAroundIt() throws IOException {
    random = new Random(1);
    try (Store store = Stores.open(directory)) {
      List<byte[]> values = new ArrayList<>();
      for (int row = 0; row < 2000; row++) {
        values.add(new byte[300 + random.nextInt(100)]);
        random.nextBytes(values.get(row));
        store.write(new Batch().put(T, bytes("r" + (10_000 + row)), F, Q, values.get(row)));
        if (row % 1000 == 999) {
          store.maintenance().flush();
        }
      }
      IdentityHashMap<Cell, byte[]> kept = new IdentityHashMap<>();
      try (View view = store.view()) {
        for (int pass = 0; pass < 3000; pass++) {
          Read read =
              pass < 4
                  ? new Read().reversed(pass % 2 == 1)
                  : new Read().row(bytes("r" + (10_000 + random.nextInt(2000))));
          for (Cursor cursor = view.cursor(T, F, read); cursor.row() != null; cursor.nextRow()) {
            byte[] value =
                values.get(Integer.parseInt(new String(cursor.row(), UTF_8).substring(2)));
            int way = random.nextInt(12);
            if (way > 0) {
              PlainRow plain = cursor.plainRow();
              byte[] copy = new byte[value.length];
              assertThat(plain.next()).isTrue();
              plain.copyValue(copy, 0);
              assertThat(copy).isEqualTo(value);
            }
            if (way < 2) {
              kept.put(cursor.next(), value);
            }
          }
        }
      }
      assertThat(kept).hasSizeGreaterThan(1000);
      kept.forEach((cell, value) -> assertThat(cell.value()).isEqualTo(value));
    }
  }

  @Test
  void aMoveThatFailsLeavesNoCellWithAnotherBlocksBytes() throws IOException {
    try (Store store = Stores.open(directory)) {
      for (String row : List.of("a", "z")) {
        Stores.put(store, row, "value of " + row);
        store.maintenance().flush();
      }
      assertThat(store.maintenance().split(T, bytes("m"))).isTrue();
    }
    Path second = Stores.files(directory.resolve("tablets")).get(1);
    Stores.flip(second, Files.readString(second, ISO_8859_1).indexOf("value of z"));
    try (Store store = Stele.open(directory);
        View view = store.view()) {
      Cursor cursor = view.cursor(T, F, new Read());
      assertThat(cursor.plainRow()).isNotNull();
      assertThatThrownBy(cursor::nextRow).isInstanceOf(DamagedStoreException.class);
      assertThat(cursor.next()).isNull();
    }
  }

  /** Writes some columns of a row: mostly in order, and mostly plain puts with one timestamp. */
  private void write(Store store) throws IOException {
    byte[] row = bytes("r" + random.nextInt(250));
    String family = FAMILIES.get(random.nextInt(FAMILIES.size())).name();
    long timestamp = clock.get() - random.nextLong(8 * HOUR);
    int columns = random.nextInt(20) == 0 ? 100 : 1 + random.nextInt(6);
    boolean odd = random.nextInt(4) == 0;
    boolean versioned = random.nextInt(3) == 0;
    List<Edit> edits = new ArrayList<>();
    for (int i = 0, column = 100; i < columns; i++) {
      if (versioned && random.nextBoolean()) {
        timestamp -= random.nextInt(10) == 0 ? 0 : random.nextLong(HOUR);
      } else {
        column += odd ? random.nextInt(4) - 1 : 1 + random.nextInt(2);
        timestamp += random.nextInt(8) == 0 ? random.nextLong(2 * HOUR) - HOUR : 0;
      }
      CellKind kind = odd && random.nextInt(6) == 0 ? CellKind.DELETE_COLUMN : CellKind.PUT;
      byte[] value =
          new byte[kind == CellKind.PUT ? random.nextInt(random.nextInt(50) == 0 ? 9000 : 100) : 0];
      random.nextBytes(value);
      long ttl = odd && kind == CellKind.PUT && random.nextInt(6) == 0 ? 5 * HOUR : Cell.FOREVER;
      // Half of the qualifiers differ only beyond their first eight bytes.
      byte[] qualifier = bytes((row[row.length - 1] % 2 == 0 ? "" : "a long one ") + column);
      edits.add(new Edit(WHOLE, row, family, qualifier, kind, timestamp, ttl, value));
    }
    Batch batch = new Batch();
    edits.forEach(batch::add);
    edits.forEach(
        edit ->
            batch.add(
                new Edit(
                    BY_CELL,
                    row,
                    family,
                    edit.qualifier(),
                    edit.kind(),
                    edit.timestamp(),
                    edit.ttl(),
                    edit.value())));
    store.write(batch);
  }

  /** Reads all cells one by one, and checks that each plain row has the same. */
  private List<String> read(Store store, String table, Read read) throws IOException {
    List<String> lines = new ArrayList<>();
    try (View view = store.view()) {
      for (Family family : FAMILIES) {
        for (Cursor cursor = view.cursor(table, family.name(), read);
            cursor.row() != null;
            cursor.nextRow()) {
          PlainRow plain = cursor.plainRow();
          List<String> cells = new ArrayList<>();
          for (Cell cell = cursor.next(); cell != null; cell = cursor.next()) {
            cells.add(
                text(cell.qualifier(), cell.timestamp(), cell.kind(), cell.ttl(), cell.value()));
          }
          if (plain == null) {
            otherRows++;
          } else {
            plainRows++;
            assertThat(cellsOf(plain)).isEqualTo(cells);
          }
          lines.add(family.name() + Arrays.toString(cursor.row()) + cells);
        }
      }
    }
    return lines;
  }

  private static List<String> cellsOf(PlainRow plain) {
    List<String> cells = new ArrayList<>();
    int bytes = 0;
    while (plain.next()) {
      byte[] qualifier = new byte[plain.qualifierLength()];
      byte[] value = new byte[plain.valueLength()];
      plain.copyQualifier(qualifier, 0);
      plain.copyValue(value, 0);
      bytes += qualifier.length + value.length;
      cells.add(text(qualifier, plain.timestamp(), CellKind.PUT, Cell.FOREVER, value));
    }
    assertThat(plain.cells()).isEqualTo(cells.size());
    assertThat(plain.bytes()).isEqualTo(bytes);
    return cells;
  }

  private static String text(
      byte[] qualifier, long timestamp, CellKind kind, long ttl, byte[] value) {
    return Arrays.hashCode(qualifier)
        + "@"
        + timestamp
        + " "
        + kind
        + " "
        + ttl
        + "="
        + Arrays.hashCode(value);
  }

  private static final class KeepAll implements CompactionHook.Pass {
    @Override
    public Cell apply(Cell cell, int newerCells) {
      return cell;
    }

    @Override
    public long dueTime(Cell kept, int newerCells) {
      return Long.MAX_VALUE;
    }
  }
}
