package io.stele.hbase.internal.admin;

import static java.util.stream.Collectors.toCollection;

import io.stele.engine.Store;
import io.stele.engine.TableInfo;
import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.schema.Descriptors;
import io.stele.hbase.internal.schema.HBaseErrors;
import io.stele.hbase.internal.schema.MetaTable;
import io.stele.hbase.internal.schema.Regions;
import io.stele.hbase.region.MasterHooks;
import io.stele.hbase.region.NamedCoprocessors;
import io.stele.hbase.region.ServedCall;
import io.stele.hbase.region.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.NotServingRegionException;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotDisabledException;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.UnknownRegionException;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RegionReplicaUtil;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The store's tables and regions by HBase's names, {@code hbase:meta} among them. */
final class TableLookup {
  /** A tablet, with its table and the region, or replica, by whose name it was found. */
  record FoundRegion(TableInfo table, TabletInfo tablet, RegionInfo info) {
    boolean isReplica() {
      return info.getReplicaId() != RegionInfo.DEFAULT_REPLICA_ID;
    }
  }

  /** A question to the engine. */
  interface Query<T> {
    T ask(Store store) throws IOException;
  }

  /** An order to the engine. */
  interface Command {
    void run(Store store) throws IOException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(TableLookup.class);

  private final Session session;

  TableLookup(Session session) {
    this.session = session;
  }

  ServerName server() {
    return session.serverName();
  }

  Configuration configuration() {
    return session.configuration();
  }

  /** All of this package's calls to the engine pass here, so that they fail as HBase's do. */
  <T> T ask(Query<T> query) throws IOException {
    try {
      return query.ask(session.store().hosting().forAdmin());
    } catch (IOException e) {
      throw HBaseErrors.translate(e);
    }
  }

  void run(Command command) throws IOException {
    ask(
        store -> {
          command.run(store);
          return store;
        });
  }

  /** Changes a table, after which its coprocessors' regions open or close at once. */
  void change(TableName name, Command command) throws IOException {
    run(command);
    reopen(name);
  }

  /** A table that does not open here is left to its next call, or to the process that hosts it. */
  void reopen(TableName name) {
    try {
      if (find(name).filter(TableInfo::enabled).isPresent() && session.isHosted(name)) {
        ServedCall.admit(name.getNameAsString());
        session.host().refresh(name);
      } else if (session.startedHost().isPresent()) {
        session.startedHost().get().refresh(name);
      }
    } catch (IOException e) {
      LOG.warn("The coprocessors of table {} have not started here: {}", name, e.toString());
    }
  }

  /**
   * Makes sure that a table's coprocessors, if it has any, run in this process.
   *
   * @return the handle that may erase its rows
   */
  Store open(TableName name) throws IOException {
    return ask(store -> session.storeOf(name));
  }

  MasterHooks master() throws IOException {
    return session.master();
  }

  /** Throws unless this process can run the coprocessors that a descriptor adds. */
  void checkCoprocessors(@Nullable TableDescriptor before, TableDescriptor table)
      throws IOException {
    NamedCoprocessors.check(session, before, table);
  }

  /** Returns the tables that HBase can name, in its order. */
  List<TableInfo> tables() throws IOException {
    return Stream.concat(ask(store -> store.schema().tables()).stream(), Stream.of(MetaTable.INFO))
        .filter(table -> Descriptors.canDescribe(table.schema()))
        .sorted(Comparator.comparing(table -> qualified(name(table))))
        .toList();
  }

  Optional<TableInfo> find(TableName name) throws IOException {
    return ask(
        store ->
            TableName.isMetaTableName(name)
                ? Optional.of(MetaTable.INFO)
                : store.schema().table(name.getNameAsString()));
  }

  TableInfo table(TableName name) throws IOException {
    return find(name).orElseThrow(() -> new TableNotFoundException(name));
  }

  TableInfo enabledTable(TableName name) throws IOException {
    TableInfo table = table(name);
    if (!table.enabled()) {
      throw new TableNotEnabledException(name);
    }
    return table;
  }

  TableInfo disabledTable(TableName name) throws IOException {
    TableInfo table = table(name);
    if (table.enabled()) {
      throw new TableNotDisabledException(name);
    }
    return table;
  }

  /** Finds a region by its full or its encoded name. */
  FoundRegion region(byte[] name) throws IOException {
    for (TableInfo table : ask(store -> session.tables())) {
      for (TabletInfo tablet : Regions.candidates(name, table.schema().name(), table.tablets())) {
        int replicas = Math.max(1, descriptor(table).getRegionReplication());
        RegionInfo primary = Regions.info(name(table), tablet);
        for (int replica = 0; replica < replicas; replica++) {
          RegionInfo info = RegionReplicaUtil.getRegionInfoForReplica(primary, replica);
          if (Arrays.equals(name, info.getRegionName())
              || Arrays.equals(name, info.getEncodedNameAsBytes())) {
            return new FoundRegion(table, tablet, info);
          }
        }
      }
    }
    throw new UnknownRegionException("There is no region " + Bytes.toStringBinary(name));
  }

  /**
   * Finds a region for the calls that take an unknown name as a bad argument. The shell relies on
   * that to tell a table's name from a region's.
   */
  FoundRegion regionArgument(byte[] name) throws IOException {
    try {
      return region(name);
    } catch (UnknownRegionException e) {
      throw new IllegalArgumentException("Invalid region: " + Bytes.toStringBinary(name), e);
    }
  }

  /** As {@link #regionArgument}, for the calls that HBase sends to the region's server. */
  FoundRegion openRegion(byte[] name) throws IOException {
    FoundRegion region = regionArgument(name);
    if (!region.table().enabled()) {
      throw new NotServingRegionException(closed(region));
    }
    return region;
  }

  /** Returns the tables whose regions a server has open. */
  List<TableInfo> tablesOn(ServerName server) throws IOException {
    if (!server.getAddress().equals(server().getAddress())) {
      throw new DoNotRetryIOException(
          "There is no server " + server + ". The only one is " + server() + ".");
    }
    return tables().stream().filter(TableInfo::enabled).toList();
  }

  static String closed(FoundRegion region) {
    return "Region "
        + region.info().getEncodedName()
        + " is not open, because table "
        + region.info().getTable()
        + " is disabled";
  }

  static TableDescriptor descriptor(TableInfo table) {
    return Descriptors.toDescriptor(table.schema());
  }

  static TableName name(TableInfo table) {
    return descriptor(table).getTableName();
  }

  /** Returns a name with its namespace, even if that is the default one. */
  static String qualified(TableName name) {
    return name.getNamespaceAsString() + ":" + name.getQualifierAsString();
  }

  static boolean isMeta(TableInfo table) {
    return table.id() == MetaTable.INFO.id();
  }

  /** Returns the name of a family that the table must have. */
  static String family(TableInfo table, byte[] family) throws IOException {
    if (!descriptor(table).hasColumnFamily(family)) {
      throw new NoSuchColumnFamilyException(
          "Table " + name(table) + " has no column family " + Bytes.toStringBinary(family));
    }
    return Bytes.toString(family);
  }

  /** HBase returns lists that callers may sort and change, and some do. */
  static <T> List<T> list(Stream<T> items) {
    return items.collect(toCollection(ArrayList::new));
  }
}
