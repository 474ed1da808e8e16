package io.stele.benchmarks;

import io.stele.compat.Site;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/** Stele or HBase. They differ in their configuration and in nothing else. */
record HBaseApi(String name, Connection connection, RowFormat format) implements Contender {

  static HBaseApi of(String name, Configuration configuration) throws IOException {
    return new HBaseApi(name, ConnectionFactory.createConnection(configuration), SampleRows.FORMAT);
  }

  static HBaseApi stele(Path directory) throws IOException {
    return stele(directory, SampleRows.FORMAT);
  }

  static HBaseApi stele(Path directory, RowFormat format) throws IOException {
    return new HBaseApi(
        "Stele", ConnectionFactory.createConnection(steleConfiguration(directory)), format);
  }

  static Configuration steleConfiguration(Path directory) {
    return Site.client(Site.embedded(directory));
  }

  @Override
  public void create(String table) throws IOException {
    create(
        table,
        ColumnFamilyDescriptorBuilder.newBuilder(SampleRows.FAMILY)
            .setMaxVersions(format.versions())
            .build());
  }

  void create(String table, ColumnFamilyDescriptor... families) throws IOException {
    try (Admin admin = connection.getAdmin()) {
      admin.createTable(
          TableDescriptorBuilder.newBuilder(TableName.valueOf(table))
              .setColumnFamilies(List.of(families))
              .build());
    }
  }

  /** Creates a table whose regions take equal shares of scattered rows. */
  void create(String table, int regions) throws IOException {
    byte[][] splits = new byte[regions - 1][];
    Arrays.setAll(splits, i -> SampleRows.key((i + 1) * Long.divideUnsigned(-1, regions)));
    try (Admin admin = connection.getAdmin()) {
      admin.createTable(
          TableDescriptorBuilder.newBuilder(TableName.valueOf(table))
              .setColumnFamily(ColumnFamilyDescriptorBuilder.of(SampleRows.FAMILY))
              .build(),
          splits);
    }
  }

  Table table(String name) throws IOException {
    return connection.getTable(TableName.valueOf(name));
  }

  /** Writes the puts of the numbers below a count. */
  void write(String table, long count, LongFunction<Put> put) throws IOException {
    try (BufferedMutator mutator = connection.getBufferedMutator(TableName.valueOf(table))) {
      for (long number = 0; number < count; number++) {
        mutator.mutate(put.apply(number));
      }
    }
  }

  @Override
  public void flush(String table) throws IOException {
    try (Admin admin = connection.getAdmin()) {
      admin.flush(TableName.valueOf(table));
    }
  }

  @Override
  public void drop(String table) throws IOException {
    try (Admin admin = connection.getAdmin()) {
      admin.disableTable(TableName.valueOf(table));
      admin.deleteTable(TableName.valueOf(table));
    }
  }

  @Override
  public Client client(String table) throws IOException {
    return new Calls(table(table), connection.getBufferedMutator(TableName.valueOf(table)), format);
  }

  @Override
  public void close() throws IOException {
    connection.close();
  }

  private record Calls(Table table, BufferedMutator mutator, RowFormat format) implements Client {
    @Override
    public void get(long id) throws IOException {
      format.check(id, table.get(new Get(SampleRows.key(id)).readVersions(format.versions())));
    }

    @Override
    public void scan(long first, int count, long dense) throws IOException {
      // With a limit, HBase answers in one round trip.
      Scan scan =
          new Scan()
              .withStartRow(SampleRows.key(first))
              .readVersions(format.versions())
              .setLimit(count)
              .setReadType(Scan.ReadType.PREAD);
      try (ResultScanner scanner = table.getScanner(scan)) {
        for (long id = first; id < first + count; id++) {
          Result row = scanner.next();
          if (id < dense) {
            format.check(id, row);
          } else if (row != null) {
            format.check(SampleRows.id(row.getRow()), row);
          }
        }
      }
    }

    @Override
    public void put(long id) throws IOException {
      table.put(format.put(id));
    }

    @Override
    public void load(long id) throws IOException {
      mutator.mutate(format.put(id));
    }

    @Override
    public void update(long id, int column) throws IOException {
      table.put(SampleRows.update(id, column));
    }

    @Override
    public long increment(long id, long amount) throws IOException {
      return table.incrementColumnValue(
          SampleRows.key(id), SampleRows.FAMILY, SampleRows.COUNT, amount);
    }

    @Override
    public void close() throws IOException {
      try (table) {
        mutator.close();
      }
    }
  }
}
