package io.stele.compat.transfer;

import static io.stele.compat.transfer.Writes.family;
import static io.stele.compat.transfer.Writes.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.stele.Stele;
import io.stele.compat.ChildProcess;
import io.stele.compat.Launcher;
import io.stele.compat.StandaloneHBase;
import io.stele.engine.Store;
import io.stele.transfer.SnapshotExport;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.spec.SecretKeySpec;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Imports from HBases of their own, with other settings than the shared one, killed and stopped.
 */
@Tag("slow")
@EnabledIfSystemProperty(named = "stele.long", matches = ".*")
class StoppedHBaseIT {
  private static final TableName TABLE = TableName.valueOf("t");

  @TempDir Path directory;

  /** Makes a keystore, and returns the settings that name its key. */
  static Map<String, String> keys(Path directory) throws IOException, GeneralSecurityException {
    char[] password = "password".toCharArray();
    KeyStore keys = KeyStore.getInstance("PKCS12");
    keys.load(null, password);
    keys.setEntry(
        "master",
        new KeyStore.SecretKeyEntry(new SecretKeySpec(new byte[16], "AES")),
        new KeyStore.PasswordProtection(password));
    Path file = directory.resolve("keys.p12");
    try (OutputStream out = Files.newOutputStream(file)) {
      keys.store(out, password);
    }
    return Map.of(
        "hbase.crypto.keyprovider.parameters",
        "pkcs12://" + file + "?password=password",
        "hbase.crypto.master.key.name",
        "master");
  }

  @Test
  void oneKilledWithCompressedLogsElsewhereAndOneStopped() throws Exception {
    Map<String, String> settings =
        Map.of(
            "hbase.wal.dir", directory.resolve("logs").toUri().toString(),
            "hbase.regionserver.wal.enablecompression", "true",
            "hbase.regionserver.wal.value.enablecompression", "true");
    Map<String, Answers> answers;
    Path root;
    try (StandaloneHBase hbase = StandaloneHBase.start(directory, settings);
        Connection connection = ConnectionFactory.createConnection(hbase.configuration())) {
      root = hbase.root();
      answers = Histories.make(connection, directory);
    }
    answers.remove("disabled");
    Imports killed = new Imports(directory.resolve("killed"));
    killed.assertRefused(root, "split", "hbase.wal.dir");
    settings.forEach(killed.site::set);
    killed.from(root);
    for (String table : answers.keySet()) {
      killed.answers(table).assertSameAs(answers.get(table), table);
    }

    Answers last;
    try (StandaloneHBase hbase = StandaloneHBase.start(directory.resolve("second"));
        Connection connection = ConnectionFactory.createConnection(hbase.configuration());
        Admin admin = connection.getAdmin()) {
      root = hbase.root();
      admin.createTable(table("t", family("f").setMaxVersions(10)).build());
      new Writes(connection, 1).random(TABLE, 100);
      admin.flush(TABLE);
      last = Answers.of(connection, "t");
      admin.shutdown();
      hbase.awaitExit();
    }
    new Imports(directory.resolve("stopped")).from(root).answers("t").assertSameAs(last, "t");

    // Started again and killed. Without the logs, its regions' files are as the shutdown left them.
    try (StandaloneHBase hbase = StandaloneHBase.start(directory.resolve("second"));
        Connection connection = ConnectionFactory.createConnection(hbase.configuration())) {
      new Writes(connection, 2).random(TABLE, 100);
      last = Answers.of(connection, "t");
    }
    new Imports(directory.resolve("again")).from(root).answers("t").assertSameAs(last, "t");
    for (String lost : List.of("WALs", "MasterData/WALs", "MasterData")) {
      Trees.delete(root.resolve(lost));
      new Imports(directory.resolve("lost"))
          .assertRefused(root, "t", "clean shutdown", "--salvage");
    }
  }

  /** The logs of a killed HBase are still open on HDFS, which does not list their true lengths. */
  @Test
  void oneKilledOnHdfsAndItsSnapshotsBack() throws Exception {
    Configuration hdfs = new HdfsConfiguration();
    hdfs.set("hadoop.tmp.dir", directory.resolve("hdfs").toString());
    hdfs.set("fs.defaultFS", "hdfs://127.0.0.1:0");
    hdfs.set("dfs.replication", "1");
    hdfs.set("dfs.datanode.hostname", "127.0.0.1");
    for (String key :
        List.of(
            "namenode.http-address",
            "datanode.address",
            "datanode.ipc.address",
            "datanode.http.address")) {
      hdfs.set("dfs." + key, "127.0.0.1:0");
    }
    DefaultMetricsSystem.setMiniClusterMode(true);
    NameNode.format(hdfs);
    NameNode names = NameNode.createNameNode(new String[0], hdfs);
    DataNode data = null;
    try {
      String cluster = "hdfs://127.0.0.1:" + names.getNameNodeAddress().getPort();
      hdfs.set("fs.defaultFS", cluster);
      data = DataNode.createDataNode(new String[0], hdfs);
      await().atMost(Launcher.LIMIT).until(() -> names.getNamesystem().getCapacityRemaining() > 0);
      Answers answers;
      try (StandaloneHBase hbase =
              StandaloneHBase.start(
                  directory, Map.of("hbase.rootdir", cluster + "/hbase", "dfs.replication", "1"));
          Connection connection = ConnectionFactory.createConnection(hbase.configuration());
          Admin admin = connection.getAdmin()) {
        admin.createTable(table("t", family("f")).build());
        Writes writes = new Writes(connection, 1);
        writes.random(TABLE, 100);
        admin.flush(TABLE);
        Imports early = new Imports(directory.resolve("early"));
        early.assertRefused(cluster + "/hbase", "t", "may still be running", "--stopped");
        early.stopped = true;
        early.onProgress =
            text -> {
              if (text.startsWith("Importing")) {
                assertDoesNotThrow(() -> writes.random(TABLE, 1));
              }
            };
        early.assertRefused(cluster + "/hbase", "t", "Its logs changed");

        Imports first = new Imports(directory.resolve("first"));
        first.stopped = true;
        first.from(cluster + "/hbase");
        try (Store store = Stele.open(first.store)) {
          store.schema().createSnapshot("s", "t", Map.of());
        }
        new SnapshotExport(hdfs, "/hbase").write(first.store, "s", Set.of(), text -> {});
        admin.cloneSnapshot("s", TableName.valueOf("back"));
        Answers.of(connection, "back").assertSameAs(first.answers("t"), "back");

        writes.random(TABLE, 100);
        answers = Answers.of(connection, "t");
      }
      Launcher stele = new Launcher(directory);
      stele.output("importhbase", cluster + "/hbase", "t", "--stopped");
      new Imports(directory.resolve("stele-data")).answers("t").assertSameAs(answers, "t");

      stele.output("snapshot", "t", "again");
      stele.output(
          "mapreduce", "exportsnapshot", "-snapshot", "again", "-copy-to", cluster + "/exports");
      stele.output("importhbase", cluster + "/exports", "--snapshot", "again", "--as", "u");
      new Imports(directory.resolve("stele-data")).answers("u").assertSameAs(answers, "u");
    } finally {
      if (data != null) {
        data.shutdown();
      }
      names.stop();
    }
  }

  @Test
  void logsLargerThanTheHeapArriveAndAKilledImportLeavesNothing() throws Exception {
    int rows = 250_000;
    Path root;
    try (StandaloneHBase hbase =
            StandaloneHBase.start(
                directory, Map.of("hbase.hregion.memstore.flush.size", "1073741824"));
        Connection connection = ConnectionFactory.createConnection(hbase.configuration());
        Admin admin = connection.getAdmin()) {
      root = hbase.root();
      admin.createTable(table("t", family("f")).build());
      try (BufferedMutator mutator = connection.getBufferedMutator(TABLE)) {
        for (int row = 0; row < rows; row++) {
          byte[] key = Bytes.toBytes(Integer.reverse(row));
          mutator.mutate(new Put(key).addColumn(Bytes.toBytes("f"), key, value(key)));
        }
      }
    }
    assertThat(Trees.find(root, "data/default/t/.*/f/.+")).as("flushed files").isEmpty();
    ProcessBuilder command = new Launcher(directory).command("importhbase", root.toString());
    command.environment().merge("STELE_OPTS", " -Xmx128m", String::concat);
    Imports stele = new Imports(directory.resolve("stele-data"));
    Path tablets = stele.store.resolve("tablets");
    try (ChildProcess killed = ChildProcess.start(command)) {
      await()
          .atMost(Launcher.LIMIT)
          .pollInterval(Duration.ofMillis(10))
          .ignoreExceptions()
          .until(() -> !Trees.find(tablets, ".+").isEmpty());
      killed.kill();
    }
    try (Store store = Stele.open(stele.store)) {
      assertThat(store.schema().tables()).isEmpty();
      assertThat(tablets).isEmptyDirectory();
    }

    assertThat(Launcher.output(command)).contains("250,000 cells");
    try (Connection connection = stele.connect();
        Table table = connection.getTable(TABLE);
        ResultScanner scanner = table.getScanner(new Scan())) {
      int right = 0;
      for (Result row : scanner) {
        right += Arrays.equals(row.value(), value(row.getRow())) ? 1 : 0;
      }
      assertThat(right).isEqualTo(rows);
    }
  }

  private static byte[] value(byte[] key) {
    byte[] value = new byte[1000];
    new Random(Bytes.toInt(key)).nextBytes(value);
    return value;
  }

  @Test
  void aCodecOfHBasesNeedsItsJarsAndItsSetting() throws Exception {
    String key = "hbase.io.compress.zstd.codec";
    String codec = "org.apache.hadoop.hbase.io.compress.zstd.ZstdCodec";
    Answers answers;
    Path root;
    try (StandaloneHBase hbase = StandaloneHBase.start(directory, Map.of(key, codec));
        Connection connection = ConnectionFactory.createConnection(hbase.configuration());
        Admin admin = connection.getAdmin()) {
      root = hbase.root();
      admin.createTable(
          table("t", family("f").setCompressionType(Compression.Algorithm.ZSTD)).build());
      new Writes(connection, 1).random(TABLE, 100);
      admin.flush(TABLE);
      answers = Answers.of(connection, "t");
    }
    Launcher stele = new Launcher(directory);
    assertThat(stele.run("importhbase", root.toString()).err()).contains("codec");
    ProcessBuilder command = stele.command("importhbase", root.toString(), "-D", key + "=" + codec);
    assertThat(ChildProcess.run(command, Launcher.LIMIT).err()).contains("ZstdCodec");
    command
        .environment()
        .put(
            "STELE_CLASSPATH",
            Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(jar -> new File(jar).getName().contains("zstd"))
                .collect(Collectors.joining(File.pathSeparator)));
    assertThat(Launcher.output(command)).startsWith("Imported t");
    new Imports(directory.resolve("stele-data")).answers("t").assertSameAs(answers, "t");
  }

  @Test
  void encryptedFilesAndLogsNeedTheKeyAndEncryptTheStore() throws Exception {
    Map<String, String> settings = new HashMap<>(keys(directory));
    settings.put("hbase.regionserver.wal.encryption", "true");
    settings.put(
        "hbase.regionserver.wal.codec",
        "org.apache.hadoop.hbase.regionserver.wal.SecureWALCellCodec");
    Answers answers;
    Path root;
    try (StandaloneHBase hbase = StandaloneHBase.start(directory, settings);
        Connection connection = ConnectionFactory.createConnection(hbase.configuration());
        Admin admin = connection.getAdmin()) {
      root = hbase.root();
      admin.createTable(table("t", family("f").setEncryptionType("AES")).build());
      Writes writes = new Writes(connection, 1);
      writes.random(TABLE, 100);
      admin.flush(TABLE);
      writes.random(TABLE, 100);
      answers = Answers.of(connection, "t");
    }
    Launcher stele = new Launcher(directory);
    assertThat(stele.run("importhbase", root.toString()).err()).contains("--conf");
    assertThat(stele.output("importhbase", root.toString(), "--conf", "conf/hbase-site.xml"))
        .startsWith("Imported t");

    Imports imported = new Imports(directory.resolve("stele-data"));
    assertThatThrownBy(() -> imported.answers("t")).hasStackTraceContaining("master");
    keys(directory).forEach(imported.site::set);
    imported.answers("t").assertSameAs(answers, "t");
  }
}
