package io.stele.hbase.data;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/** A program in a JVM of its own, for tests that need a certain heap. */
final class Child {
  private Child() {}

  /**
   * Runs a program on a new store, and returns its lines. It must succeed without running out of
   * memory.
   */
  static List<String> run(String heap, Class<?> program, Path directory, String argument)
      throws IOException, InterruptedException {
    Path output = directory.resolve("output");
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                heap,
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                program.getName(),
                directory.resolve("store").toString(),
                argument)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(child.waitFor(3, TimeUnit.MINUTES)).isTrue();
    } finally {
      child.destroyForcibly().waitFor();
    }
    assertThat(child.exitValue()).as(Files.readString(output)).isZero();
    return Files.readAllLines(output);
  }

  static Configuration configuration(String store) {
    Configuration conf = HBaseConfiguration.create();
    conf.set("hbase.client.connection.impl", "io.stele.hbase.SteleConnection");
    conf.set("stele.dir", store);
    return conf;
  }

  /** Creates a table with the family {@code f}. */
  static Table createTable(Connection connection) throws IOException {
    TableName name = TableName.valueOf("large");
    try (Admin admin = connection.getAdmin()) {
      admin.createTable(
          TableDescriptorBuilder.newBuilder(name)
              .setColumnFamily(ColumnFamilyDescriptorBuilder.of("f"))
              .build());
    }
    return connection.getTable(name);
  }
}
