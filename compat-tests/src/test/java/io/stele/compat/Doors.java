package io.stele.compat;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import io.stele.compat.ChildProcess.Outcome;
import io.stele.engine.Batch;
import io.stele.engine.Store;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;

/**
 * Every way to change one store: the engine, HBase embedded and served, Thrift, REST, Bigtable and
 * the command.
 */
final class Doors {
  private static final byte[] R = toBytes("r");
  private static final byte[] F = toBytes("f");
  private static final byte[] Q = toBytes("q");

  enum Effect {
    PUT,
    APPEND,
    DELETE,
    DROP_ROWS,
    TRUNCATE,
    DROP_FAMILY,
    DROP_TABLE,
    DROP_VIEW
  }

  /** Acts on the cell r/f:q, its row, its family, its table or the view v. */
  @FunctionalInterface
  interface Action {
    void run(String table, String value, long timestamp) throws Exception;
  }

  record Call(String name, Effect effect, Action action) {}

  @FunctionalInterface
  private interface TableAction {
    void run(Table table, Put put) throws IOException;
  }

  private final List<Call> calls = new ArrayList<>();
  private final Deque<AutoCloseable> open = new ArrayDeque<>();

  /** Starts a server on the store that the launcher finds in a working directory. */
  Doors(Path workingDirectory, Store store) throws Exception {
    Launcher stele = new Launcher(workingDirectory);
    Served server =
        new Served(stele.command("serve", "--bigtable-port=0", "--thrift-port=0", "--rest-port=0"));
    open.push(server);
    engine(store);
    hbase("embedded ", LocalStore.configuration(workingDirectory));
    hbase("served ", Served.client(server.port()));
    bigtable(server.bigtablePort());
    calls.addAll(new GatewayDoors(server.portOf("Thrift"), server.portOf("REST")).calls());
    command(stele);
  }

  List<Call> calls() {
    return calls;
  }

  private void add(String name, Effect effect, Action action) {
    calls.add(new Call(name, effect, action));
  }

  private void engine(Store store) {
    add(
        "Store.write",
        Effect.PUT,
        (t, value, time) -> store.write(new Batch().put(t, R, "f", Q, time, toBytes(value))));
    add(
        "Store.update",
        Effect.DELETE,
        (t, value, time) -> store.update((view, batch) -> batch.eraseFamily(t, R, "g")));
    add(
        "Schema.truncateTable",
        Effect.TRUNCATE,
        (t, value, time) -> store.schema().truncateTable(t, false));
    add(
        "Schema.alterTable",
        Effect.DROP_FAMILY,
        (t, value, time) -> store.schema().alterTable(t, table -> table.withoutFamily("f")));
    add("Schema.dropTable", Effect.DROP_TABLE, (t, value, time) -> store.schema().dropTable(t));
  }

  private void hbase(String route, Configuration configuration) throws IOException {
    Connection connection = ConnectionFactory.createConnection(configuration);
    open.push(connection);
    Admin admin = connection.getAdmin();
    add(route + "put", Effect.PUT, on(connection, Table::put));
    add(route + "put of a list", Effect.PUT, on(connection, (t, put) -> t.put(List.of(put))));
    add(
        route + "checkAndMutate",
        Effect.PUT,
        on(
            connection,
            (t, put) ->
                t.checkAndMutate(CheckAndMutate.newBuilder(R).ifNotExists(F, Q).build(put))));
    add(
        route + "append",
        Effect.APPEND,
        on(connection, (t, put) -> t.append(new Append(R).add(put.get(F, Q).get(0)))));
    add(route + "delete", Effect.DELETE, on(connection, (t, put) -> t.delete(new Delete(R))));
    add(
        route + "deleteColumnFamily",
        Effect.DROP_FAMILY,
        (t, value, time) -> admin.deleteColumnFamily(TableName.valueOf(t), F));
    add(
        route + "truncateTable",
        Effect.TRUNCATE,
        (t, value, time) -> admin.truncateTable(disabled(admin, t), false));
    add(
        route + "deleteTable",
        Effect.DROP_TABLE,
        (t, value, time) -> admin.deleteTable(disabled(admin, t)));
  }

  private static Action on(Connection connection, TableAction action) {
    return (name, value, time) -> {
      try (Table table = connection.getTable(TableName.valueOf(name))) {
        action.run(table, new Put(R).addColumn(F, Q, time, toBytes(value)));
      }
    };
  }

  private static TableName disabled(Admin admin, String table) throws IOException {
    admin.disableTable(TableName.valueOf(table));
    return TableName.valueOf(table);
  }

  @SuppressWarnings("unchecked") // The class is known only by its name.
  private void bigtable(int port) throws Exception {
    List<URL> jars = new ArrayList<>();
    for (String entry : Launcher.bigtableClassPath().split(File.pathSeparator, -1)) {
      jars.add(Path.of(entry).toUri().toURL());
    }
    // Never closed: gRPC ends its shared threads a second after its last channel, and they load
    // classes as they end.
    URLClassLoader loader =
        new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    Object door =
        loader
            .loadClass("io.stele.bigtable.BigtableDoor")
            .getConstructor(int.class)
            .newInstance(port);
    open.push((AutoCloseable) door);
    BiConsumer<String, Effect> add =
        (name, effect) ->
            add(
                "Bigtable's " + name,
                effect,
                (t, value, time) ->
                    ((Consumer<List<String>>) door).accept(List.of(name, t, value, "" + time)));
    add.accept("MutateRow", Effect.PUT);
    add.accept("MutateRows", Effect.PUT);
    add.accept("CheckAndMutateRow", Effect.PUT);
    add.accept("ReadModifyWriteRow", Effect.APPEND);
    add.accept("DeleteFromRow", Effect.DELETE);
    add.accept("DropRowRange", Effect.DROP_ROWS);
    add.accept("DropAllRows", Effect.DROP_ROWS);
    add.accept("DropFamily", Effect.DROP_FAMILY);
    add.accept("DeleteTable", Effect.DROP_TABLE);
    add.accept("DeleteAuthorizedView", Effect.DROP_VIEW);
  }

  private void command(Launcher stele) {
    add(
        "stele set",
        Effect.PUT,
        (t, value, time) -> run(stele, "set", t, "r", "f:q=" + value + "@" + time * 1000));
    add("stele deleterow", Effect.DELETE, (t, value, time) -> run(stele, "deleterow", t, "r"));
    add(
        "stele deletefamily",
        Effect.DROP_FAMILY,
        (t, value, time) -> run(stele, "deletefamily", t, "f"));
    add("stele deletetable", Effect.DROP_TABLE, (t, value, time) -> run(stele, "deletetable", t));
    add(
        "stele setview",
        Effect.DROP_VIEW,
        (t, value, time) -> run(stele, "setview", t, "v", "--delete"));
  }

  private static void run(Launcher stele, String... words) throws Exception {
    Outcome outcome = stele.run(words);
    if (outcome.status() != 0) {
      throw new IOException(outcome.err());
    }
  }

  void close() throws Exception {
    for (AutoCloseable part : open) {
      part.close();
    }
  }
}
