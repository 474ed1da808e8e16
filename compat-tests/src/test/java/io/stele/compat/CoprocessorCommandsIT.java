package io.stele.compat;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.wal.WALEdit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** The launcher's commands run the coprocessors on {@code STELE_CLASSPATH}. */
@Tag("slow")
class CoprocessorCommandsIT {
  private static final byte[] F = toBytes("f");

  @TempDir Path directory;

  /** Copies puts to another table, through a configuration that it makes for itself. */
  public static final class Copier implements RegionCoprocessor, RegionObserver {
    @Override
    public Optional<RegionObserver> getRegionObserver() {
      return Optional.of(this);
    }

    @Override
    public void postPut(
        ObserverContext<RegionCoprocessorEnvironment> context, Put put, WALEdit edit)
        throws IOException {
      Configuration own = HBaseConfiguration.create();
      if (own.get("stele.dir") == null) {
        throw new DoNotRetryIOException("This configuration would dial ZooKeeper's default port");
      }
      try (Connection connection = ConnectionFactory.createConnection(own)) {
        connection.getTable(TableName.valueOf("copy")).put(put);
      }
    }
  }

  private ProcessBuilder command(String... arguments) {
    ProcessBuilder command = new Launcher(directory).command(arguments);
    command.environment().put("STELE_CLASSPATH", Launcher.PROGRAMS);
    return command;
  }

  private static TableDescriptorBuilder table(String name) {
    return TableDescriptorBuilder.newBuilder(TableName.valueOf(name))
        .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F));
  }

  @Test
  void aServersCoprocessorFindsTheStoreByItself() throws Exception {
    try (Served server = new Served(command("serve", "--allow-coprocessor", "io.stele.compat.*"));
        Connection connection = ConnectionFactory.createConnection(Served.client(server.port()))) {
      Admin admin = connection.getAdmin();
      assertThatThrownBy(() -> admin.createTable(table("t").setCoprocessor("a.B").build()))
          .hasMessageContaining("--allow-coprocessor");
      admin.createTable(table("copy").build());
      admin.createTable(table("t").setCoprocessor(Copier.class.getName()).build());
      connection.getTable(TableName.valueOf("t")).put(new Put(F).addColumn(F, F, F));
      assertThat(connection.getTable(TableName.valueOf("copy")).exists(new Get(F))).isTrue();
    }
  }

  @Test
  @EnabledIfSystemProperty(named = "stele.long", matches = ".*")
  void soDoesTheShells() throws Exception {
    Path input =
        Files.writeString(
            directory.resolve("input.rb"),
            """
            create 'copy', 'f'
            create 't', 'f'
            alter 't', METHOD => 'table_att', 'coprocessor' => '|%s|1001|'
            put 't', 'r', 'f:q', 'copied'
            scan 'copy'
            """
                .formatted(Copier.class.getName()));
    assertThat(Launcher.output(command("shell", "-n").redirectInput(input.toFile())))
        .contains("value=copied");
  }
}
