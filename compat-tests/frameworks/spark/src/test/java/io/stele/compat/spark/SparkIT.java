package io.stele.compat.spark;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.compat.Deployment;
import io.stele.compat.Site;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.mapreduce.TableInputFormat;
import org.apache.hadoop.hbase.mapreduce.TableMapReduceUtil;
import org.apache.hadoop.hbase.mapreduce.TableOutputFormat;
import org.apache.hadoop.hbase.spark.JavaHBaseContext;
import org.apache.hadoop.hbase.spark.KeyFamilyQualifier;
import org.apache.hadoop.hbase.spark.SparkSQLPushDownFilter;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;
import org.apache.hadoop.mapreduce.Job;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/**
 * Spark jobs on HBase's input and output formats, and on {@code hbase-spark}. Each table has three
 * regions, and a row's price is ten times its number.
 */
@ParameterizedClass
@ValueSource(strings = {"embedded", "served"})
@Timeout(300)
class SparkIT {
  private static final int ROWS = 3000;
  private static final TableName ITEMS = TableName.valueOf("items");
  private static final byte[] F = toBytes("f");
  private static final byte[] PRICE = toBytes("price");
  private static final String SOURCE = "org.apache.hadoop.hbase.spark";

  @TempDir static Path directory;
  private static SparkSession spark;
  private static JavaSparkContext context;
  private static Deployment deployment;
  private static Connection connection;
  private static JavaHBaseContext hbase;

  @Parameter String route;

  @BeforeAll
  static void startSpark() {
    spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.ui.enabled", false)
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.local.dir", directory.resolve("scratch").toString())
            .config("spark.sql.warehouse.dir", directory.resolve("warehouse").toString())
            .config("spark.hadoop.hadoop.tmp.dir", directory.resolve("hadoop").toString())
            .getOrCreate();
    context = JavaSparkContext.fromSparkContext(spark.sparkContext());
  }

  @AfterAll
  static void stopSpark() {
    spark.stop();
  }

  @BeforeParameterizedClassInvocation
  static void start(String route) throws Exception {
    Path store = directory.resolve(route);
    deployment =
        route.equals("embedded")
            ? Deployment.embedded(store)
            : Deployment.served(Deployment.command(store, "serve"));
    connection = ConnectionFactory.createConnection(configuration());
    // The data source uses the context that was made last.
    hbase = new JavaHBaseContext(context, configuration());
    create(ITEMS);
    try (Table items = connection.getTable(ITEMS)) {
      items.put(IntStream.range(0, ROWS).mapToObj(SparkIT::put).toList());
    }
  }

  @AfterParameterizedClassInvocation
  static void stop() throws IOException {
    connection.close();
    deployment.close();
  }

  /** Spark skips a split of length 0, and these rows are few and have not been flushed. */
  @Test
  void tableInputFormatReadsEachRegion() throws IOException {
    JavaRDD<String> all = input(new Scan());

    assertThat(all.getNumPartitions()).isEqualTo(3);
    assertThat(all.collect()).isEqualTo(expected(0, ROWS));
  }

  @Test
  void tableInputFormatObeysTheScan() throws IOException {
    Scan scan =
        new Scan()
            .withStartRow(key(990))
            .setFilter(
                new SingleColumnValueFilter(F, PRICE, CompareOperator.LESS, toBytes(10100L)));

    assertThat(input(scan).collect()).isEqualTo(expected(990, 1010));
  }

  @Test
  void tableOutputFormatWritesEachPartition() throws IOException {
    TableName table = create(TableName.valueOf("output"));
    Job job = Job.getInstance(configuration());
    job.getConfiguration().set(TableOutputFormat.OUTPUT_TABLE, table.getNameAsString());
    job.setOutputFormatClass(TableOutputFormat.class);

    numbers(0, ROWS)
        .mapToPair(i -> new Tuple2<>(new ImmutableBytesWritable(), put(i)))
        .saveAsNewAPIHadoopDataset(job.getConfiguration());

    assertThat(stored(table)).isEqualTo(expected(0, ROWS));
  }

  @Test
  void theContextPutsGetsDeletesAndScans() throws IOException {
    TableName table = create(TableName.valueOf("context"));

    hbase.bulkPut(numbers(0, ROWS), table, SparkIT::put);
    hbase.bulkDelete(numbers(0, 500), table, i -> new Delete(key(i)), 64);

    assertThat(stored(table)).isEqualTo(expected(500, ROWS));
    assertThat(
            hbase
                .bulkGet(table, 64, numbers(900, 1100), i -> new Get(key(i)), SparkIT::text)
                .collect())
        .isEqualTo(expected(900, 1100));
    assertThat(hbase.hbaseRDD(table, new Scan(), row -> text(row._2())).collect())
        .isEqualTo(expected(500, ROWS));
  }

  @Test
  void theContextWritesFilesForABulkLoad() throws IOException {
    TableName table = create(TableName.valueOf("loaded"));
    Path files = directory.resolve(route + "-files");

    hbase.bulkLoad(
        numbers(0, ROWS),
        table,
        i -> new Pair<>(new KeyFamilyQualifier(key(i), F, PRICE), toBytes(10L * i)),
        files.toString(),
        Map.of(),
        false,
        Long.MAX_VALUE);
    // A server reads no path that a client names, so the load opens its store.
    Configuration local = configuration();
    Site.embedded(directory.resolve(route)).forEach(local::set);
    BulkLoadHFiles.create(local).bulkLoad(table, new org.apache.hadoop.fs.Path(files.toUri()));

    assertThat(stored(table)).isEqualTo(expected(0, ROWS));
  }

  @Test
  void theDataSourceCreatesAndWritesATable() throws IOException {
    spark
        .range(ROWS)
        .selectExpr("format_string('r%04d', id) AS key", "id * 10 AS price")
        .write()
        .format(SOURCE)
        .option("catalog", catalog("frame"))
        .option("newtable", "5")
        .save();

    TableName table = TableName.valueOf("frame");
    assertThat(stored(table)).isEqualTo(expected(0, ROWS));
    try (Admin admin = connection.getAdmin()) {
      // The connector puts five rows between a first and a last one.
      assertThat(admin.getRegions(table)).hasSize(8);
    }
  }

  @Test
  void theDataSourceAnswersQueries() {
    checkQueries(items().option("hbase.spark.pushdown.columnfilter", false).load());
  }

  /** By default the connector sends a filter of its own, which a server does not have. */
  @Test
  void theDataSourcePushesItsFilterDownOrIsRefused() {
    Dataset<Row> items = items().load();

    if (route.equals("embedded")) {
      checkQueries(items);
    } else {
      assertThatThrownBy(() -> checkQueries(items))
          .hasMessageContaining(SparkSQLPushDownFilter.class.getName());
    }
  }

  /** The connector shares a connection between configurations that differ only in the store. */
  @Test
  void anInstanceIdKeepsASecondStoreApart() throws IOException {
    hbase.bulkGet(ITEMS, 1, numbers(0, 1), i -> new Get(key(i)), SparkIT::text).collect();
    Configuration other = configuration();
    Site.embedded(directory.resolve(route + "-other")).forEach(other::set);
    other.set("hbase.client.instance.id", "${stele.dir}");
    try {
      assertThat(
              new JavaHBaseContext(context, other)
                  .mapPartitions(
                      numbers(0, 4),
                      part -> List.of(part._2().getAdmin().tableExists(ITEMS)).iterator())
                  .collect())
          .containsOnly(false);
    } finally {
      hbase = new JavaHBaseContext(context, configuration());
    }
  }

  private static DataFrameReader items() {
    return spark.read().format(SOURCE).option("catalog", catalog("items"));
  }

  private static void checkQueries(Dataset<Row> items) {
    assertThat(items.count()).isEqualTo(ROWS);
    assertThat(texts(items.where("key >= 'r0995' AND key < 'r1005'")))
        .isEqualTo(expected(995, 1005));
    assertThat(texts(items.where("key = 'r2000' OR key = 'r2001'")))
        .isEqualTo(expected(2000, 2002));
    assertThat(texts(items.where("price >= 19950 AND price < 20050")))
        .isEqualTo(expected(1995, 2005));
  }

  private static JavaRDD<String> input(Scan scan) throws IOException {
    Configuration conf = configuration();
    conf.set(TableInputFormat.INPUT_TABLE, ITEMS.getNameAsString());
    conf.set(TableInputFormat.SCAN, TableMapReduceUtil.convertScanToString(scan));
    return context
        .newAPIHadoopRDD(conf, TableInputFormat.class, ImmutableBytesWritable.class, Result.class)
        .map(row -> text(row._2()));
  }

  private static String catalog(String table) {
    return """
    {"table": {"namespace": "default", "name": "%s"}, "rowkey": "key", "columns": {
      "key": {"cf": "rowkey", "col": "key", "type": "string"},
      "price": {"cf": "f", "col": "price", "type": "bigint"}}}"""
        .formatted(table);
  }

  private static Configuration configuration() {
    return Site.client(deployment.settings());
  }

  private static TableName create(TableName table) throws IOException {
    try (Admin admin = connection.getAdmin()) {
      admin.createTable(
          TableDescriptorBuilder.newBuilder(table)
              .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F))
              .build(),
          new byte[][] {key(1000), key(2000)});
    }
    return table;
  }

  private static JavaRDD<Integer> numbers(int from, int to) {
    return context.parallelize(new ArrayList<>(IntStream.range(from, to).boxed().toList()), 4);
  }

  private static byte[] key(int number) {
    return toBytes("r%04d".formatted(number));
  }

  private static Put put(int number) {
    return new Put(key(number)).addColumn(F, PRICE, toBytes(10L * number));
  }

  private static List<String> expected(int from, int to) {
    return IntStream.range(from, to).mapToObj(i -> "r%04d=%d".formatted(i, 10L * i)).toList();
  }

  private static String text(Result row) {
    return Bytes.toString(row.getRow()) + "=" + Bytes.toLong(row.getValue(F, PRICE));
  }

  private static List<String> texts(Dataset<Row> rows) {
    return rows.select("key", "price").collectAsList().stream()
        .map(row -> row.mkString("="))
        .sorted()
        .toList();
  }

  private static List<String> stored(TableName name) throws IOException {
    List<String> rows = new ArrayList<>();
    try (Table table = connection.getTable(name);
        ResultScanner scanner = table.getScanner(F)) {
      scanner.forEach(row -> rows.add(text(row)));
    }
    return rows;
  }
}
