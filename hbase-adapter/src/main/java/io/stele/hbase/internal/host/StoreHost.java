package io.stele.hbase.internal.host;

import io.stele.engine.Store;
import io.stele.hbase.internal.layout.Daemons;
import io.stele.hbase.internal.layout.Deadline;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.internal.loading.CoprocessorKind;
import io.stele.hbase.region.CoprocessorHost;
import io.stele.hbase.region.HostShare;
import io.stele.hbase.region.LoadHooks;
import io.stele.hbase.region.MasterHooks;
import io.stele.hbase.region.RowOperations;
import io.stele.hbase.region.ServedCall;
import io.stele.hbase.region.Session;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.SharedConnection;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.codec.KeyValueCodecWithTags;
import org.apache.hadoop.hbase.regionserver.OnlineRegions;
import org.apache.hadoop.hbase.regionserver.Region;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a region server is to coprocessors, for one store in this JVM.
 *
 * <ol>
 *   <li>{@link HostedOperations} takes a client's call, checks its role, and copies its request,
 *       since hooks change what they are given.
 *   <li>{@link HostedTable} finds the region. It first reopens those that the catalog has changed.
 *   <li>{@link HostedRegion} has one instance of each coprocessor, and is the {@code Region} that
 *       they see. {@link RegionHooks} calls them, in the order of their priorities.
 *   <li>{@link RegionWrites} runs the hooks of a write under {@link RowLocks}. Only then does it
 *       take the store's writer lock, to commit one batch. {@link StoredRowScanner} reads.
 * </ol>
 *
 * <p>Hooks run on the caller's thread, and may call any table through their own connections.
 */
public final class StoreHost implements CoprocessorHost, OnlineRegions {
  private static final Logger LOG = LoggerFactory.getLogger(StoreHost.class);

  private final Store store;
  private final Configuration configuration;

  /** The same, but cells keep their tags, as they do within a region server. */
  private final Configuration withTags;

  private final ServerName serverName;
  private final HostedOperations rows = new HostedOperations(this);
  private final MasterHost master = new MasterHost(this);
  private final Map<TableName, HostedTable> tables = new ConcurrentHashMap<>();
  private final Map<String, ConcurrentMap<String, Object>> sharedData = new ConcurrentHashMap<>();

  /** Its tables open again if a shutdown hook still uses them. */
  final CoprocessorThreads threads = new CoprocessorThreads(this::closeTables);

  /** Guarded by this. */
  private @Nullable Connection connection;

  private volatile boolean closed;

  /** {@link CoprocessorHost#start} calls it. */
  public StoreHost(Store store, Configuration given) {
    this.store = store;
    // Coprocessors count on HBase's defaults, which an application need not have loaded.
    configuration = HBaseConfiguration.create(given);
    configuration.setClassLoader(given.getClassLoader());
    configuration.set("hbase.client.connection.impl", "io.stele.hbase.SteleConnection");
    configuration.set("hbase.client.async.connection.impl", "io.stele.hbase.SteleAsyncConnection");
    configuration.set("hbase.client.registry.impl", "io.stele.hbase.SteleRegistry");
    configuration.set(HostShare.INNER_KEY, store.directory().toString());
    PhoenixSupport.addDefaults(configuration);

    withTags = new Configuration(configuration);
    withTags.set(HConstants.RPC_CODEC_CONF_KEY, KeyValueCodecWithTags.class.getName());
    serverName = Session.serverName(given);
  }

  @Override
  public RowOperations rows() {
    return rows;
  }

  @Override
  public void refresh(TableName name) throws IOException {
    HostShare.inside(
        store.directory(),
        () -> {
          HostedTable known = tables.get(name);
          if (store.hosting().isHosted(name.getNameAsString())) {
            table(name).refresh();
          } else if (known != null && known.isInside()) {
            // A close would wait for this very thread.
            known.refreshSoon();
          } else if (known != null) {
            known.close();
          }
          return name;
        });
  }

  @Override
  public Store storeOf(TableName name) throws IOException {
    return HostShare.inside(store.directory(), () -> table(name).store());
  }

  @Override
  public LoadHooks loads(TableName name) {
    return new ObservedLoad(rows, table(name).handle);
  }

  @Override
  public MasterHooks master() throws IOException {
    ServedCall.admit("the master");
    return new ObservedMaster(this, master.observers(), ServedCall.user());
  }

  @Override
  public List<?> masterCoprocessors() throws IOException {
    return master.instances();
  }

  @Override
  public List<?> regionCoprocessors(RegionInfo wanted) throws IOException {
    refresh(wanted.getTable());
    return table(wanted.getTable()).openRegions().stream()
        .filter(region -> region.getRegionInfo().getEncodedName().equals(wanted.getEncodedName()))
        .flatMap(region -> region.hooks().environments.stream())
        .filter(environment -> !environment.isRemoved())
        .map(RegionEnvironment::getInstance)
        .toList();
  }

  /** Loads a coprocessor's class, if all of the store's sessions in this JVM allow it. */
  Class<?> load(CoprocessorSpec spec, CoprocessorKind kind) throws IOException {
    HostShare.of(store.directory()).checkConsent(spec.code(), spec.inDescriptor());
    PhoenixSupport.checkOneStore(spec.code().name(), store.directory());
    return spec.code().load(kind, configuration, spec.properties());
  }

  HostedTable table(TableName name) {
    HostedTable known = tables.get(name);
    return known != null
        ? known
        : tables.computeIfAbsent(name, absent -> new HostedTable(this, name));
  }

  /** Returns the way to a table through a handle, with all rights and no time limit. */
  TableHandle handle(TableName name, TableHandle.StoreSupplier through) {
    return new TableHandle(
        new TableHandle.SessionState(through, withTags, serverName, new ConcurrentHashMap<>()),
        name,
        null,
        () -> new Deadline(System.nanoTime(), Long.MAX_VALUE, () -> false));
  }

  /** Throws once the host has begun to close, so that no region opens any more. */
  void checkOpen() throws IOException {
    if (closed) {
      throw new DoNotRetryIOException("The coprocessors of " + store.directory() + " have stopped");
    }
  }

  Store store() {
    return store;
  }

  /** Returns the configuration that coprocessors see. A connection made from it leads here. */
  Configuration configuration() {
    return configuration;
  }

  Duration time(String key, long defaultMillis) {
    return Duration.ofMillis(configuration.getLong(key, defaultMillis));
  }

  /** Returns for how long a coprocessor may take to stop, before it is left behind. */
  Duration closeWait() {
    return time("hbase.regionserver.close.wait.time.ms", 60_000);
  }

  ServerName serverName() {
    return serverName;
  }

  /** Returns the connection that coprocessors share, which they cannot close. */
  synchronized Connection connection() throws IOException {
    if (connection == null) {
      connection = ConnectionFactory.createConnection(new Configuration(configuration));
    }
    return new SharedConnection(connection);
  }

  /** Returns a new connection to this store, whatever the configuration says of a cluster. */
  Connection createConnection(Configuration given) throws IOException {
    Configuration own = new Configuration(given);
    for (String key : List.of("hbase.client.connection.impl", "stele.dir", HostShare.INNER_KEY)) {
      own.setIfUnset(key, configuration.get(key));
    }
    return ConnectionFactory.createConnection(own);
  }

  /** Returns the map that all instances of a class share. */
  ConcurrentMap<String, Object> sharedData(Class<?> coprocessor) {
    return sharedData.computeIfAbsent(coprocessor.getName(), name -> new ConcurrentHashMap<>());
  }

  @Override
  public @Nullable Region getRegion(String encodedName) {
    return getRegions().stream()
        .filter(region -> region.getRegionInfo().getEncodedName().equals(encodedName))
        .findAny()
        .orElse(null);
  }

  @Override
  public List<? extends Region> getRegions(TableName name) throws IOException {
    refresh(name);
    HostedTable table = tables.get(name);
    return table == null ? List.of() : table.openRegions();
  }

  @Override
  public List<? extends Region> getRegions() {
    return tables.values().stream().flatMap(table -> table.openRegions().stream()).toList();
  }

  /** Closes parts side by side, so that those which hang hold up no other, and cost one wait. */
  private static void closeAll(Stream<Closeable> parts, Duration wait) {
    CompletableFuture<?>[] closes =
        parts
            .map(part -> CompletableFuture.runAsync(() -> close(part), Daemons.POOL))
            .toArray(CompletableFuture<?>[]::new);
    try {
      CompletableFuture.allOf(closes).orTimeout(wait.toMillis(), TimeUnit.MILLISECONDS).join();
    } catch (CompletionException e) {
      LOG.warn("Coprocessors have not stopped, and are left behind", e);
    }
  }

  private static void close(Closeable part) {
    try {
      part.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void closeTables() {
    closeAll(tables.values().stream().map(table -> table::close), closeWait().multipliedBy(3));
  }

  @Override
  public void close() throws IOException {
    // The master's coprocessors may still use tables as they stop.
    closeAll(Stream.of(master::close), closeWait());
    closed = true;
    threads.close();
    closeTables();
    PhoenixSupport.closed(store.directory());
    synchronized (this) {
      if (connection != null) {
        connection.close();
      }
    }
  }
}
