package io.stele.compat.phoenix.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.compat.Site;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.phoenix.coprocessor.MetaDataEndpointImpl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TwoStoresIT {
  private static final TableName CATALOG = TableName.valueOf("catalog");

  @Test
  void phoenixsCachesServeOneStoreAtATime(@TempDir Path directory) throws IOException {
    try (Connection second = open(directory.resolve("second"))) {
      try (Connection first = open(directory.resolve("first"))) {
        assertThat(createAndRead(first)).isFalse();

        assertThatThrownBy(() -> createAndRead(second)).hasMessageContaining("in use on");
      }
      assertThat(createAndRead(second)).isFalse();
    }
  }

  private static Connection open(Path store) throws IOException {
    return ConnectionFactory.createConnection(Site.client(Site.embedded(store)));
  }

  private static boolean createAndRead(Connection connection) throws IOException {
    if (!connection.getAdmin().tableExists(CATALOG)) {
      connection
          .getAdmin()
          .createTable(
              TableDescriptorBuilder.newBuilder(CATALOG)
                  .setColumnFamily(ColumnFamilyDescriptorBuilder.of("0"))
                  .setCoprocessor(MetaDataEndpointImpl.class.getName())
                  .build());
    }
    return connection.getTable(CATALOG).exists(new Get(new byte[] {1}));
  }
}
