package io.stele.compat;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

/** The store that the launcher uses in a working directory, opened in the test's own process. */
public record LocalStore(Connection connection) implements Closeable {
  public static Configuration configuration(Path workingDirectory) {
    return Site.client(Site.embedded(workingDirectory.resolve("stele-data")));
  }

  static LocalStore in(Path workingDirectory) throws IOException {
    return new LocalStore(ConnectionFactory.createConnection(configuration(workingDirectory)));
  }

  /** Creates a table with one family, which keeps every version. */
  void create(String table, String family, String... splits) throws IOException {
    try (Admin admin = connection.getAdmin()) {
      admin.createTable(
          TableDescriptorBuilder.newBuilder(TableName.valueOf(table))
              .setColumnFamily(
                  ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(family))
                      .setMaxVersions(Integer.MAX_VALUE)
                      .build())
              .build(),
          Bytes.toByteArrays(splits));
    }
  }

  void put(String table, String row, String family, String qualifier, String value)
      throws IOException {
    try (Table target = connection.getTable(TableName.valueOf(table))) {
      target.put(
          new Put(Bytes.toBytes(row))
              .addColumn(Bytes.toBytes(family), Bytes.toBytes(qualifier), Bytes.toBytes(value)));
    }
  }

  List<Result> rows(String name) throws IOException {
    try (Table table = connection.getTable(TableName.valueOf(name));
        ResultScanner scanner = table.getScanner(new Scan())) {
      List<Result> rows = new ArrayList<>();
      scanner.forEach(rows::add);
      return rows;
    }
  }

  /** Returns each row as {@code row=value}, with the value of its first cell. */
  List<String> values(String table) throws IOException {
    return rows(table).stream()
        .map(row -> Bytes.toString(row.getRow()) + "=" + Bytes.toString(row.value()))
        .toList();
  }

  @Override
  public void close() throws IOException {
    connection.close();
  }
}
