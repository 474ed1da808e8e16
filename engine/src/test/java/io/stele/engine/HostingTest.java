package io.stele.engine;

import static io.stele.engine.Stores.F;
import static io.stele.engine.Stores.Q;
import static io.stele.engine.Stores.T;
import static io.stele.engine.Stores.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.stele.Stele;
import io.stele.engine.access.Grant;
import io.stele.engine.access.Grants;
import io.stele.engine.access.Role;
import io.stele.engine.access.Scope;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the engine refuses and keeps for a table with coprocessors, and what it lends to a host. */
class HostingTest {
  private static final long DAY = Duration.ofDays(1).toMillis();
  private static final String KEY = "hbase.value.coprocessor$1";
  private static final String OBSERVER = "com.example.Audit";
  private static final Family ONE_VERSION = Family.named(F).withRule(new GcRule.MaxVersions(1));
  private static final byte[] R = bytes("r");

  /** Passes each row through a function, which may throw. */
  private static final class Host implements TableHost {
    volatile UnaryOperator<List<Edit>> rows = UnaryOperator.identity();
    volatile UnaryOperator<Family> keeps = UnaryOperator.identity();
    volatile boolean readsAhead;

    /** Written before anything is read. */
    volatile List<Edit> first = List.of();

    @Override
    public void outdated() {}

    @Override
    public boolean observesFlushes() {
      return true;
    }

    @Override
    public void beforeFlush(TabletInfo tablet) {}

    @Override
    public void afterFlush(TabletInfo tablet) {}

    @Override
    public Optional<List<Run>> select(Job job) {
      return Optional.empty();
    }

    @Override
    public void rewrite(Job job, Cells cells) throws IOException {
      cells.keepAs(keeps.apply(job.family()), 0);
      List<Edit> held = new ArrayList<>(first);
      writeAll(held, cells);
      for (List<Cell> row = cells.readRow(); row != null; row = cells.readRow()) {
        held.addAll(rows.apply(row.stream().map(HostingTest::edit).toList()));
        if (!readsAhead) {
          writeAll(held, cells);
        }
      }
      writeAll(held, cells);
    }

    private static void writeAll(List<Edit> held, Cells cells) throws IOException {
      for (Edit edit : held) {
        cells.write(edit);
      }
      held.clear();
    }

    @Override
    public void installed(Job job, Run result) {}
  }

  private final AtomicLong clock = new AtomicLong(100 * DAY);
  private final Host host = new Host();
  private Store store;

  @BeforeEach
  void open(@TempDir Path directory) throws IOException {
    store = Stele.open(directory.resolve("store"), new StoreOptions().clock(clock::get));
  }

  @AfterEach
  void close() throws IOException {
    store.close();
  }

  private static Edit edit(Cell cell) {
    return new Edit(
        T,
        cell.row(),
        F,
        cell.qualifier(),
        cell.kind(),
        cell.timestamp(),
        cell.ttl(),
        cell.value());
  }

  private static TableSchema hosted(TableSchema table) {
    return table.withAttribute(KEY, "|" + OBSERVER + "|1|");
  }

  private TableClaim create(TableSchema table) throws IOException {
    store.schema().createTable(hosted(table));
    return claim();
  }

  private TableClaim claim() throws IOException {
    TableInfo info = store.schema().table(T).orElseThrow();
    TableClaim claim = store.hosting().claim(info, host);
    claim.runs(info.schema(), store.hosting().siteLists());
    return claim;
  }

  private static Batch put(String row, long timestamp) {
    return new Batch().put(T, bytes(row), F, Q, timestamp, bytes("v"));
  }

  private static Batch delete(String row, long timestamp) {
    return new Batch()
        .add(
            new Edit(
                T, bytes(row), F, Q, CellKind.DELETE_COLUMN, timestamp, Cell.FOREVER, new byte[0]));
  }

  private List<String> cells(String table, Read read) throws IOException {
    List<String> lines = new ArrayList<>();
    try (View view = store.hosting().forAdmin().view()) {
      for (Cursor cursor = view.cursor(table, F, read); cursor.row() != null; cursor.nextRow()) {
        for (Cell cell = cursor.next(); cell != null; cell = cursor.next()) {
          lines.add(
              "%s@%d=%s"
                  .formatted(
                      new String(cell.row(), UTF_8),
                      cell.timestamp(),
                      cell.kind() == CellKind.PUT ? new String(cell.value(), UTF_8) : "deleted"));
        }
      }
    }
    return lines;
  }

  private List<String> raw() throws IOException {
    return cells(T, new Read().raw(true));
  }

  private TabletUsage.FamilyUsage usage() throws IOException {
    return store.maintenance().usage(T).get(0).families().get(F);
  }

  private static void isRefused(String named, ThrowingCallable... calls) {
    for (ThrowingCallable call : calls) {
      assertThatThrownBy(call).isInstanceOf(SchemaException.class).hasMessageContaining(named);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOrdinaryHandleIsRefusedEvenInTheHostsProcess(boolean bySite) throws IOException {
    store.schema().createTable(TableSchema.of(T, ONE_VERSION), List.of(bytes("x")));
    store.write(put("r", 1));
    if (bySite) {
      store.hosting().setSiteList(Hosting.USER_REGION_CLASSES, OBSERVER);
    } else {
      store.schema().alterTable(T, HostingTest::hosted);
    }
    isRefused(OBSERVER, () -> store.maintenance().compact(T));
    TableClaim claim = claim();
    List<TabletInfo> tablets = store.schema().table(T).orElseThrow().tablets();
    store.schema().createSnapshot("s", T, Map.of());
    try (View view = store.view();
        View leased = store.view(Duration.ofMinutes(1))) {
      isRefused(
          OBSERVER,
          () -> view.get(T, R),
          () -> leased.scan(T, new Read()),
          () -> store.write(put("r", 2)),
          () -> store.hosting().forAdmin().write(put("r", 2)),
          () -> store.update((now, batch) -> now.get(T, R)),
          () -> store.update((now, batch) -> batch.eraseFamily(T, R, F)),
          () -> store.updateOptimistically(seen -> (now, batch) -> batch.eraseFamily(T, R, F)),
          () -> store.load(T),
          () -> store.schema().truncateTable(T, true),
          () -> store.schema().restoreSnapshot("s"),
          () -> store.maintenance().garbage(T, F),
          () -> store.maintenance().split(T, bytes("m")),
          () -> store.maintenance().merge(T, Set.of(tablets.get(0).id(), tablets.get(1).id())));
    }
    assertThat(raw()).containsExactly("r@1=v");
    claim.store().updateOnce(R, (now, batch) -> batch.addAll(put("s", 1)).edits().get(0).row());
    assertThat(raw()).containsExactly("r@1=v", "s@1=v");
  }

  @Test
  void filesAndLogsAreReadAsInHBaseAndTheCoprocessorCanBeRemoved(@TempDir Path backups)
      throws IOException {
    TableClaim claim = create(TableSchema.of(T, ONE_VERSION).withChangeStream(Duration.ofDays(1)));
    claim.store().write(put("r", 1));
    assertThat(Streams.rows(Streams.read(store, T, new ChangeQuery()))).containsExactly("r");
    store.schema().createSnapshot("s", T, Map.of());
    try (View view = store.viewSnapshot("s")) {
      assertThat(view.get(T, R)).isPresent();
    }
    store.schema().cloneSnapshot("s", "clone");
    clock.incrementAndGet();
    store.backup(T, backups.resolve("b"));
    store.restore(backups.resolve("b"), "restored");
    for (String table : List.of(T, "clone", "restored")) {
      isRefused(OBSERVER, () -> Stores.dump(store, table));
      store.schema().alterTable(table, schema -> schema.withAttribute(KEY, null));
      assertThat(Stores.dump(store, table)).containsExactly("r=v");
    }
  }

  @Test
  void whatWasBegunBeforeACoprocessorWasAddedIsRefused() throws IOException {
    store.schema().createTable(TableSchema.of(T, ONE_VERSION));
    try (Load load = store.load(T)) {
      load.add(1, new ArrayDeque<>(put("r", 1).edits())::poll);
      isRefused(
          OBSERVER,
          () ->
              store.updateOptimistically(
                  seen -> {
                    store.schema().alterTable(T, HostingTest::hosted);
                    return (now, batch) -> batch.addAll(put("r", 2));
                  }),
          load::commit);
    }
    TableClaim claim = claim();
    store.schema().alterTable(T, table -> table.withAttribute("hbase.value.coprocessor$2", "B"));
    isRefused("changed during the call", () -> claim.store().write(put("r", 3)));
    assertThat(raw()).isEmpty();
  }

  @Test
  void aClaimIsExclusiveUntilItIsClosed() throws IOException {
    TableClaim claim = create(TableSchema.of(T, ONE_VERSION));
    isRefused("Process " + ProcessHandle.current().pid(), this::claim);
    claim.close();
    claim().store().write(put("r", 1));
    isRefused("Nothing was written", () -> claim.store().write(put("r", 2)));
    assertThat(raw()).containsExactly("r@1=v");
  }

  @Test
  void aMasterListLeavesTheSchemaToTheAdmin() throws IOException {
    Schema schema = store.schema();
    schema.createTable(TableSchema.of(T, ONE_VERSION));
    store.hosting().setSiteList(Hosting.MASTER_CLASSES, OBSERVER);
    TableSchema other = TableSchema.of("other", ONE_VERSION);
    isRefused(
        OBSERVER,
        () -> schema.createTable(other),
        () -> store.newTable(other, List.of()),
        () -> store.restore(Path.of("unread"), "other"),
        () -> schema.alterTable(T, table -> table.withReadOnly(true)),
        () -> schema.setEnabled(T, false),
        () -> schema.truncateTable(T, false),
        () -> schema.dropTable(T),
        () -> schema.createSnapshot("s", T, Map.of()),
        () -> schema.createNamespace("n", Map.of()));
    new Grants(store).grant(new Grant("ann", Scope.table(T), Role.READER, null));
    new Grants(store).grant(new Grant("ann", Scope.STORE, Role.READER, null));
    Stores.eraseOnce(store, "r");
    store.hosting().forAdmin().schema().createTable(other);
    store.hosting().setSiteList(Hosting.MASTER_CLASSES, "");
    schema.dropTable("other");
    assertThat(schema.tables()).hasSize(1);
  }

  @Test
  void withNoHostAllWorkKeepsEveryCell() throws IOException {
    TableClaim claim =
        create(
            TableSchema.of(
                    T,
                    ONE_VERSION.withRule(
                        new GcRule.Union(ONE_VERSION.rule(), new GcRule.MaxAge(1000))))
                .withColdAfter(Duration.ofDays(1)));
    claim.store().write(put("r", 1).addAll(put("r", 2)).addAll(put("s", 1)).addAll(delete("s", 2)));
    List<String> written = raw();
    assertThat(written).hasSize(4);
    claim.close();
    store.maintenance().flush();
    clock.addAndGet(10 * DAY);
    store.maintenance().runDue();
    store.maintenance().encrypt("key");
    store.maintenance().repack();
    assertThat(usage().coldBytes()).isPositive();
    assertThat(raw()).isEqualTo(written);
  }

  @Test
  void runsThatAFailingHostLeavesAreMergedWithEveryCell() throws IOException {
    TableClaim claim = create(TableSchema.of(T, ONE_VERSION));
    host.rows =
        row -> {
          throw new IllegalStateException("broken");
        };
    for (int i = 1; i <= 14; i++) {
      claim.store().write(put("r", i).addAll(delete("r", i - 1)));
      store.maintenance().flush();
    }
    await().untilAsserted(() -> assertThat(usage().files()).isLessThan(14));
    assertThat(raw()).hasSize(28);
  }

  @Test
  void aHostsRetentionHoldsUntilGarbageIsDueWithoutIt() throws IOException {
    TableClaim claim = create(TableSchema.of(T, ONE_VERSION));
    host.keeps = family -> family.withRule(new GcRule.MaxVersions(2));
    claim.store().write(put("r", 1).addAll(put("r", 2)).addAll(put("r", 3)));
    store.maintenance().compact(T);
    assertThat(raw()).containsExactly("r@3=v", "r@2=v");
    host.keeps = UnaryOperator.identity();
    clock.addAndGet(8 * DAY);
    await().untilAsserted(() -> assertThat(raw()).containsExactly("r@3=v"));
  }

  /** Erases and the order of writes are hidden from a host, and must outlast its rewrites. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHostThatChangesNothingLeavesWhatATableWithoutOneShows(boolean writeOrder)
      throws IOException {
    Family family = Family.named(F).withWriteOrder(writeOrder);
    store.schema().createTable(TableSchema.of("plain", family));
    TableClaim claim = create(TableSchema.of(T, family));
    // A major compaction uncovers what is written under a marker, and so must come to both at once.
    store.maintenance().setAutomatic(Maintenance.Task.COMPACT, false);
    Random random = new Random(7);
    for (int round = 1; round <= 8; round++) {
      for (int i = 0; i < 60; i++) {
        byte[] row = bytes("r" + random.nextInt(12));
        long time = 1L + random.nextInt(6);
        byte[] value = bytes(round + "." + i);
        int kind = random.nextInt(12);
        for (String table : List.of(T, "plain")) {
          Batch batch = new Batch();
          if (kind == 0) {
            batch.eraseFamily(table, row, F);
          } else if (kind == 1) {
            batch.eraseColumn(table, row, F, Q, time, time + 2);
          } else if (kind < 4) {
            CellKind marker = Stores.MARKERS.get(i % 4);
            byte[] qualifier = marker.isFamilyWide() ? new byte[0] : Q;
            batch.add(new Edit(table, row, F, qualifier, marker, time, Cell.FOREVER, new byte[0]));
          } else {
            batch.put(table, row, F, Q, time, value);
          }
          claim.store().write(batch);
        }
      }
      store.maintenance().flush(T);
      for (String table : round % 2 == 0 ? List.of(T, "plain") : List.<String>of()) {
        store.maintenance().compact(table, tablet -> true, name -> true, round % 4 == 0);
      }
      assertThat(cells(T, new Read())).isNotEmpty().isEqualTo(cells("plain", new Read()));
    }
  }

  @Test
  void erasesOutlastAHostThatReadsFarAhead() throws IOException {
    TableClaim claim = create(TableSchema.of(T, Family.named(F)));
    claim.store().write(put("a", 1).addAll(put("b", 1)));
    store.maintenance().flush(T);
    host.readsAhead = true;
    claim.store().write(new Batch().eraseFamily(T, bytes("a"), F).eraseFamily(T, bytes("b"), F));
    for (int i = 0; i < 600; i++) {
      claim.store().write(put(i == 0 ? "b" : "c" + i, 2));
    }
    store.maintenance().flush(T);
    assertThat(raw()).hasSize(600).startsWith("b@2=v");
  }

  @Test
  void aPutThatFollowsADeleteOutlastsAHostThatReadsFarAhead() throws IOException {
    TableClaim claim = create(TableSchema.of(T, Family.named(F).withWriteOrder(true)));
    host.readsAhead = true;
    claim.store().write(put("a", 1));
    claim.store().write(delete("a", 5));
    claim.store().write(put("a", 2));
    for (int i = 0; i < 300; i++) {
      claim.store().write(put("b" + i, 1));
    }
    store.maintenance().flush(T);
    assertThat(cells(T, new Read())).hasSize(301).startsWith("a@2=v");
  }

  @Test
  void aHostThatWritesPastAnUnreadEraseIsRefused() throws IOException {
    TableClaim claim = create(TableSchema.of(T, Family.named(F)));
    claim.store().write(put("a", 1));
    store.maintenance().flush(T);
    host.first = put("x", 1).addAll(put("y", 1)).edits();
    claim.store().write(new Batch().eraseFamily(T, bytes("a"), F));
    assertThatThrownBy(() -> claim.flush(tablet -> true, host))
        .hasMessageContaining("before it had read");
    assertThat(raw()).isEmpty();
  }

  @Test
  void whatAHostWritesBeforeItReadsFollowsOlderRuns() throws IOException {
    TableClaim claim = create(TableSchema.of(T, Family.named(F)));
    claim.store().write(new Batch().eraseFamily(T, bytes("a"), F));
    store.maintenance().flush(T);
    host.first = put("a", 1).addAll(put("b", 1)).edits();
    claim.store().write(put("c", 1));
    store.maintenance().flush(T);
    assertThat(raw()).containsExactly("a@1=v", "b@1=v", "c@1=v");
  }

  /** Otherwise its writers would be slowed to a crawl until it ends. */
  @Test
  void newRunsAreMergedBesideALongCompaction() throws IOException {
    TableClaim claim = create(TableSchema.of(T, Family.named(F)));
    claim.store().write(put("r", 100));
    store.maintenance().flush(T);
    CompletableFuture<Boolean> begun = new CompletableFuture<>();
    CompletableFuture<Boolean> mayEnd = new CompletableFuture<>();
    host.rows =
        row -> {
          begun.complete(true);
          mayEnd.join();
          return row;
        };
    try {
      clock.addAndGet(8 * DAY);
      await().until(begun::isDone);
      for (int i = 1; i <= 13; i++) {
        claim.store().write(put("r", i));
        store.maintenance().flush();
      }
      await().untilAsserted(() -> assertThat(usage().files()).isLessThan(14));
    } finally {
      mayEnd.complete(true);
    }
    store.maintenance().compact(T);
    assertThat(raw()).hasSize(14);
  }

  @Test
  void aCloseDoesNotWaitForTheMaintenanceRate(@TempDir Path directory) throws IOException {
    store.close();
    store = Stele.open(directory, new StoreOptions().clock(clock::get).maintenanceRate(1));
    TableClaim claim = create(TableSchema.of(T, ONE_VERSION));
    claim.store().write(put("a", 1).put(T, R, F, Q, new byte[100_000]));
    store.maintenance().flush(T);
    clock.addAndGet(8 * DAY);
    long tablet = store.schema().table(T).orElseThrow().tablets().get(0).id();
    await().until(() -> store.maintenance().compacting(tablet).isPresent());
    assertTimeoutPreemptively(Duration.ofSeconds(20), store::close);
  }

  @Test
  void aStreamHearsWhatTheRuleDropsAndHasAGapWhereAHostChangesCells() throws IOException {
    TableClaim claim = create(TableSchema.of(T, ONE_VERSION).withChangeStream(Duration.ofDays(1)));
    claim.store().write(put("r", 1).addAll(put("r", 2)));
    store.maintenance().compact(T);
    assertThat(Streams.read(store, T, new ChangeQuery()))
        .extracting(Change::kind)
        .containsExactly(Change.Kind.USER, Change.Kind.GARBAGE_COLLECTION);
    host.rows = row -> List.of();
    store.maintenance().compact(T);
    assertThat(raw()).isEmpty();
    assertThatThrownBy(() -> Streams.read(store, T, new ChangeQuery()))
        .isInstanceOf(StreamGapException.class)
        .hasMessageContaining("a coprocessor changed cells");
  }

  @Test
  void aNamedHookAndTheColdTierActWithTheHost() throws IOException {
    TableClaim claim =
        create(
            TableSchema.of(T, ONE_VERSION)
                .withColdAfter(Duration.ofDays(1))
                .withHook(new NamedHook("upper", Upper.class.getName(), 0, Map.of())));
    store.maintenance().encrypt("key");
    claim.store().write(put("r", 1).addAll(put("s", 1)));
    store.maintenance().flush(T);
    host.rows = row -> row.get(0).row()[0] == 'r' ? row : List.of();
    store.maintenance().compact(T);
    assertThat(raw()).containsExactly("r@1=V");
    assertThat(usage().coldBytes()).isPositive();
  }

  /** Replaces each value. */
  public static final class Upper implements CompactionHook {
    @Override
    public Pass begin(Compaction compaction) {
      return (cell, newer) -> cell.withValue(bytes("V"));
    }
  }

  @Test
  void aHostedTableIsNotSplitOrMergedByItself() throws IOException {
    Upkeep tiny = new Upkeep(true, true, true, 4 << 10);
    store.schema().createTable(TableSchema.of("plain", ONE_VERSION).withUpkeep(tiny));
    TableClaim claim = create(TableSchema.of(T, ONE_VERSION).withUpkeep(tiny));
    Random random = new Random(1);
    for (int i = 0; i < 24; i++) {
      byte[] value = new byte[1000];
      random.nextBytes(value);
      claim
          .store()
          .write(
              new Batch()
                  .put(T, bytes("r" + i), F, Q, value)
                  .put("plain", bytes("r" + i), F, Q, value));
    }
    store.maintenance().flush(T);
    store.maintenance().runDue();
    assertThat(store.maintenance().usage("plain")).hasSizeGreaterThan(1);
    assertThat(store.maintenance().usage(T)).hasSize(1);
  }
}
