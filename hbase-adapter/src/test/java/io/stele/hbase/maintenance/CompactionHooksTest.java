package io.stele.hbase.maintenance;

import static io.stele.hbase.maintenance.Tables.F;
import static io.stele.hbase.maintenance.Tables.Q;
import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stele.Stele;
import io.stele.hbase.maintenance.ScriptedCompactions.Script;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.regionserver.FlushLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.Region;
import org.apache.hadoop.hbase.regionserver.Store;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionLifeCycleTracker;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;

class CompactionHooksTest {
  private static final List<String> FLUSH =
      List.of("preFlush", "preFlushScannerOpen", "preFlush f", "close", "postFlush f", "postFlush");

  @TempDir Path directory;
  private Tables tables;
  private Admin admin;
  private TableName name;
  private Script script;

  @BeforeEach
  void open(TestInfo test) throws IOException {
    connect("60s");
    name = tables.create(test.getTestMethod().orElseThrow().getName(), true, "x");
    script = ScriptedCompactions.of(name);
  }

  private void connect(String lockTimeout) throws IOException {
    tables = Tables.open(directory, lockTimeout);
    admin = tables.admin();
  }

  @AfterEach
  void close() throws IOException {
    tables.close();
  }

  private void delete(String row, long timestamp) throws IOException {
    try (Table table = tables.connection().getTable(name)) {
      table.delete(new Delete(toBytes(row), timestamp));
    }
  }

  private List<String> failures() throws IOException {
    try (io.stele.engine.Store store = Stele.open(directory)) {
      return store.maintenance().status(name.getNameAsString()).failures();
    }
  }

  @Test
  void hooksComeInHBasesOrder() throws IOException {
    tables.put(name, "r", 1, 2);
    admin.flush(name);
    // The second region has nothing to flush.
    assertThat(script.calls)
        .startsWith(FLUSH.toArray(String[]::new))
        .hasSize(8)
        .endsWith("preFlush", "postFlush");
    assertThat(tables.raw(name)).containsExactly("r@2=v");
    tables.put(name, "s", 1);
    admin.flush(name);
    script.calls.clear();
    admin.majorCompact(name);
    assertThat(script.calls)
        .containsExactly(
            "preCompactSelection 2",
            "postCompactSelection 2",
            "preCompactScannerOpen",
            "preCompact COMPACT_DROP_DELETES",
            "close",
            "postCompact 1");
  }

  @Test
  void scanOptionsDecideWhatStays() throws IOException {
    script.options =
        options -> {
          options.readAllVersions();
          options.setKeepDeletedCells(KeepDeletedCells.TRUE);
        };
    tables.put(name, "r", 1, 2, 4);
    delete("r", 3);
    admin.flush(name);
    admin.majorCompact(name);
    assertThat(tables.raw(name)).containsExactly("r@3=deleted", "r@4=v", "r@2=v", "r@1=v");
    script.options = options -> options.setTimeToPurgeDeletes(Long.MAX_VALUE);
    admin.majorCompact(name);
    assertThat(tables.raw(name)).containsExactly("r@3=deleted", "r@4=v");
    script.options = options -> {};
    admin.majorCompact(name);
    assertThat(tables.raw(name)).containsExactly("r@4=v");
    script.options = options -> options.setTTL(1000);
    admin.majorCompact(name);
    assertThat(tables.raw(name)).isEmpty();
  }

  @Test
  void aWrappedScannerDropsChangesAndAddsCellsAndMayUseTheStore() throws IOException {
    TableName log = tables.create("log", false);
    tables.put(name, "a", 1);
    tables.put(name, "b", 1);
    script.onFlush =
        (row, environment) -> row.removeIf(cell -> CellUtil.matchingRows(cell, toBytes("a")));
    script.onCompaction =
        (row, environment) -> {
          byte[] key = CellUtil.cloneRow(row.get(0));
          row.set(0, new KeyValue(key, F, Q, 1, toBytes("changed")));
          row.add(
              new KeyValue(
                  toBytes("c"), F, Q, 1, environment.getRegion().get(new Get(key)).value()));
          try (Table table = environment.getConnection().getTable(log)) {
            table.put(new Put(key).addColumn(F, Q, 1, key));
          }
          // That needs the store's flush and compaction locks.
          admin.flush(log);
          admin.majorCompact(log);
        };
    admin.flush(name);
    assertThat(tables.raw(name)).containsExactly("b@1=v");
    admin.majorCompact(name);
    assertThat(tables.raw(name)).containsExactly("b@1=changed", "c@1=v");
    assertThat(tables.raw(log)).containsExactly("b@1=b");
  }

  @Test
  void aScannerThatThrowsOrReturnsWhatCannotBeStoredLosesNothing() throws IOException {
    script.options = options -> options.setMaxVersions(2);
    tables.put(name, "r", 1, 2);
    admin.flush(name);
    fails("out of order", (row, environment) -> Collections.reverse(row));
    fails(
        "outside its region",
        (row, environment) -> row.add(new KeyValue(toBytes("y"), F, Q, 1, Q)));
    fails("family f", (row, environment) -> row.add(new KeyValue(toBytes("s"), Q, Q, 1, Q)));
    fails(
        "broken",
        (row, environment) -> {
          throw new AssertionError("broken");
        });
    script.onCompaction = (row, environment) -> {};
    admin.majorCompact(name);
    assertThat(failures()).isEmpty();
  }

  private void fails(String complaint, ScriptedCompactions.RowAction action) throws IOException {
    script.onCompaction = action;
    assertThatThrownBy(() -> admin.majorCompact(name)).hasMessageContaining(complaint);
    assertThat(script.calls).endsWith("close");
    assertThat(failures()).singleElement().asString().contains(complaint);
    assertThat(tables.raw(name)).containsExactly("r@2=v", "r@1=v");
  }

  @Test
  void aFlushHookThatThrowsFailsNoOtherTablesFlushAndKeepsEveryCell() throws IOException {
    TableName plain = tables.create("plain", false);
    script.onFlush =
        (row, environment) -> {
          throw new IllegalStateException("broken");
        };
    tables.put(plain, "r", 1, 2);
    tables.put(name, "r", 1, 2);
    assertThatThrownBy(() -> admin.flush(name)).hasMessageContaining("broken");
    tables.put(name, "r", 3);
    admin.flush(plain);
    assertThat(tables.raw(plain)).containsExactly("r@2=v");
    await().until(() -> Collections.frequency(script.calls, "close") == 2);
    assertThat(tables.raw(name)).containsExactly("r@3=v", "r@2=v", "r@1=v");
  }

  @Test
  void aHookThatHangsHoldsUpNoOtherTableAndIsGivenUp() throws Exception {
    tables.close();
    connect("2s");
    TableName plain = tables.create("plain", false);
    TableName healthy = tables.create("healthy", true);
    CountDownLatch entered = new CountDownLatch(1);
    CountDownLatch released = new CountDownLatch(1);
    script.onCompaction =
        (row, environment) -> {
          row.clear();
          entered.countDown();
          released.await();
        };
    tables.put(name, "r", 1);
    admin.flush(name);
    FutureTask<Boolean> compaction =
        new FutureTask<>(
            () -> {
              admin.majorCompact(name);
              return true;
            });
    new Thread(compaction).start();
    try {
      entered.await();
      for (TableName other : List.of(plain, healthy)) {
        tables.put(other, "r", 1, 2);
        admin.flush(other);
        admin.majorCompact(other);
        assertThat(tables.raw(other)).containsExactly("r@2=v");
      }
      assertThatThrownBy(compaction::get).hasMessageContaining("hangs in table");
      tables.put(name, "s", 1);
      assertThatThrownBy(() -> admin.majorCompact(name)).hasMessageContaining("hangs in table");
    } finally {
      released.countDown();
    }
    script.onCompaction = (row, environment) -> {};
    await()
        .ignoreExceptions()
        .until(
            () -> {
              admin.majorCompact(name);
              return true;
            });
    assertThat(tables.raw(name)).containsExactly("r@1=v", "s@1=v");
  }

  @Test
  void aSelectionMayBeCancelledOrNarrowedToAdjacentFiles() throws IOException {
    for (int i = 1; i <= 3; i++) {
      tables.put(name, "r", i);
      admin.flush(name);
    }
    script.selection = candidates -> candidates.removeIf(file -> true);
    admin.majorCompact(name);
    assertThat(script.calls).endsWith("preCompactSelection 3");
    script.selection = candidates -> candidates.remove(candidates.get(1));
    assertThatThrownBy(() -> admin.majorCompact(name)).hasMessageContaining("not adjacent");
    script.selection = candidates -> candidates.remove(candidates.get(0));
    admin.majorCompact(name);
    assertThat(script.calls)
        .endsWith("preCompact COMPACT_RETAIN_DELETES", "close", "postCompact 2");
    assertThat(tables.raw(name)).containsExactly("r@3=v", "r@1=v");
  }

  @Test
  void aStoreListsItsFilesWithTheirFirstKeys() throws IOException {
    for (String row : List.of("m", "b")) {
      tables.put(name, row, 1);
      tables.put(name, "w", 1);
      admin.flush(name);
    }
    assertThat(script.regions.get(0).getStore(F).getStorefiles())
        .extracting(file -> CellUtil.cloneRow(file.getFirstKey().orElseThrow()))
        .containsExactly(toBytes("m"), toBytes("b"));
  }

  @Test
  void runsThatPileUpAreMergedThroughTheHooks() throws IOException {
    for (int i = 1; i <= 5; i++) {
      tables.put(name, "r", i);
      admin.flush(name);
    }
    await().until(() -> script.calls.contains("postCompact 1"));
    assertThat(tables.raw(name)).containsExactly("r@5=v");
  }

  @Test
  void theHooksRunAtACloseAndInATableThatWasNotTouchedSince() throws IOException {
    tables.put(name, "r", 1);
    tables.close();
    assertThat(script.calls).isEqualTo(FLUSH);
    connect("60s");
    script.onCompaction = (row, environment) -> row.clear();
    admin.majorCompact(name);
    assertThat(tables.raw(name)).isEmpty();
  }

  @Test
  void aRegionTellsTrackersOfTheWorkThatItWasAskedFor() throws IOException {
    tables.put(name, "r", 1);
    Region region = script.regions.get(0);
    List<String> told = new CopyOnWriteArrayList<>();
    CompactionLifeCycleTracker tracker =
        new CompactionLifeCycleTracker() {
          @Override
          public void notExecuted(Store store, String reason) {
            told.add("not executed");
          }

          @Override
          public void beforeExecution(Store store) {
            told.add("before");
          }

          @Override
          public void afterExecution(Store store) {
            told.add("after");
          }

          @Override
          public void completed() {
            told.add("completed");
          }
        };
    region.requestCompaction("test", 1, true, tracker);
    region.requestFlush(
        new FlushLifeCycleTracker() {
          @Override
          public void afterExecution() {
            told.add("flushed");
          }
        });
    assertThat(region.waitForFlushes(0)).isTrue();
    assertThat(script.calls).isEqualTo(FLUSH);
    script.onCompaction = (row, environment) -> told.add(region.getCompactionState().name());
    region.requestCompaction(F, "test", 1, true, tracker);
    await().until(() -> told.size() == 7);
    assertThat(told)
        .containsExactly(
            "not executed", "completed", "flushed", "before", "MAJOR", "after", "completed");
    assertThat(region.getCompactionState()).isEqualTo(CompactionState.NONE);
  }

  @Test
  void aRowDeletionPolicyAndACoprocessorExcludeEachOther() throws IOException {
    String key = "stele.row.deletion.policy";
    String policy = "OLDER_THAN(f:q, INTERVAL 1 DAY)";
    String complaint = "without its coprocessors seeing it";
    assertThatThrownBy(() -> admin.modifyTable(change(name).setValue(key, policy).build()))
        .hasMessageContaining(complaint);
    TableName swept = tables.create("swept", false);
    admin.modifyTable(change(swept).setValue(key, policy).build());
    assertThatThrownBy(
            () ->
                admin.modifyTable(
                    change(swept).setCoprocessor(ScriptedCompactions.class.getName()).build()))
        .hasMessageContaining(complaint);
    assertThatThrownBy(
            () ->
                admin.modifyTable(
                    change(name)
                        .setValue("stele.parent", "swept")
                        .setValue("stele.parent.separator", "#")
                        .build()))
        .hasMessageContaining(complaint);
  }

  private TableDescriptorBuilder change(TableName table) throws IOException {
    return TableDescriptorBuilder.newBuilder(admin.getDescriptor(table));
  }
}
