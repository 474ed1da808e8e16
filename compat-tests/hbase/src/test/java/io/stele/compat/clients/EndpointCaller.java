package io.stele.compat.clients;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.protobuf.generated.RowProcessorProtos.ProcessRequest;
import org.apache.hadoop.hbase.protobuf.generated.RowProcessorProtos.ProcessResponse;
import org.apache.hadoop.hbase.protobuf.generated.RowProcessorProtos.RowProcessorService;
import org.apache.hadoop.hbase.util.VersionInfo;

/**
 * An application that calls the endpoint {@code FirstRow} in each way. Its argument is the port of
 * a server's ZooKeeper, or the directory of a store. It names no type of protobuf, so it compiles
 * on a shaded client.
 */
public final class EndpointCaller {
  private static final TableName PLAIN = TableName.valueOf("plain");
  private static final TableName HOSTED = TableName.valueOf("hosted");
  private static final byte[] F = toBytes("f");

  private EndpointCaller() {}

  public static void main(String[] arguments) throws Throwable {
    Configuration conf = HBaseConfiguration.create();
    if (arguments[0].matches("\\d+")) {
      conf.set("hbase.zookeeper.quorum", "127.0.0.1");
      conf.set("hbase.zookeeper.property.clientPort", arguments[0]);
    } else {
      conf.set("hbase.client.connection.impl", "io.stele.hbase.SteleConnection");
      conf.set("hbase.client.async.connection.impl", "io.stele.hbase.SteleAsyncConnection");
      conf.set("hbase.client.registry.impl", "io.stele.hbase.SteleRegistry");
      conf.set("stele.dir", arguments[0]);
    }
    try (Connection connection = ConnectionFactory.createConnection(conf);
        AsyncConnection async = ConnectionFactory.createAsyncConnection(conf).get()) {
      if (!connection.getAdmin().tableExists(PLAIN)) {
        connection.getAdmin().createTable(table(PLAIN).build());
        connection
            .getAdmin()
            .createTable(
                table(HOSTED).setCoprocessor("io.stele.compat.clients.FirstRow").build(),
                new byte[][] {toBytes("m")});
      }
      for (TableName name : List.of(PLAIN, HOSTED)) {
        connection.getTable(name).put(new Put(toBytes("a")).addColumn(F, F, F));
        connection.getTable(name).put(new Put(toBytes("z")).addColumn(F, F, F));
        System.out.println("wrote " + name);
      }
      call(connection.getTable(HOSTED), async.getTable(HOSTED));
    } catch (DoNotRetryIOException e) {
      System.out.println("refused: " + e.getMessage());
    }
    System.out.println("Done on " + VersionInfo.getVersion());
  }

  private static TableDescriptorBuilder table(TableName name) {
    return TableDescriptorBuilder.newBuilder(name)
        .setColumnFamily(ColumnFamilyDescriptorBuilder.of(F));
  }

  private static void call(Table table, AsyncTable<?> async) throws Throwable {
    ProcessRequest request = ProcessRequest.newBuilder().setRowProcessorClassName("").build();
    System.out.println(
        "one "
            + row(
                RowProcessorService.newBlockingStub(table.coprocessorService(toBytes("n")))
                    .process(null, request)));
    System.out.println(
        "batch "
            + table
                .batchCoprocessorService(
                    RowProcessorService.getDescriptor().findMethodByName("Process"),
                    request,
                    null,
                    null,
                    ProcessResponse.getDefaultInstance())
                .values()
                .stream()
                .map(EndpointCaller::row)
                .toList());
    System.out.println(
        "async "
            + row(
                async
                    .<RowProcessorService.Stub, ProcessResponse>coprocessorService(
                        RowProcessorService::newStub,
                        (stub, controller, done) -> stub.process(controller, request, done),
                        toBytes("b"))
                    .get()));
  }

  private static String row(ProcessResponse response) {
    return response.getRowProcessorResult().toStringUtf8();
  }
}
