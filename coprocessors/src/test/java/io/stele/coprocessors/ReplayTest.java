package io.stele.coprocessors;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.engine.Batch;
import io.stele.engine.Cell;
import io.stele.engine.CellKind;
import io.stele.engine.Change;
import io.stele.engine.ChangeQuery;
import io.stele.engine.ChangeReader;
import io.stele.engine.Compaction;
import io.stele.engine.CompactionHook;
import io.stele.engine.Edit;
import io.stele.engine.Family;
import io.stele.engine.GcRule;
import io.stele.engine.NamedHook;
import io.stele.engine.Parent;
import io.stele.engine.Read;
import io.stele.engine.StreamGapException;
import io.stele.engine.TableSchema;
import io.stele.engine.Upkeep;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Replays change streams into a table that collects nothing by itself. */
class ReplayTest extends StoreCase {
  private static final Duration WEEK = Duration.ofDays(7);
  private static final byte[] Q = bytes("q");
  private static final byte[] NONE = {};

  /** What the next major compaction runs after it has chosen its files. */
  private static final AtomicReference<Callable<Integer>> RACE = new AtomicReference<>();

  private String token;

  /** Lets writes race a compaction, and drops or changes cells by their values. */
  public static final class Meddler implements CompactionHook {
    @Override
    public Pass begin(Compaction compaction) throws IOException {
      Callable<Integer> race =
          compaction.trial() || compaction.kind() != Compaction.Kind.MAJOR
              ? null
              : RACE.getAndSet(null);
      try {
        if (race != null) {
          race.call();
        }
      } catch (Exception e) {
        throw new IOException(e);
      }
      return (cell, newer) ->
          switch (cell.value()[0]) {
            case '0' -> null;
            case '1' -> cell.withValue(bytes("changed"));
            default -> cell;
          };
    }
  }

  private List<Change> read(String table, ChangeQuery query) throws IOException {
    List<Change> changes = new ArrayList<>();
    for (ChangeReader reader = store.changes(table, query.untilNow());
        reader.next(Duration.ZERO) instanceof Change change; ) {
      changes.add(change);
    }
    return changes;
  }

  /** Goes on with a new reader each time, as after a restart. */
  private void replay(Set<Change.Kind> seen) throws IOException {
    for (Change change :
        read("source", token == null ? new ChangeQuery() : new ChangeQuery().from(token))) {
      change.applyTo(store, "copy");
      token = change.token();
      seen.add(change.kind());
    }
  }

  private int write(Random random, int count) throws IOException {
    for (int i = 0; i < count; i++) {
      Batch batch = new Batch();
      for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
        addEdit(random, batch);
      }
      store.write(batch);
      clock.addAndGet(random.nextInt(3));
    }
    return count;
  }

  /** Timestamps are few, so that writes meet the cells and the markers that compactions remove. */
  private void addEdit(Random random, Batch batch) {
    byte[] row = bytes("r" + random.nextInt(6));
    String family = random.nextBoolean() ? "f" : "g";
    byte[] qualifier = random.nextBoolean() ? NONE : Q;
    long timestamp =
        random.nextInt(4) == 0 ? Edit.NOW : (clock.get() / 100 - random.nextInt(5)) * 100;
    int roll = random.nextInt(30);
    if (roll < 4) {
      CellKind kind =
          List.of(
                  CellKind.DELETE_FAMILY,
                  CellKind.DELETE_COLUMN,
                  CellKind.DELETE_FAMILY_VERSION,
                  CellKind.DELETE_VERSION)
              .get(roll);
      batch.delete("source", row, family, kind.isFamilyWide() ? NONE : qualifier, kind, timestamp);
    } else if (roll == 4) {
      batch.eraseFamily("source", row, family);
    } else if (roll == 5) {
      batch.eraseColumn("source", row, family, qualifier, clock.get() - 300, clock.get() - 100);
    } else if (roll == 6) {
      batch.put(
          "source",
          row,
          "g",
          bytes("updated"),
          bytes(random.nextBoolean() ? "2001-01-01" : "2999-01-01"));
    } else {
      batch.add(
          new Edit(
              "source",
              row,
              family,
              qualifier,
              CellKind.PUT,
              timestamp,
              roll == 7 ? 150 : Cell.FOREVER,
              bytes(random.nextInt(10) + "-" + random.nextInt(1000))));
    }
  }

  private void checkSame(String where) throws IOException {
    for (String family : List.of("f", "g")) {
      assertThat(cells("copy", family)).as(where).isEqualTo(cells("source", family));
    }
  }

  private List<String> cells(String table, String family) throws IOException {
    return scan(table, new Read()).stream()
        .flatMap(row -> row.families().getOrDefault(family, List.of()).stream())
        .map(
            cell ->
                "%s / %s @%d ttl %d = %s"
                    .formatted(
                        Arrays.toString(cell.row()),
                        Arrays.toString(cell.qualifier()),
                        cell.timestamp(),
                        cell.ttl(),
                        Arrays.toString(cell.value())))
        .toList();
  }

  private void setRule(String table, GcRule rule) throws IOException {
    store
        .schema()
        .alterTable(
            table, schema -> schema.withFamily(schema.family("f").orElseThrow().withRule(rule)));
  }

  static LongStream seeds() {
    return LongStream.range(
            0, Long.getLong("stele.seeds", Boolean.getBoolean("stele.long") ? 6 : 2))
        .map(offset -> Long.getLong("stele.seed", 1) + offset);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  @Tag("slow")
  void theCopyHasTheSourcesLiveContentUnderRandomWritesAndPolicies(long seed) throws IOException {
    Random random = new Random(seed);
    List<String> rules =
        List.of(
            "maxversions=1",
            "maxversions=2",
            "maxage=300ms",
            "maxage=200ms and maxversions=1",
            "never");
    TableSchema plain =
        table("copy", "never")
            .withUpkeep(Upkeep.NONE)
            .withFamily(
                Family.named("g")
                    .withKeepDeleted(
                        seed % 2 == 0 ? Family.KeepDeleted.YES : Family.KeepDeleted.NO));
    store.schema().createTable(plain);
    store
        .schema()
        .createTable(
            plain
                .withName("source")
                .withChangeStream(WEEK)
                .withColdAfter(Duration.ofMillis(250))
                .withRowPolicy("OLDER_THAN(g:updated, INTERVAL 1 DAY)"),
            List.of(bytes("r3")));
    store
        .schema()
        .alterTable(
            "source",
            schema ->
                schema.withHook(new NamedHook("meddler", Meddler.class.getName(), 0, Map.of())));
    Set<Change.Kind> seen = EnumSet.noneOf(Change.Kind.class);
    GcRule rule = GcRule.never();
    for (int step = 0; step < 60; step++) {
      write(random, random.nextInt(25));
      switch (random.nextInt(8)) {
        case 0 -> store.maintenance().flush();
        case 1 -> store.maintenance().compact("source", tablet -> true, family -> true, false);
        case 2 -> store.maintenance().sweep("source");
        case 3 -> {
          rule = GcRules.parse(rules.get(random.nextInt(rules.size())));
          setRule("source", rule);
        }
        case 4 -> reopen();
        default -> {
          RACE.set(
              () -> {
                write(random, 10);
                if (random.nextBoolean()) {
                  store.maintenance().flush();
                }
                return write(random, 5);
              });
          store.maintenance().compact("source", tablet -> true, family -> true, true);
          RACE.set(null);
        }
      }
      replay(seen);
      // Garbage is hidden before it is collected.
      setRule("copy", rule);
      checkSame("seed " + seed + ", step " + step);
      setRule("copy", GcRule.never());
    }
    store.maintenance().compact("source");
    replay(seen);
    checkSame("seed " + seed + ", with no rule in the copy");
    assertThat(keys("copy")).isNotEmpty();
    assertThat(seen).containsOnly(Change.Kind.values());
    assertThat(read("source", new ChangeQuery()).stream().map(Change::commitTime)).isSorted();
  }

  @Test
  void readersTellUsersCollectionsAndSweepsApart() throws IOException {
    store
        .schema()
        .createTable(
            table("t", "maxversions=1").withChangeStream(WEEK).withRowPolicy(SweepTest.POLICY));
    store
        .schema()
        .createTable(
            table("child", "never").withChangeStream(WEEK).withParent(new Parent("t", "#")));
    for (int version = 1; version <= 4; version++) {
      store.write(new Batch().put("t", bytes("kept"), "f", Q, version, bytes(SweepTest.FRESH)));
    }
    store.write(
        new Batch()
            .tag("RowDeletionPolicy")
            .put("t", bytes("due"), "f", Q, bytes(SweepTest.OLD))
            .put("child", bytes("due#1"), "f", Q, Q));
    store.maintenance().sweep("t");
    store.maintenance().compact("t");
    assertThat(
            read("t", new ChangeQuery().tags("RowDeletionPolicy"::equals)).stream()
                .map(change -> change.kind() + " " + change.isSystemTransaction()))
        .containsExactly("USER false", "ROW_POLICY true");
    assertThat(read("t", new ChangeQuery().tags(String::isEmpty))).hasSize(5);
    assertThat(read("child", new ChangeQuery().kinds(Set.of(Change.Kind.ROW_POLICY))))
        .singleElement()
        .extracting(Change::row)
        .isEqualTo(bytes("due#1"));
    assertThat(read("t", new ChangeQuery().kinds(Set.of(Change.Kind.GARBAGE_COLLECTION))))
        .singleElement()
        .satisfies(
            change -> {
              assertThat(change.isSystemTransaction()).isTrue();
              assertThat(change.edits())
                  .singleElement()
                  .extracting(Edit::value)
                  .isEqualTo(ByteBuffer.allocate(16).putLong(1).putLong(4).array());
            });
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void underWriteOrderNoDisplacedVersionComesBackInTheCopy(long seed) throws IOException {
    Random random = new Random(seed);
    Family ordered =
        Family.named("f").withWriteOrder(true).withRule(GcRules.parse("maxversions=2"));
    TableSchema schema =
        TableSchema.of(
                "copy",
                ordered,
                new Family("g", ordered.rule(), Family.KeepDeleted.NO, true, Map.of()))
            .withUpkeep(Upkeep.NONE);
    store.schema().createTable(schema);
    store
        .schema()
        .createTable(
            schema
                .withName("source")
                .withChangeStream(WEEK)
                .withHook(new NamedHook("meddler", Meddler.class.getName(), 0, Map.of())));
    Set<Change.Kind> seen = new HashSet<>();
    for (int step = 0; step < 20; step++) {
      write(random, 40);
      store.maintenance().compact("source");
      replay(seen);
      checkSame("seed " + seed + ", step " + step);
    }
    assertThat(seen).contains(Change.Kind.USER, Change.Kind.GARBAGE_COLLECTION);
    assertThat(keys("copy")).isNotEmpty();
  }

  @Test
  void oldWritesToOtherRowsAreNotStatedAgain() throws IOException {
    store.schema().createTable(table("t", "maxage=1d").withChangeStream(WEEK));
    for (String prefix : List.of("flushed", "logged")) {
      store.maintenance().flush();
      Batch batch = new Batch();
      IntStream.range(0, 5000).forEach(row -> batch.put("t", bytes(prefix + row), "f", Q, 5, Q));
      store.write(batch);
    }
    store.maintenance().compact("t", tablet -> true, family -> true, true);
    assertThat(read("t", new ChangeQuery().kinds(Set.of(Change.Kind.GARBAGE_COLLECTION))))
        .hasSize(5000);
  }

  @Test
  void aRaceThatWriteOrderCannotReplayIsAGap() throws IOException {
    store
        .schema()
        .createTable(
            TableSchema.of("t", Family.named("f").withWriteOrder(true))
                .withChangeStream(WEEK)
                .withHook(new NamedHook("meddler", Meddler.class.getName(), 0, Map.of())));
    store.write(new Batch().put("t", bytes("r"), "f", Q, 5, bytes("0")));
    RACE.set(
        () -> {
          store.write(new Batch().put("t", bytes("r"), "f", Q, 5, bytes("again")));
          return 1;
        });
    store.maintenance().compact("t");
    assertThat(values("t", new Read())).containsExactly("again");
    assertThatThrownBy(() -> read("t", new ChangeQuery()))
        .isInstanceOf(StreamGapException.class)
        .hasMessageContaining("raced a compaction");
  }

  @Test
  void aBackupKeepsDueRowsAndItsRestoreSaysThatThePolicyIsGone(@TempDir Path backups)
      throws IOException {
    store.schema().createTable(table("t", "maxversions=3").withRowPolicy(SweepTest.POLICY));
    put("t", "due", SweepTest.OLD);
    store.backup("t", backups.resolve("t"));
    assertThat(store.restore(backups.resolve("t"), "u").dropped())
        .isEqualTo(Map.of(TableSchema.ROW_POLICY, SweepTest.POLICY));
    store.maintenance().sweep("u");
    assertThat(keys("u")).containsExactly("due");
    assertThat(store.schema().table("u").orElseThrow().schema())
        .isEqualTo(table("u", "maxversions=3"));
  }
}
