package io.stele.hbase;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.spy;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.ClusterConnection;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.HBaseAdmin;
import org.apache.hadoop.hbase.client.HTable;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a connection is, and what it does to its configuration. No client here has an address. */
class ConnectionsTest {
  private static final String CONNECTION = "hbase.client.connection.impl";
  private static final String ASYNC_CONNECTION = "hbase.client.async.connection.impl";
  private static final String INSTANCE = "hbase.client.instance.id";
  private static final String REGISTRY = "hbase.client.registry.impl";
  private static final TableName T = TableName.valueOf("t");
  private static final byte[] F = toBytes("f");

  private final Configuration conf = HBaseConfiguration.create();

  @BeforeEach
  void nameTheStore(@TempDir Path directory) {
    conf.set("stele.dir", directory.toString());
    conf.set(CONNECTION, SteleConnection.class.getName());
  }

  @Test
  void aCopyForAnotherStoreHasAnotherInstanceId() throws IOException {
    ConnectionFactory.createConnection(conf).close();
    Configuration copy = new Configuration(conf);
    copy.set("stele.dir", "other");

    assertThat(conf.get(INSTANCE)).isEqualTo(conf.get("stele.dir"));
    assertThat(copy.get(INSTANCE)).isEqualTo("other");
  }

  @Test
  void aBlockingConnectionAddsTheRegistry() throws IOException {
    ConnectionFactory.createConnection(conf).close();

    assertThat(conf.get(REGISTRY)).isEqualTo(SteleRegistry.class.getName());
  }

  @ParameterizedTest
  @ValueSource(strings = {REGISTRY, ASYNC_CONNECTION})
  void theApplicationsOwnChoiceStays(String key) throws IOException {
    conf.set(key, "com.example.Own");
    conf.set(INSTANCE, "own");
    int keys = conf.size();

    ConnectionFactory.createConnection(conf).close();

    assertThat(conf.get(key)).isEqualTo("com.example.Own");
    assertThat(conf.get(INSTANCE)).isEqualTo("own");
    assertThat(conf.size()).isEqualTo(keys);
  }

  @Test
  void aConfigurationThatDoesNotNameSteleStaysAsItIs() throws IOException {
    conf.unset(CONNECTION);
    int keys = conf.size();

    new SteleConnection(conf, null, null).close();

    assertThat(conf.size()).isEqualTo(keys);
  }

  @Test
  void anAddedKeyDoesNotLeadAClustersClientToTheStore() {
    new SteleRegistry(conf).close();
    assertThat(conf.get(ASYNC_CONNECTION)).isEqualTo(SteleAsyncConnection.class.getName());

    assertThatThrownBy(() -> new SteleAsyncConnection(conf, () -> {}, "a cluster", null))
        .hasMessageContaining(ASYNC_CONNECTION + " is left from a connection to Stele");
  }

  @Test
  void aClusterConnectionTellsOfTablesAsHBaseDoes() throws IOException {
    try (ClusterConnection connection = open();
        HBaseAdmin admin = (HBaseAdmin) connection.getAdmin()) {
      assertThat(connection.locateRegions(T)).isEmpty();
      assertThatThrownBy(() -> connection.getTableState(T))
          .isInstanceOf(TableNotFoundException.class);

      create(admin);
      byte[] upper = connection.relocateRegion(T, toBytes("z")).getRegion().getRegionName();
      assertThat(connection.locateRegion(upper).getRegion().getStartKey()).isEqualTo(F);
      assertThat(connection.isTableAvailable(T, new byte[][] {F})).isTrue();

      admin.disableTable(T);
      assertThat(connection.getTableState(T).isDisabled()).isTrue();
      assertThatThrownBy(() -> connection.relocateRegion(T, F))
          .isInstanceOf(TableNotEnabledException.class);
    }
  }

  @Test
  void aTestCanSpyOnATableAndAnAdmin() throws IOException {
    try (ClusterConnection connection = open();
        HBaseAdmin admin = spy((HBaseAdmin) connection.getAdmin());
        HTable table = spy((HTable) connection.getTable(T))) {
      Get failing = new Get(toBytes("other"));
      doThrow(new IOException("injected")).when(table).get(failing);

      create(admin);
      table.put(new Put(F).addColumn(F, F, F));

      assertThat(table.get(new Get(F)).value()).isEqualTo(F);
      assertThatThrownBy(() -> table.get(failing)).hasMessage("injected");
    }
  }

  private ClusterConnection open() throws IOException {
    return (ClusterConnection) ConnectionFactory.createConnection(conf);
  }

  private static void create(HBaseAdmin admin) throws IOException {
    admin.createTable(
        TableDescriptorBuilder.newBuilder(T)
            .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F))
            .build(),
        new byte[][] {F});
  }
}
