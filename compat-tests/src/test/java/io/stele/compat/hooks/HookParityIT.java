package io.stele.compat.hooks;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.stele.compat.Served;
import io.stele.compat.SharedHBase;
import io.stele.compat.Site;
import io.stele.server.ServerOptions;
import io.stele.server.SteleServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.protobuf.generated.ClientProtos.MutationProto.MutationType;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MultiRowMutationService;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MutateRowsRequest;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.common.io.Closer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * The same {@link Recorder} on a real HBase, and on Stele embedded and served. Each call must run
 * the same hooks with the same arguments, give the same answer, and leave the same cells.
 */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class HookParityIT {
  @RegisterExtension static final SharedHBase HBASE = SharedHBase.plain();

  private static final TableName NAME = TableName.valueOf("hooks");
  private static final byte[] F = toBytes("f");
  private static final byte[] G = toBytes("g");
  private static final byte[] Q = toBytes("q");
  private static final byte[] R = toBytes("r");
  private static final byte[] ABSENT = toBytes("x");

  private final Closer open = Closer.create();
  private Table hbase;
  private Table embedded;
  private Table served;

  /** Each case has a column of its own, so that none needs a new table. */
  private int serial;

  private interface Call {
    Object on(Table table) throws Exception;
  }

  private interface Write {
    void on(Table table) throws Exception;
  }

  /** A call, and the recorder's orders under which it is made besides none. */
  private record Case(String name, Call call, String... orders) {
    static Case of(String name, Write write, String... orders) {
      return new Case(
          name,
          table -> {
            write.on(table);
            return "done";
          },
          orders);
    }
  }

  @BeforeAll
  void connect(@TempDir Path directory) throws Exception {
    hbase = table(HBASE.server().configuration());
    embedded = table(stele(directory.resolve("embedded")));
    SteleServer server =
        open.register(
            SteleServer.start(
                stele(directory.resolve("served")),
                new ServerOptions().port(0).allowedCoprocessors(Set.of(Recorder.class.getName()))));
    served = table(Served.client(server.port()));
  }

  private static Configuration stele(Path store) {
    Configuration conf = Site.client(Site.embedded(store));
    // A proxy overrides every hook, also those that Stele never calls.
    conf.set("stele.coprocessor.unchecked", Recorder.class.getName());
    return conf;
  }

  private Table table(Configuration conf) throws IOException {
    conf.setInt("hbase.client.retries.number", 2);
    conf.setInt("hbase.client.pause", 10);
    Connection connection = open.register(ConnectionFactory.createConnection(conf));
    Configuration patient = new Configuration(conf);
    patient.setInt("hbase.client.retries.number", 100);
    try (Connection creating = ConnectionFactory.createConnection(patient)) {
      creating
          .getAdmin()
          .createTable(
              TableDescriptorBuilder.newBuilder(NAME)
                  .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F))
                  .setColumnFamily(ColumnFamilyDescriptorBuilder.of(G))
                  .setCoprocessor(Recorder.class.getName())
                  .setCoprocessor("org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint")
                  .build());
    }
    return connection.getTable(NAME);
  }

  @AfterAll
  void disconnect() throws IOException {
    open.close();
  }

  private byte[] column() {
    return toBytes("c" + serial);
  }

  private Put put(String row) {
    return new Put(toBytes(row)).addColumn(F, column(), toBytes("new"));
  }

  private Increment increment() {
    return new Increment(R).addColumn(F, column(), 2).addColumn(G, column(), 3);
  }

  private Append append() {
    return new Append(R).addColumn(F, column(), toBytes("+"));
  }

  private Get get() {
    return new Get(R).addColumn(F, column());
  }

  private CheckAndMutate.Builder holds() {
    return CheckAndMutate.newBuilder(R).ifEquals(F, column(), toBytes(1L));
  }

  private static Object[] batch(Table table, Row... actions) throws Exception {
    Object[] results = new Object[actions.length];
    try {
      table.batch(List.of(actions), results);
    } catch (RetriesExhaustedWithDetailsException inTheResults) {
      assertThat(results).hasAtLeastOneElementOfType(IOException.class);
    }
    // Whether an answer without cells is null, empty or says that it exists varies within HBase.
    return Stream.of(results)
        .map(each -> each instanceof Result result && result.isEmpty() ? "none" : each)
        .toArray();
  }

  private List<Case> cases() {
    String[] ofPuts = {
      "prePut bypass",
      "prePut refuse",
      "prePut fail",
      "prePut log",
      "preBatchMutate refuse",
      "preBatchMutate add",
      "preBatchMutate SUCCESS",
      "preBatchMutate BAD_FAMILY",
      "preBatchMutate SANITY_CHECK_FAILURE",
      "preBatchMutate STORE_TOO_BUSY",
      "preWALAppend refuse",
      "postBatchMutateIndispensably refuse"
    };
    String[] ofChecks = {
      "preCheckAndMutate bypass",
      "preCheckAndMutateAfterRowLock bypass",
      "postCheckAndMutate answer",
      "preCheckAndMutate refuse",
      "prePut bypass"
    };
    return List.of(
        new Case(
            "get",
            table -> table.get(get()),
            "preGetOp bypass",
            "preGetOp answer",
            "postGetOp answer",
            "preGetOp refuse",
            "postGetOp fail",
            "preGetOp fail always"),
        new Case("get of no such family", table -> table.get(new Get(R).addFamily(ABSENT))),
        new Case("get of a whole row", table -> table.get(new Get(ABSENT))),
        new Case("gets", table -> table.get(List.of(get(), new Get(ABSENT))), "preGetOp refuse"),
        new Case(
            "exists",
            table -> table.exists(new Get(ABSENT)),
            "preExists bypass",
            "postExists answer",
            "preGetOp answer"),
        new Case(
            "exists in a list",
            table -> Arrays.toString(table.exists(List.of(get(), new Get(ABSENT)))),
            "preExists bypass"),
        Case.of("put", table -> table.put(put("r")), ofPuts),
        Case.of(
            "put with a TTL", table -> table.put(put("r").setTTL(3_600_000)), "preBatchMutate add"),
        Case.of(
            "put without a log", table -> table.put(put("r").setDurability(Durability.SKIP_WAL))),
        Case.of(
            "put with an fsync", table -> table.put(put("r").setDurability(Durability.FSYNC_WAL))),
        Case.of(
            "put to no such family",
            table -> table.put(put("r").addColumn(ABSENT, Q, Q)),
            "prePut bypass"),
        Case.of("puts", table -> table.put(List.of(put("t"), put("r"))), ofPuts),
        Case.of(
            "delete",
            table -> table.delete(new Delete(R).addColumns(F, column())),
            "preDelete bypass"),
        Case.of("delete of a row", table -> table.delete(new Delete(ABSENT))),
        Case.of(
            "delete of a version",
            table -> table.delete(new Delete(R).addColumn(F, column())),
            "prePrepareTimeStampForDeleteVersion refuse"),
        new Case(
            "increment",
            table -> table.increment(increment()),
            "preIncrement bypass",
            "preIncrement answer",
            "preIncrementAfterRowLock bypass",
            "postIncrement answer",
            "postIncrement null",
            "postIncrementBeforeWAL replace",
            "preBatchMutate add",
            "preBatchMutate SUCCESS",
            "preBatchMutate fail"),
        new Case(
            "increment with a TTL",
            table -> table.increment(new Increment(R).addColumn(F, column(), 2).setTTL(3_600_000))),
        new Case(
            "increment without results",
            table -> table.increment(increment().setReturnResults(false)),
            "preIncrementAfterRowLock bypass"),
        new Case(
            "append",
            table -> table.append(append()),
            "preAppend bypass",
            "preAppendAfterRowLock bypass",
            "postAppend answer",
            "postAppendBeforeWAL replace"),
        new Case(
            "a row's one put",
            table -> table.mutateRow(RowMutations.of(List.of(put("r")))),
            "prePut bypass",
            "preBatchMutate BAD_FAMILY"),
        new Case(
            "a row's mutations",
            table ->
                table
                    .mutateRow(
                        RowMutations.of(
                            List.of(
                                new Delete(R).addColumns(G, Q),
                                increment(),
                                new Put(R).addColumn(G, Q, 5, Q))))
                    .listCells(),
            "prePut refuse",
            "preIncrement bypass"),
        new Case(
            "conditional put", table -> table.checkAndMutate(holds().build(put("r"))), ofChecks),
        new Case(
            "conditional put that fails",
            table ->
                table.checkAndMutate(
                    CheckAndMutate.newBuilder(R).ifNotExists(F, column()).build(put("r"))),
            "postCheckAndMutate answer"),
        new Case(
            "condition on no such family",
            table ->
                table.checkAndMutate(
                    CheckAndMutate.newBuilder(R).ifNotExists(ABSENT, Q).build(put("r")))),
        new Case(
            "conditional delete",
            table -> table.checkAndMutate(holds().build(new Delete(R).addColumns(F, column())))),
        new Case(
            "conditional increment",
            table -> table.checkAndMutate(holds().build(increment())),
            ofChecks),
        new Case(
            "conditional row",
            table ->
                table.checkAndMutate(
                    holds()
                        .build(RowMutations.of(List.of(put("r"), new Delete(R).addColumns(G, Q))))),
            ofChecks),
        new Case(
            "conditional row of one put",
            table -> table.checkAndMutate(holds().build(RowMutations.of(List.of(put("r")))))),
        new Case(
            "mixed list",
            table ->
                batch(
                    table,
                    get(),
                    put("t"),
                    put("s").addColumn(ABSENT, Q, Q),
                    new Delete(ABSENT),
                    append(),
                    put("u")),
            "prePut refuse",
            "preAppend refuse",
            "preBatchMutate FAILURE"),
        new Case(
            "several rows",
            table ->
                MultiRowMutationService.newBlockingStub(table.coprocessorService(R))
                    .mutateRows(
                        null,
                        MutateRowsRequest.newBuilder()
                            .addMutationRequest(ProtobufUtil.toMutation(MutationType.PUT, put("t")))
                            .addMutationRequest(ProtobufUtil.toMutation(MutationType.PUT, put("r")))
                            .addCondition(
                                ProtobufUtil.toCondition(
                                    R, F, column(), CompareOperator.EQUAL, toBytes(1L), null))
                            .build())
                    .getProcessed(),
            "prePut bypass"),
        new Case("scan", this::scan, "preScannerOpen refuse"));
  }

  private List<Result> scan(Table table) throws IOException {
    try (ResultScanner scanner = table.getScanner(new Scan().addColumn(F, column()))) {
      return List.of(scanner.next(10));
    }
  }

  @TestFactory
  Stream<DynamicTest> eachCallRunsTheHooksThatItRunsOnHBase() {
    return cases().stream()
        .flatMap(
            each ->
                Stream.concat(Stream.of("no order"), Stream.of(each.orders))
                    .map(
                        order ->
                            DynamicTest.dynamicTest(
                                each.name + ", " + order, () -> compare(each.call, order))));
  }

  private void compare(Call call, String order) throws IOException {
    serial++;
    String expected = transcript(hbase, call, order);
    assertThat(transcript(embedded, call, order)).as("embedded").isEqualTo(expected);
    assertThat(transcript(served, call, order)).as("served").isEqualTo(expected);
  }

  private String transcript(Table table, Call call, String order) throws IOException {
    table.put(new Put(R).addColumn(F, column(), 1, toBytes(1L)));
    assertThat(notes(table, order)).as("that the recorder listens").contains("prePut");
    Object answer;
    try {
      answer = call.on(table);
    } catch (Exception e) {
      answer = e;
    }
    String hooks = notes(table, "");
    List<Result> left;
    try (ResultScanner scanner =
        table.getScanner(
            new Scan()
                .addColumn(F, column())
                .addColumn(G, column())
                .addColumn(G, Bytes.add(toBytes("hook of "), column())))) {
      left = List.of(scanner.next(10));
    }
    return String.join("\n", hooks, "answer " + Shown.text(answer), "left " + Shown.text(left));
  }

  private String notes(Table table, String order) throws IOException {
    return Bytes.toString(
        table
            .get(
                new Get(Recorder.CONTROL)
                    .setAttribute(Recorder.ORDER, toBytes(order))
                    .setAttribute(Recorder.COLUMN, column()))
            .value());
  }
}
