package io.stele.hbase.maintenance;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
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

/** Short forms for tables with the column {@code f:q}, of which one version is kept. */
record Tables(Connection connection, Admin admin) implements AutoCloseable {
  static final byte[] F = Bytes.toBytes("f");
  static final byte[] Q = Bytes.toBytes("q");

  static Tables open(Path store, String lockTimeout) throws IOException {
    Configuration conf = HBaseConfiguration.create();
    conf.set("hbase.client.connection.impl", "io.stele.hbase.SteleConnection");
    conf.set("stele.dir", store.toString());
    conf.set("stele.lock.timeout", lockTimeout);
    Connection connection = ConnectionFactory.createConnection(conf);
    return new Tables(connection, connection.getAdmin());
  }

  TableName create(String name, boolean observed, String... splits) throws IOException {
    TableDescriptorBuilder table =
        TableDescriptorBuilder.newBuilder(TableName.valueOf(name))
            .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F));
    if (observed) {
      table.setCoprocessor(ScriptedCompactions.class.getName());
    }
    admin.createTable(table.build(), splits.length == 0 ? null : Bytes.toByteArrays(splits));
    return TableName.valueOf(name);
  }

  void put(TableName name, String row, long... timestamps) throws IOException {
    try (Table table = connection.getTable(name)) {
      for (long timestamp : timestamps) {
        table.put(new Put(Bytes.toBytes(row)).addColumn(F, Q, timestamp, Bytes.toBytes("v")));
      }
    }
  }

  /** Returns all that is stored, as {@code row@timestamp=value}. */
  List<String> raw(TableName name) throws IOException {
    List<String> cells = new ArrayList<>();
    try (Table table = connection.getTable(name);
        ResultScanner scanner = table.getScanner(new Scan().setRaw(true).readAllVersions())) {
      for (Result result : scanner) {
        for (Cell cell : result.rawCells()) {
          cells.add(
              "%s@%d=%s"
                  .formatted(
                      Bytes.toString(result.getRow()),
                      cell.getTimestamp(),
                      CellUtil.isDelete(cell)
                          ? "deleted"
                          : Bytes.toString(CellUtil.cloneValue(cell))));
        }
      }
    }
    return cells;
  }

  @Override
  public void close() throws IOException {
    connection.close();
  }
}
