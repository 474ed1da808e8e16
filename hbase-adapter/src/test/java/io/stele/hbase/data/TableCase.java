package io.stele.hbase.data;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** One store for a test class, a new table for each test, and short ways to write and read it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class TableCase {
  static final byte[] F = b("f");
  static final byte[] G = b("g");
  static final byte[] Q = b("q");
  static final byte[] R = b("r");

  private final AtomicInteger tables = new AtomicInteger();
  private final AtomicLong skew = new AtomicLong();

  private Closeable server = () -> {};
  Configuration conf;
  Connection connection;
  Admin admin;

  /** Has family f, which keeps one version, and g, which keeps ten. */
  Table table;

  @BeforeAll
  void connect(@TempDir Path directory) throws IOException, ReflectiveOperationException {
    EnvironmentEdgeManager.injectEdge(() -> System.currentTimeMillis() + skew.get());
    conf = HBaseConfiguration.create();
    conf.set("hbase.client.connection.impl", "io.stele.hbase.SteleConnection");
    conf.set("hbase.client.async.connection.impl", "io.stele.hbase.SteleAsyncConnection");
    conf.set("hbase.client.registry.impl", "io.stele.hbase.SteleRegistry");
    conf.set("stele.dir", directory.toString());
    conf.setInt("hbase.client.retries.number", 3);
    conf.setInt("hbase.client.pause", 10);
    // The server's build runs these tests again, through HBase's own client.
    String remote = System.getProperty("contract.remote");
    if (remote != null) {
      conf.setStrings(
          "test.filters",
          Stream.of(FiltersTest.class, getClass(), getClass().getSuperclass())
              .flatMap(test -> Stream.of(test.getDeclaredClasses()))
              .map(Class::getName)
              .toArray(String[]::new));
      Class<?> type = Class.forName(remote);
      server = (Closeable) type.getMethod("serve", Configuration.class).invoke(null, conf);
    }
    connection = ConnectionFactory.createConnection(conf);
    admin = connection.getAdmin();
  }

  @BeforeEach
  void createTable() throws IOException {
    table = create(builder -> builder);
  }

  @AfterAll
  void disconnect() throws IOException {
    connection.close();
    server.close();
    EnvironmentEdgeManager.reset();
  }

  /** Reads the end of the log from the shared page, as docs/format.md describes it. */
  long endOfLog() throws IOException {
    return sharedPage().getLong(128);
  }

  /** Likewise the position up to which the log is fsynced. */
  long lastSynced() throws IOException {
    return sharedPage().getLong(0) >>> Byte.SIZE;
  }

  private ByteBuffer sharedPage() throws IOException {
    return ByteBuffer.wrap(Files.readAllBytes(Path.of(conf.get("stele.dir"), "shared")))
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  void advanceClock(Duration time) {
    skew.addAndGet(time.toMillis());
  }

  Table create(UnaryOperator<TableDescriptorBuilder> change, String... splits) throws IOException {
    TableName name = TableName.valueOf("t" + tables.incrementAndGet());
    TableDescriptor descriptor =
        change
            .apply(
                newTable(name)
                    .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F))
                    .setColumnFamily(versioned().build()))
            .build();
    admin.createTable(descriptor, splits.length == 0 ? null : Bytes.toByteArrays(splits));
    return connection.getTable(name);
  }

  TableDescriptorBuilder newTable(TableName name) {
    return TableDescriptorBuilder.newBuilder(name);
  }

  /** Replaces the table with one whose family g is changed. */
  void withG(UnaryOperator<ColumnFamilyDescriptorBuilder> change) throws IOException {
    table = create(builder -> builder.modifyColumnFamily(change.apply(versioned()).build()));
  }

  private static ColumnFamilyDescriptorBuilder versioned() {
    return ColumnFamilyDescriptorBuilder.newBuilder(G).setMaxVersions(10);
  }

  static byte[] b(String text) {
    return Bytes.toBytes(text);
  }

  /** Makes a put from {@code row/family:qualifier[@timestamp][=value]}. */
  static Put put(String cell) {
    String[] keyAndValue = cell.split("=", -1);
    String[] key = keyAndValue[0].split("[/:@]", -1);
    long timestamp = key.length > 3 ? Long.parseLong(key[3]) : HConstants.LATEST_TIMESTAMP;
    return new Put(b(key[0]))
        .addColumn(
            b(key[1]), b(key[2]), timestamp, b(keyAndValue.length > 1 ? keyAndValue[1] : "v"));
  }

  void write(String... cells) throws IOException {
    for (String cell : cells) {
      table.put(put(cell));
    }
  }

  List<Result> results(Scan scan) throws IOException {
    try (ResultScanner scanner = table.getScanner(scan)) {
      return rest(scanner);
    }
  }

  static List<Result> rest(ResultScanner scanner) throws IOException {
    return Arrays.asList(scanner.next(1000));
  }

  /** Returns each result as {@code row/f:a,f:b}, with a plus if its row may have more. */
  List<String> scan(Scan scan) throws IOException {
    return shapes(results(scan));
  }

  static List<String> shapes(List<Result> results) {
    return results.stream().map(TableCase::shape).toList();
  }

  static String shape(Result result) {
    if (result.isCursor()) {
      return "cursor " + Bytes.toString(result.getCursor().getRow());
    }
    return Bytes.toString(result.getRow())
        + "/"
        + String.join(",", each(result, TableCase::column))
        + (result.mayHaveMoreCellsInRow() ? "+" : "");
  }

  List<String> rows(Scan scan) throws IOException {
    return results(scan).stream().map(result -> Bytes.toString(result.getRow())).toList();
  }

  static String column(Cell cell) {
    return Bytes.toString(CellUtil.cloneFamily(cell))
        + ":"
        + Bytes.toString(CellUtil.cloneQualifier(cell));
  }

  static <T> List<T> each(Result result, Function<Cell, T> part) {
    return Arrays.stream(result.rawCells()).map(part).toList();
  }

  List<String> values(Get get) throws IOException {
    return each(table.get(get), cell -> Bytes.toString(CellUtil.cloneValue(cell)));
  }

  /** Returns the values of all versions in row r. */
  List<String> values() throws IOException {
    return values(new Get(R).readAllVersions());
  }

  List<Long> timestamps(Get get) throws IOException {
    return each(table.get(get), Cell::getTimestamp);
  }
}
