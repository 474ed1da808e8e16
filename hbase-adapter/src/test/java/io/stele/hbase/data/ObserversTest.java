package io.stele.hbase.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.Stele;
import io.stele.engine.Batch;
import io.stele.engine.Store;
import io.stele.hbase.region.Session;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncBufferedMutator;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RetriesExhaustedException;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MultiRowMutationService;
import org.apache.hadoop.hbase.regionserver.MiniBatchOperationInProgress;
import org.apache.hadoop.hbase.regionserver.Region;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;
import org.apache.hadoop.hbase.wal.WALEdit;
import org.apache.hbase.thirdparty.com.google.common.collect.Lists;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What region observers can do to calls. {@code HookParityIT} compares each hook with HBase. */
class ObserversTest extends TableCase {
  private final List<String> heard = new CopyOnWriteArrayList<>();

  private interface PutHook {
    void on(ObserverContext<RegionCoprocessorEnvironment> context, Put put) throws IOException;
  }

  private static RegionObserver beforePut(PutHook hook) {
    return new RegionObserver() {
      @Override
      public void prePut(
          ObserverContext<RegionCoprocessorEnvironment> context, Put put, WALEdit edit)
          throws IOException {
        hook.on(context, put);
      }
    };
  }

  private static RegionObserver afterPut(PutHook hook) {
    return new RegionObserver() {
      @Override
      public void postPut(
          ObserverContext<RegionCoprocessorEnvironment> context, Put put, WALEdit edit)
          throws IOException {
        hook.on(context, put);
      }
    };
  }

  private Table observed(RegionObserver observer, String... splits) throws IOException {
    return create(builder -> Scripted.add(builder, environment -> observer), splits);
  }

  @BeforeEach
  void forget() {
    heard.clear();
  }

  @Test
  void observersRunByPriorityUntilOneBypasses() throws IOException {
    Function<String, Scripted.Script> named =
        name ->
            environment ->
                beforePut(
                    (context, put) -> {
                      heard.add(name);
                      if (Arrays.equals(put.getRow(), b(name))) {
                        context.bypass();
                      }
                    });
    table =
        create(
            builder ->
                Scripted.add(
                    builder,
                    Scripted.of(Scripted.class, 30, named.apply("late")),
                    Scripted.of(Scripted.Second.class, 10, named.apply("early")),
                    Scripted.of(Scripted.Third.class, 20, named.apply("middle"))));
    write("r/f:q", "middle/f:q");
    assertThat(heard).containsExactly("early", "middle", "late", "early", "middle");
    assertThat(rows(new Scan())).containsExactly("r");
  }

  @Test
  void aHookChangesItsOwnCopyOfTheRequest() throws IOException {
    table = observed(beforePut((context, put) -> put.addColumn(G, Q, b("added"))));
    Put put = put("r/f:q");
    table.put(put);
    assertThat(values()).containsExactly("v", "added");
    assertThat(put.size()).isOne();
    assertThat(put.get(F, Q).get(0).getTimestamp()).isEqualTo(HConstants.LATEST_TIMESTAMP);
  }

  @Test
  void theRegionsOfAClassShareData() throws IOException {
    table =
        observed(
            beforePut(
                (context, put) -> {
                  Object count =
                      context
                          .getEnvironment()
                          .getSharedData()
                          .merge("puts", 1, (a, b) -> (int) a + (int) b);
                  put.addColumn(G, Q, b(count.toString()));
                }),
            "m");
    write("a/f:q", "r/f:q");
    assertThat(values()).containsExactly("v", "2");
  }

  @Test
  void aHookWritesToAnotherTableAndToItsOwnUnderTheRowsLock() throws IOException {
    TableName index = observed(beforePut((context, put) -> heard.add("index"))).getName();
    table =
        observed(
            new RegionObserver() {
              @Override
              public void preBatchMutate(
                  ObserverContext<RegionCoprocessorEnvironment> context,
                  MiniBatchOperationInProgress<Mutation> batch)
                  throws IOException {
                if (Arrays.equals(batch.getOperation(0).getRow(), R)) {
                  RegionCoprocessorEnvironment environment = context.getEnvironment();
                  environment.getConnection().getTable(index).put(put("indexed/f:q"));
                  environment
                      .getConnection()
                      .getTable(environment.getRegionInfo().getTable())
                      .put(put("a/f:q"));
                  environment.getRegion().put(put("s/f:q"));
                }
              }
            },
            "m");
    table.incrementColumnValue(R, F, Q, 1);
    assertThat(rows(new Scan())).containsExactly("a", "r", "s");
    assertThat(connection.getTable(index).exists(new Get(b("indexed")))).isTrue();
    assertThat(heard).containsExactly("index");
  }

  @Test
  void aBugInAHookFailsThatCallAndTheHookStays() throws IOException {
    table =
        observed(
            beforePut(
                (context, put) -> {
                  heard.add(Bytes.toString(put.getRow()));
                  if (Arrays.equals(put.getRow(), b("bad"))) {
                    throw new AssertionError("a bug");
                  }
                }));
    assertThatThrownBy(() -> write("bad/f:q"))
        .isInstanceOf(DoNotRetryIOException.class)
        .hasMessageContainingAll(Scripted.class.getName(), "a bug");
    write("r/f:q");
    assertThat(heard).containsExactly("bad", "r");
    assertThat(rows(new Scan())).containsExactly("r");
  }

  @Test
  void aPassingFailureIsTriedAgainOnAFreshCopy() throws Exception {
    Set<String> refused = ConcurrentHashMap.newKeySet();
    table =
        observed(
            beforePut(
                (context, put) -> {
                  heard.add(Bytes.toString(put.getRow()) + put.size());
                  put.addColumn(G, Q, b("added"));
                  if (refused.add(Bytes.toString(put.getRow()))) {
                    throw new IOException("Not now");
                  }
                }),
            "c");
    write("a/f:q");
    table.put(List.of(put("b/f:q"), put("c/f:q")));
    try (BufferedMutator mutator = connection.getBufferedMutator(table.getName())) {
      mutator.mutate(put("d/f:q"));
    }
    try (AsyncConnection async = ConnectionFactory.createAsyncConnection(conf).get()) {
      async.getTable(table.getName()).put(put("e/f:q")).get();
      try (AsyncBufferedMutator mutator = async.getBufferedMutator(table.getName())) {
        Future<Void> written = mutator.mutate(put("f/f:q"));
        mutator.flush();
        written.get();
      }
    }
    assertThat(rows(new Scan())).containsExactly("a", "b", "c", "d", "e", "f");
    assertThat(heard).hasSize(12).allMatch(attempt -> attempt.endsWith("1"));
  }

  @Test
  void theAttemptsEndAsTheClientSays() throws Exception {
    table =
        observed(
            beforePut(
                (context, put) -> {
                  heard.add("attempt");
                  throw new IOException("Not now");
                }));
    assertThatThrownBy(() -> write("r/f:q"))
        .isInstanceOf(RetriesExhaustedException.class)
        .hasMessageContaining("Not now");
    assertThat(heard).hasSize(4);
    try (AsyncConnection async = ConnectionFactory.createAsyncConnection(conf).get()) {
      assertThatThrownBy(
              async.getTableBuilder(table.getName()).setMaxAttempts(2).build().put(put("r/f:q"))
                  ::get)
          .hasCauseInstanceOf(RetriesExhaustedException.class);
    }
    assertThat(heard).hasSize(6);
  }

  @Test
  void anIncrementWhoseLaterHookFailsCountsOnce() throws IOException {
    AtomicBoolean first = new AtomicBoolean(true);
    table =
        observed(
            new RegionObserver() {
              @Override
              public void postBatchMutate(
                  ObserverContext<RegionCoprocessorEnvironment> context,
                  MiniBatchOperationInProgress<Mutation> batch)
                  throws IOException {
                if (first.getAndSet(false)) {
                  throw new IOException("Not now");
                }
              }
            });
    try {
      assertThat(table.incrementColumnValue(R, F, Q, 1)).isOne();
    } catch (DoNotRetryIOException withoutNonce) {
      assertThat(withoutNonce).hasMessageContaining("was applied");
    }
    assertThat(table.incrementColumnValue(R, F, Q, 1)).isEqualTo(2);
  }

  /** Fails once after each {@link AtomicBoolean#set}, in the last hook of a conditional write. */
  private Table failingAfterChecks(AtomicBoolean fails) throws IOException {
    return observed(
        new RegionObserver() {
          @Override
          public CheckAndMutateResult postCheckAndMutate(
              ObserverContext<RegionCoprocessorEnvironment> context,
              CheckAndMutate check,
              CheckAndMutateResult result)
              throws IOException {
            failOnce(fails);
            return result;
          }
        });
  }

  private static void failOnce(AtomicBoolean fails) throws IOException {
    if (fails.getAndSet(false)) {
      throw new IOException("Not now");
    }
  }

  /** With a nonce, a retry gets the first answer. Without one, the call must say what happened. */
  private static void assertApplied(Callable<Boolean> write) throws Exception {
    try {
      assertThat(write.call()).isTrue();
    } catch (DoNotRetryIOException withoutNonce) {
      assertThat(withoutNonce).hasMessageContaining("was applied");
    }
  }

  @Test
  void aConditionalIncrementWhoseLastHookFailsCountsOnce() throws Exception {
    table = failingAfterChecks(new AtomicBoolean(true));
    CheckAndMutate check =
        CheckAndMutate.newBuilder(R).ifNotExists(G, Q).build(new Increment(R).addColumn(F, Q, 1));
    assertApplied(() -> table.checkAndMutate(check).isSuccess());
    assertThat(table.incrementColumnValue(R, F, Q, 0)).isOne();
  }

  @Test
  void aConditionalPutIsTriedAgainOnlyIfItWroteNothing() throws Exception {
    AtomicBoolean fails = new AtomicBoolean(true);
    table = failingAfterChecks(fails);
    CheckAndMutate check = CheckAndMutate.newBuilder(R).ifNotExists(F, Q).build(put("r/f:q=1"));
    assertApplied(() -> table.checkAndMutate(check).isSuccess());
    fails.set(true);
    assertThat(table.checkAndMutate(check).isSuccess()).isFalse();
  }

  @Test
  void anIncrementCountsOnceIfTheEndOfItsOperationFails() throws Exception {
    AtomicBoolean fails = new AtomicBoolean(true);
    table =
        observed(
            new RegionObserver() {
              @Override
              public void postCloseRegionOperation(
                  ObserverContext<RegionCoprocessorEnvironment> context, Region.Operation operation)
                  throws IOException {
                if (operation == Region.Operation.INCREMENT) {
                  failOnce(fails);
                }
              }
            });
    assertApplied(() -> table.incrementColumnValue(R, F, Q, 1) == 1);
    assertThat(table.incrementColumnValue(R, F, Q, 0)).isOne();
  }

  @Test
  void aDeleteOfTheNewestVersionWhoseLaterHookFailsTakesOne() throws IOException {
    table =
        observed(
            new RegionObserver() {
              @Override
              public void postDelete(
                  ObserverContext<RegionCoprocessorEnvironment> context,
                  Delete delete,
                  WALEdit edit)
                  throws IOException {
                throw new IOException("Not now");
              }
            });
    write("r/g:q@1=a", "r/g:q@2=b", "r/g:q@3=c");
    Delete newest = new Delete(R).addColumn(G, Q);
    assertThatThrownBy(() -> table.delete(newest)).isInstanceOf(IOException.class);
    assertThatThrownBy(() -> table.batch(List.of(newest), new Object[1]))
        .isInstanceOf(IOException.class);
    assertThat(table.get(new Get(R)).value()).isEqualTo(b("a"));
  }

  @Test
  void aWriteOutlastsASplitThatEndsItsHooksScan() throws Exception {
    CompletableFuture<Void> inHook = new CompletableFuture<>();
    CompletableFuture<Void> closing = new CompletableFuture<>();
    table =
        observed(
            new RegionObserver() {
              @Override
              public void prePut(
                  ObserverContext<RegionCoprocessorEnvironment> context, Put put, WALEdit edit)
                  throws IOException {
                inHook.complete(null);
                closing.join();
                Table own = context.getEnvironment().getConnection().getTable(table.getName());
                try (ResultScanner rows = own.getScanner(new Scan())) {
                  assertThat(rows.next()).isNull();
                }
              }

              @Override
              public void preClose(
                  ObserverContext<RegionCoprocessorEnvironment> context, boolean abort) {
                closing.complete(null);
              }
            });
    FutureTask<Boolean> written =
        new FutureTask<>(
            () -> {
              write("r/f:q");
              return table.exists(new Get(R));
            });
    new Thread(written).start();
    inHook.get();
    admin.split(table.getName(), b("m"));
    assertThat(written.get()).isTrue();
  }

  @Test
  @Timeout(30)
  void aHookRemovesItsOwnCoprocessorWithoutWaitingForItself() throws IOException {
    table =
        observed(
            afterPut(
                (context, put) -> {
                  heard.add(Bytes.toString(put.getRow()));
                  RegionCoprocessorEnvironment own = context.getEnvironment();
                  own.getConnection()
                      .getAdmin()
                      .modifyTable(
                          TableDescriptorBuilder.newBuilder(own.getRegion().getTableDescriptor())
                              .removeCoprocessor(Scripted.class.getName())
                              .build());
                }));
    write("a/f:q");
    write("b/f:q");
    assertThat(rows(new Scan())).containsExactly("a", "b");
    assertThat(heard).containsExactly("a");
  }

  @Test
  void aListRepeatsNoIncrementWhenItsTableGainsAnObserver() throws IOException {
    TableDescriptor observed =
        Scripted.add(
                TableDescriptorBuilder.newBuilder(table.getDescriptor()),
                environment ->
                    new RegionObserver() {
                      @Override
                      public void postBatchMutate(
                          ObserverContext<RegionCoprocessorEnvironment> context,
                          MiniBatchOperationInProgress<Mutation> batch)
                          throws IOException {
                        heard.add("committed");
                        throw new DoNotRetryIOException("Too late");
                      }
                    })
            .build();
    AtomicBoolean first = new AtomicBoolean(true);
    // The list has chosen its way by the time that it looks at an action.
    List<Increment> altering =
        Lists.transform(
            List.of(new Increment(R).addColumn(F, Q, 1)),
            increment -> {
              if (first.getAndSet(false)) {
                assertThatCode(() -> admin.modifyTable(observed)).doesNotThrowAnyException();
              }
              return increment;
            });
    Configuration embedded = new Configuration(false);
    embedded.set("stele.dir", conf.get("stele.dir"));
    try (Session session = Session.open(embedded)) {
      assertThat(session.region(table.getName()).batch(altering, false))
          .singleElement()
          .isInstanceOf(DoNotRetryIOException.class);
    }
    assertThat(heard).hasSize(1);
  }

  @Test
  void noIncrementIsLostAmongThreads() throws Exception {
    table = observed(new RegionObserver() {});
    table.incrementColumnValue(R, F, b("checked"), 0);
    Callable<Void> counting =
        () -> {
          for (int i = 0; i < 100; i++) {
            table.incrementColumnValue(R, F, Q, 1);
            for (boolean done = i % 10 != 0; !done; ) {
              byte[] seen = table.get(new Get(R)).getValue(F, b("checked"));
              done =
                  table
                      .checkAndMutate(
                          CheckAndMutate.newBuilder(R)
                              .ifEquals(F, b("checked"), seen)
                              .build(
                                  new Put(R)
                                      .addColumn(
                                          F, b("checked"), Bytes.toBytes(Bytes.toLong(seen) + 1))))
                      .isSuccess();
            }
          }
          return null;
        };
    inParallel(Collections.nCopies(4, counting));
    assertThat(each(table.get(new Get(R)), cell -> Bytes.toLong(CellUtil.cloneValue(cell))))
        .containsExactly(40L, 400L);
  }

  @Test
  void aPutRightAfterADeleteIsNotLostWhileOthersWrite() throws Exception {
    table = observed(new RegionObserver() {});
    inParallel(
        Stream.of("a", "b", "c", "d")
            .<Callable<Void>>map(
                row ->
                    () -> {
                      for (int i = 0; i < 100; i++) {
                        table.delete(new Delete(b(row)));
                        write(row + "/f:q=" + i);
                        assertThat(values(new Get(b(row)))).containsExactly(Integer.toString(i));
                      }
                      return null;
                    })
            .toList());
  }

  private static void inParallel(List<Callable<Void>> tasks) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      for (Future<Void> task : threads.invokeAll(tasks)) {
        task.get();
      }
    } finally {
      threads.shutdownNow();
    }
  }

  @Test
  void aCounterStaysAheadOfACellFromTheFuture() throws IOException {
    table = observed(new RegionObserver() {});
    long soon = EnvironmentEdgeManager.currentTime() + 20;
    table.put(new Put(R).addColumn(F, Q, soon, Bytes.toBytes(0L)));
    for (long count = 1; count <= 300; count++) {
      assertThat(table.incrementColumnValue(R, F, Q, 1)).isEqualTo(count);
    }
  }

  @Test
  void cellsThatAHookAddsExpireWithTheirPut() throws IOException {
    table =
        observed(
            new RegionObserver() {
              @Override
              public void preBatchMutate(
                  ObserverContext<RegionCoprocessorEnvironment> context,
                  MiniBatchOperationInProgress<Mutation> batch) {
                batch.addOperationsFromCP(0, new Mutation[] {put("added/f:q")});
              }
            });
    table.put(put("r/f:q").setTTL(Duration.ofHours(1).toMillis()));
    assertThat(rows(new Scan())).containsExactly("added", "r");
    advanceClock(Duration.ofHours(2));
    assertThat(rows(new Scan())).isEmpty();
  }

  @Test
  void aHooksRowsAreOneLogRecord() throws IOException {
    List<Mutation> rows = List.of(put("a/f:q@1"), put("b/g:q@1"));
    table =
        observed(
            new RegionObserver() {
              @Override
              public void preGetOp(
                  ObserverContext<RegionCoprocessorEnvironment> context, Get get, List<Cell> cells)
                  throws IOException {
                // As Phoenix does, it takes a lock of its own, which the write must not try to
                // widen.
                Region.RowLock lock = context.getEnvironment().getRegion().getRowLock(b("a"), true);
                try {
                  context
                      .getEnvironment()
                      .getRegion()
                      .mutateRowsWithLocks(rows, List.of(b("b")), 0, 0);
                } finally {
                  lock.release();
                }
              }
            });
    long start = endOfLog();
    table.get(new Get(R));
    long hooks = endOfLog() - start;
    try (Store store = Stele.open(Path.of(conf.get("stele.dir")))) {
      String name = create(builder -> builder).getName().getNameAsString();
      start = endOfLog();
      store.write(
          new Batch().put(name, b("a"), "f", Q, 1, b("v")).put(name, b("b"), "g", Q, 1, b("v")));
      assertThat(hooks).isPositive().isEqualTo(endOfLog() - start);
    }
    assertThat(rows(new Scan())).containsExactly("a", "b");
  }

  @Test
  void theMultiRowEndpointRunsHooksWithinOneRegion() throws Exception {
    table = observed(afterPut((context, put) -> heard.add(Bytes.toString(put.getRow()))), "m");
    MultiRowMutationService.BlockingInterface stub =
        MultiRowMutationService.newBlockingStub(table.coprocessorService(R));
    assertThatThrownBy(() -> stub.mutateRows(null, EndpointsTest.request("r/f:q", "a/f:q").build()))
        .cause()
        .isInstanceOf(DoNotRetryIOException.class)
        .hasMessageContaining("one region");
    stub.mutateRows(null, EndpointsTest.request("r/f:q", "s/f:q").build());
    assertThat(heard).containsExactly("r", "s");
    assertThat(rows(new Scan())).containsExactly("r", "s");
  }

  @Test
  @Tag("embedded") // A server has its own threads.
  void hooksThatHangLeaveThreadsForOtherTables() throws Exception {
    CompletableFuture<Void> released = new CompletableFuture<>();
    TableName stuck = observed(beforePut((context, put) -> released.join())).getName();
    TableName healthy = observed(new RegionObserver() {}).getName();
    try (AsyncConnection async = ConnectionFactory.createAsyncConnection(conf).get()) {
      List<CompletableFuture<Void>> hanging =
          Stream.generate(() -> async.getTable(stuck).put(put("r/f:q")))
              .limit(4L * Runtime.getRuntime().availableProcessors())
              .toList();
      try {
        async.getTable(table.getName()).put(put("r/f:q")).get(1, TimeUnit.MINUTES);
        async.getTable(healthy).put(put("r/f:q")).get(1, TimeUnit.MINUTES);
        assertThat(hanging).noneMatch(CompletableFuture::isDone);
      } finally {
        released.complete(null);
      }
    }
  }
}
