package io.stele.engine;

import static io.stele.engine.Stores.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.stele.Stele;
import io.stele.coprocessors.RedactHook;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.crypto.spec.SecretKeySpec;

/**
 * Writes a small store that uses every part of the format, and a list of what it holds. Run it with
 * a new directory's name, and then with one that ends in {@code -encrypted}, to make the fixture of
 * the present format. That of a released format is never made again.
 *
 * <p>To write a store, and only then, it needs stele-coprocessors on its class path, which reads
 * the row deletion policy.
 */
final class Fixture {
  static final int RING_ROWS = 53;

  /** The time at which the store is written and read. */
  static final long NOW = Instant.parse("2026-03-01T00:00:00Z").toEpochMilli();

  private static final long DAY = Duration.ofDays(1).toMillis();
  private static final String CELLS = "shop:cells";
  private static final byte[] Q = bytes("q");
  private static final byte[] NONE = {};

  /** So many share a file, with a section each. */
  private static final int SMALL_FAMILIES = 24;

  /** Gives a key for any name. */
  static final KeyProvider KEYS = name -> new SecretKeySpec(Arrays.copyOf(bytes(name), 32), "AES");

  private Fixture() {}

  static StoreOptions options() {
    return new StoreOptions().clock(() -> NOW).keys(KEYS);
  }

  public static void main(String[] arguments) throws IOException {
    Path directory = Path.of(arguments[0]);
    if (arguments[0].endsWith("-ring")) {
      fillRing(directory);
    } else {
      fill(directory);
    }
    for (String name : List.of("reserve", "leases", "stele.lock")) {
      Stores.delete(directory.resolve(name));
    }
    Runtime.getRuntime().halt(0);
  }

  /** Leaves the last rows only in the ring, where one of them wraps around the lap's end. */
  private static void fillRing(Path directory) throws IOException {
    Store store = Stores.open(directory, options().memtableBytes(32 << 10));
    for (int row = 0; row < RING_ROWS; row++) {
      Stores.put(store, "r" + (10 + row), "v" + (10 + row));
    }
  }

  private static void fill(Path directory) throws IOException {
    AtomicLong clock = new AtomicLong(NOW);
    Store store = Stele.open(directory, options().clock(clock::get));
    if (directory.toString().endsWith("-encrypted")) {
      store.maintenance().encrypt("fixture");
    }
    Arrays.stream(Maintenance.Task.values())
        .forEach(task -> store.maintenance().setAutomatic(task, false));
    createTables(store.schema());
    // It gives the catalog a checkpoint in a file of its own, which the edits below follow.
    Stores.padCatalog(store, 6000);
    fillFiles(store);
    writeWithLagAndReceipt(store, clock, "flushed");
    store.backup(CELLS, Path.of(directory + ".backup"));
    // These stay in the log.
    store.write(
        everyKind("logged")
            .tag("a tag")
            .put("users", bytes("fresh"), "f", bytes("logged"), NONE)
            .fsync());
    writeWithLagAndReceipt(store, clock, "logged");
    Files.writeString(Path.of(directory + ".txt"), describe(store));
    Files.write(Path.of(directory + ".changes"), changes(store));
  }

  private static void writeWithLagAndReceipt(Store store, AtomicLong clock, String id)
      throws IOException {
    clock.set(NOW - 5);
    store.updateOnce(
        bytes(id),
        (view, batch) -> {
          batch.put("users", bytes("late " + id), "f", bytes("lag"), NONE).fsync();
          return bytes("an answer");
        });
    clock.set(NOW);
  }

  private static void createTables(Schema schema) throws IOException {
    schema.createNamespace("shop", Map.of("owner", "Zoë"));
    schema.createTable(
        new TableSchema(
                CELLS,
                List.of(
                    Family.named("all").withAttributes(Map.of("hbase.value.BLOCKSIZE", "8192")),
                    Family.named("kept")
                        .withKeepDeleted(Family.KeepDeleted.YES)
                        .withRule(
                            new GcRule.Union(
                                new GcRule.MaxVersions(20), new GcRule.MaxAge(30 * DAY))),
                    Family.named("order")
                        .withWriteOrder(true)
                        .withKeepDeleted(Family.KeepDeleted.UNTIL_MAX_AGE)
                        .withRule(
                            new GcRule.Intersection(
                                new GcRule.MaxVersions(1), new GcRule.MaxAge(DAY / 24)))),
                new Upkeep(true, false, true, 1 << 30),
                Map.of("note", "any text"))
            .withChangeStream(Duration.ofHours(1)),
        List.of(bytes("m")));
    schema.createTable(
        TableSchema.of("users", Family.named("f"))
            .withRowPolicy("OLDER_THAN(f:q, INTERVAL 30 DAY)")
            .withChangeStream(Duration.ofDays(7))
            .withColdAfter(Duration.ofDays(1))
            .withHook(
                new NamedHook(
                    "redact",
                    RedactHook.class.getName(),
                    3,
                    Map.of("column", "f:mail", "days", "1"))));
    schema.createTable(
        TableSchema.of("orders", Family.named("f")).withParent(new Parent("users", "#")));
    schema.createTable(TableSchema.of("off", Family.named("f")));
    schema.createTable(
        new TableSchema(
            "small",
            IntStream.range(0, SMALL_FAMILIES)
                .mapToObj(number -> Family.named("f" + number))
                .toList(),
            Upkeep.ALL,
            Map.of()));
  }

  private static void fillFiles(Store store) throws IOException {
    Batch batch = new Batch().put("off", bytes("r"), "f", Q, bytes("disabled"));
    for (int number = 0; number < SMALL_FAMILIES; number++) {
      batch.put("small", bytes("r"), "f" + number, Q, bytes("of f" + number));
    }
    Random random = new Random(1);
    for (int column = 0; column < 12; column++) {
      byte[] noise = new byte[1000];
      random.nextBytes(noise);
      batch.put(CELLS, bytes("a wide row"), "all", bytes("c" + column), column, noise);
      batch.put(
          CELLS,
          bytes("z".repeat(600) + column % 2),
          "all",
          bytes("c" + column),
          Long.MAX_VALUE - 1,
          new byte[1000]);
    }
    for (String user : List.of("fresh", "old")) {
      batch
          .put(
              "users", bytes(user), "f", Q, bytes(user.equals("old") ? "2020-01-01" : "2999-01-01"))
          .put("users", bytes(user), "f", bytes("mail"), NOW - 2 * DAY, bytes("private"))
          .put("orders", bytes(user + "#1"), "f", Q, bytes("an order"));
    }
    store.write(
        batch
            .put("users", bytes("fresh"), "f", bytes("aged"), NOW - 3 * DAY, new byte[1000])
            .delete("users", bytes("fresh"), "f", bytes("none"), CellKind.DELETE_COLUMN, NOW - 1));
    store.maintenance().sweep("users");
    store.maintenance().compact("users");
    store.schema().createSnapshot("before", CELLS, Map.of("why", "a test"), Duration.ofDays(30));
    store.write(everyKind("flushed"));
    store.write(
        new Batch().put(CELLS, bytes("loaded"), "order", Q, NOW, bytes("replaced by the load")));
    try (Load load = store.load(CELLS)) {
      load.add(
          1,
          new ArrayDeque<>(
                  new Batch()
                      .put(CELLS, bytes("loaded"), "order", Q, NOW, bytes("from a load"))
                      .edits())
              ::poll);
      load.commit();
    }
    store.maintenance().split(CELLS, bytes("c"));
    store.maintenance().split(CELLS, bytes("y"));
    List<TabletInfo> tablets = store.schema().table(CELLS).orElseThrow().tablets();
    store.maintenance().merge(CELLS, Set.of(tablets.get(1).id(), tablets.get(2).id()));
    store.schema().setEnabled("off", false);
  }

  /** Of nine versions, only those that are 3 and 6 ms old are left to show. */
  private static Batch everyKind(String name) {
    byte[] row = bytes(name);
    Batch batch = new Batch();
    for (String family : List.of("all", "kept", "order")) {
      batch.put(CELLS, row, family, bytes("erased"), NOW, NONE).eraseFamily(CELLS, row, family);
      for (int age = 1; age <= 9; age++) {
        batch.put(CELLS, row, family, Q, NOW - age, bytes("age " + age));
      }
      batch
          .eraseColumn(CELLS, row, family, Q, NOW - 2, NOW)
          .delete(CELLS, row, family, Q, CellKind.DELETE_VERSION, NOW - 4)
          .delete(CELLS, row, family, NONE, CellKind.DELETE_FAMILY_VERSION, NOW - 5)
          .delete(CELLS, row, family, Q, CellKind.DELETE_COLUMN, NOW - 7)
          .delete(CELLS, row, family, NONE, CellKind.DELETE_FAMILY, NOW - 9)
          .add(
              new Edit(
                  CELLS,
                  row,
                  family,
                  new byte[] {0, -1},
                  CellKind.PUT,
                  NOW,
                  DAY,
                  bytes("lives a day")));
    }
    return batch;
  }

  /** Lists a store's schema and cells in words that depend on no class's {@code toString}. */
  static String describe(Store store) throws IOException {
    List<String> lines = new ArrayList<>();
    store
        .schema()
        .namespaces()
        .forEach(
            (name, attributes) -> lines.add("namespace " + name + " " + new TreeMap<>(attributes)));
    store
        .schema()
        .snapshots()
        .forEach(
            snapshot ->
                lines.add(
                    "snapshot "
                        + snapshot.name()
                        + " until "
                        + snapshot.expireTime()
                        + " "
                        + new TreeMap<>(snapshot.attributes())));
    for (TableInfo table : store.schema().tables()) {
      TableSchema schema = table.schema();
      Upkeep upkeep = schema.upkeep();
      lines.add(
          "table %s enabled=%s upkeep=%s,%s,%s,%d swept=%d %s"
              .formatted(
                  schema.name(),
                  table.enabled(),
                  upkeep.compact(),
                  upkeep.split(),
                  upkeep.merge(),
                  upkeep.tabletBytes(),
                  store.maintenance().status(schema.name()).rowsDeleted(),
                  new TreeMap<>(schema.attributes())));
      lines.add(
          "  tablets " + table.tablets().stream().map(tablet -> text(tablet.from())).toList());
      for (Family family : schema.families()) {
        lines.add(
            "  family %s (%s) keepDeleted=%s writeOrder=%s %s"
                .formatted(
                    family.name(),
                    text(family.rule()),
                    family.keepDeleted(),
                    family.writeOrder(),
                    new TreeMap<>(family.attributes())));
        if (table.enabled()) {
          cells(store, schema.name(), family.name()).forEach(cell -> lines.add("    " + cell));
        }
      }
    }
    return String.join("\n", lines) + "\n";
  }

  /** Lists the changes and the gaps of all streams. */
  static List<String> changes(Store store) throws IOException {
    List<String> lines = new ArrayList<>();
    for (String table : List.of(CELLS, "users")) {
      for (ChangeReader reader = store.changes(table, new ChangeQuery()); reader != null; ) {
        try {
          if (reader.next(Duration.ZERO) instanceof Change change) {
            lines.add(
                "%s %s '%s' at %d: %s, %s, purged %s, token %s"
                    .formatted(
                        table,
                        change.kind(),
                        change.tag(),
                        change.commitTime(),
                        text(change.row()),
                        digest(change.edits()),
                        digest(change.purged()),
                        change.token()));
          } else {
            reader = null;
          }
        } catch (StreamGapException gap) {
          lines.add(table + " gap, token " + gap.resumeToken());
          reader = store.changes(table, new ChangeQuery().from(gap.resumeToken()));
        }
      }
    }
    return lines;
  }

  private static String digest(List<Edit> edits) {
    return text(
        bytes(
            edits.stream()
                .map(
                    edit ->
                        edit.kind()
                            + " "
                            + text(edit.qualifier())
                            + "@"
                            + edit.timestamp()
                            + "="
                            + text(edit.value()))
                .collect(Collectors.joining(", "))));
  }

  static List<String> cells(Store store, String table, String family) throws IOException {
    List<String> lines = new ArrayList<>();
    try (View view = store.view()) {
      for (Cursor cursor = view.cursor(table, family, new Read());
          cursor.row() != null;
          cursor.nextRow()) {
        for (Cell cell = cursor.next(); cell != null; cell = cursor.next()) {
          lines.add(
              "%s / %s @%d%s = %s"
                  .formatted(
                      text(cell.row()),
                      text(cell.qualifier()),
                      cell.timestamp(),
                      cell.ttl() == Cell.FOREVER ? "" : " ttl " + cell.ttl(),
                      text(cell.value())));
        }
      }
    }
    return lines;
  }

  private static String text(GcRule rule) {
    if (rule instanceof GcRule.Union union) {
      return text(union.left()) + " or " + text(union.right());
    }
    if (rule instanceof GcRule.Intersection both) {
      return text(both.left()) + " and " + text(both.right());
    }
    if (rule instanceof GcRule.MaxVersions versions) {
      return "maxversions=" + versions.count();
    }
    return rule instanceof GcRule.MaxAge age
        ? "maxage=" + DurationUnit.format(age.millis())
        : "never";
  }

  private static String text(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    return text.matches("[ -~]{0,40}")
        ? text
        : "(%d bytes, hash %08x)".formatted(bytes.length, Arrays.hashCode(bytes));
  }
}
