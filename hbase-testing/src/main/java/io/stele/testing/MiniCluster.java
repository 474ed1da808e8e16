package io.stele.testing;

import io.stele.hbase.SteleConnection;
import io.stele.hbase.SteleRegistry;
import io.stele.hbase.region.Session;
import io.stele.server.ServerOptions;
import io.stele.server.SteleServer;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.LocalHBaseCluster;
import org.apache.hadoop.hbase.MiniHBaseCluster;
import org.apache.hadoop.hbase.StartMiniClusterOption;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.filter.ByteArrayComparable;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.util.VersionInfo;
import org.apache.hbase.thirdparty.com.google.common.io.Closer;
import org.apache.hbase.thirdparty.com.google.common.util.concurrent.Uninterruptibles;

/**
 * What one {@link HBaseTestingUtility} runs in place of HBase: a store in the test's directory, and
 * a server on it that the utility's ZooKeeper names.
 *
 * <p>The utility's own connections go through HBase's client to that server, unless its
 * configuration already names {@link SteleConnection}.
 */
public final class MiniCluster {
  private static final String DIRECTORY = "stele.dir";

  private final HBaseTestingUtility utility;
  private final Closer running = Closer.create();

  /** Counts the starts that asked for a new root directory. Any other keeps the last one's data. */
  private int roots;

  public MiniCluster(HBaseTestingUtility utility) {
    if (!VersionInfo.getVersion().startsWith("2.6.")) {
      throw new IllegalStateException(
          "stele-hbase-testing needs HBase 2.6, but the tests' class path has HBase %s. Give the tests the 2.6 version of each HBase artifact that the project names."
              .formatted(VersionInfo.getVersion()));
    }
    this.utility = utility;
  }

  /**
   * Starts the server, in place of any that runs, and points the utility's configuration at it.
   *
   * @param withZooKeeper whether to start the utility's ZooKeeper too
   */
  public synchronized MiniHBaseCluster start(StartMiniClusterOption option, boolean withZooKeeper)
      throws Exception {
    if (option.getMasterClass() != null) {
      throw StandIn.refusal("The master class " + option.getMasterClass().getName());
    }
    if (option.getRsClass() != null) {
      throw StandIn.refusal("The region server class " + option.getRsClass().getName());
    }
    stop();
    roots += option.isCreateRootDir() ? 1 : 0;
    Configuration conf = utility.getConfiguration();
    configureStore(conf);
    Configuration atStart = new Configuration(conf);
    try {
      // In a new JVM, each of the two threads spends about a second on loading classes.
      Future<SteleServer> starting = startServer(new Configuration(conf), option);
      SteleServer server;
      Registration registration;
      try {
        if (withZooKeeper) {
          utility.startMiniZKCluster(option.getNumZkServers());
        }
        registration = running.register(Registration.open(conf));
        StandIn.prepare(MiniHBaseCluster.class);
      } finally {
        server = running.register(await(starting));
      }
      registration.enter(server);
      conf.set(HConstants.MASTER_ADDRS_KEY, server.name().getAddress().toString());
      conf.set(Session.SERVER_NAME, server.name().toString());
      return StandIn.of(
          MiniHBaseCluster.class,
          new ClusterStandIn(
              utility, running.register(new RunningServer(server.name(), atStart)), this::stop));
    } catch (Exception e) {
      try (running) {
        throw e;
      }
    }
  }

  private void configureStore(Configuration conf) {
    // Whatever store the application's hbase-site.xml names is not for tests.
    conf.set(DIRECTORY, utility.getDataTestDir("stele-" + roots).toString());
    // Or an embedded connection would make a new store after the cluster has gone.
    running.register(() -> conf.set(DIRECTORY, ""));
    long flushSize = conf.getLong(HConstants.HREGION_MEMSTORE_FLUSH_SIZE, Long.MAX_VALUE);
    if (flushSize < TableDescriptorBuilder.DEFAULT_MEMSTORE_FLUSH_SIZE) {
      conf.setIfUnset("stele.memtable.size", Long.toString(flushSize));
    }
    if (conf.getTrimmed("hbase.client.connection.impl", "")
        .equals(SteleConnection.class.getName())) {
      // For an asynchronous connection that comes before any blocking one.
      conf.setIfUnset("hbase.client.registry.impl", SteleRegistry.class.getName());
    }
  }

  private static Future<SteleServer> startServer(
      Configuration conf, StartMiniClusterOption option) {
    ServerOptions options =
        new ServerOptions()
            .port(port(option, conf))
            .bulkLoads(true)
            .allowedFilters(MiniCluster::isFilterOrComparator)
            .allowedCoprocessors(name -> true)
            .allowedCoprocessorJars(jar -> true);
    FutureTask<SteleServer> start = new FutureTask<>(() -> SteleServer.start(conf, options));
    new Thread(start, "stele-start").start();
    return start;
  }

  /** An interrupt must not leave a server that nobody closes. */
  private static SteleServer await(Future<SteleServer> starting) throws IOException {
    try {
      return Uninterruptibles.getUninterruptibly(starting);
    } catch (ExecutionException e) {
      throw new IOException("Cannot start the mini cluster: " + e.getCause(), e);
    }
  }

  private synchronized void stop() throws IOException {
    running.close();
  }

  /** Waits until a table exists and is enabled. Its regions are then all open. */
  public void awaitRegions(TableName table, long millis) throws IOException {
    utility.waitFor(
        millis,
        () -> utility.getAdmin().tableExists(table) && utility.getAdmin().isTableEnabled(table));
  }

  private static int port(StartMiniClusterOption option, Configuration conf) {
    List<Integer> ports = option.getRsPorts();
    if (ports != null && !ports.isEmpty()) {
      return ports.get(0);
    }
    int port = conf.getInt(HConstants.MASTER_PORT, HConstants.DEFAULT_MASTER_PORT);
    boolean random = conf.getBoolean(LocalHBaseCluster.ASSIGN_RANDOM_PORTS, true);
    return random && port == HConstants.DEFAULT_MASTER_PORT ? 0 : port;
  }

  /** A test's own filters work on HBase's mini cluster, since it shares the test's class path. */
  private static boolean isFilterOrComparator(String name) {
    try {
      Class<?> type = Class.forName(name, false, Filter.class.getClassLoader());
      return Filter.class.isAssignableFrom(type)
          || ByteArrayComparable.class.isAssignableFrom(type);
    } catch (ClassNotFoundException e) {
      return false;
    }
  }
}
