package io.stele.testing;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.hbase.SteleConnection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.MiniHBaseCluster;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.StartMiniClusterOption;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.filter.FilterBase;
import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hbase.regionserver.HRegion;
import org.apache.hadoop.hbase.regionserver.RegionCoprocessorHost;
import org.apache.hadoop.hbase.testing.TestingHBaseCluster;
import org.apache.hadoop.hbase.testing.TestingHBaseClusterOption;
import org.apache.hadoop.hbase.util.JVMClusterUtil.RegionServerThread;
import org.apache.hadoop.hbase.wal.WALEdit;
import org.apache.hadoop.hbase.zookeeper.ZKUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MiniClusterTest {
  private static final TableName TABLE = TableName.valueOf("t");
  private static final byte[] F = toBytes("f");

  private final HBaseTestingUtility utility = new HBaseTestingUtility();
  private final HBaseTestingUtility other = new HBaseTestingUtility();

  @AfterEach
  void stop() throws IOException {
    other.shutdownMiniCluster();
    utility.shutdownMiniCluster();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void runsOnAFreshStoreThatGoesWithTheCluster(boolean embedded, @TempDir Path production)
      throws Exception {
    Configuration conf = utility.getConfiguration();
    conf.set("stele.dir", production.toString());
    start(embedded);
    Path store = Path.of(conf.get("stele.dir"));
    fill(utility, "a", "b");

    assertThat(utility.getConnection() instanceof SteleConnection).isEqualTo(embedded);
    assertThat(utility.countRows(TABLE)).isEqualTo(2);
    try (AsyncConnection async = ConnectionFactory.createAsyncConnection(conf).get()) {
      assertThat(async.getTable(TABLE).get(new Get(toBytes("a"))).get().value()).isEqualTo(F);
    }
    assertThat(store.resolve("catalog")).exists();

    utility.shutdownMiniCluster();
    assertThat(store).doesNotExist();
    if (embedded) {
      assertThatThrownBy(() -> ConnectionFactory.createConnection(conf))
          .hasStackTraceContaining("stele.dir is not set");
    }
    utility.startMiniCluster();
    assertThat(utility.getAdmin().listTableNames()).isEmpty();
    assertThat(production).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void codeThatHasOnlyTheZooKeeperPortFindsTheSameTablesAndRunsItsOwnFilter(boolean embedded)
      throws Exception {
    start(embedded);
    fill(utility, "a", "b", "c");
    Configuration conf = HBaseConfiguration.create();
    conf.setInt(HConstants.ZOOKEEPER_CLIENT_PORT, utility.getZkCluster().getClientPort());

    try (Connection connection = ConnectionFactory.createConnection(conf);
        Table table = connection.getTable(TABLE)) {
      assertThat(utility.countRows(table, new Scan().setFilter(new NotRowB()))).isEqualTo(2);
      assertThat(connection.getAdmin().getMaster()).isEqualTo(utility.getAdmin().getMaster());
    }
  }

  public static final class NotRowB extends FilterBase {
    public static NotRowB parseFrom(byte[] unused) {
      return new NotRowB();
    }

    @Override
    public boolean filterRowKey(Cell cell) {
      return cell.getRowArray()[cell.getRowOffset()] == 'b';
    }
  }

  /** Counts its region's puts. */
  public static final class Counter implements RegionCoprocessor, RegionObserver {
    private final AtomicInteger puts = new AtomicInteger();

    @Override
    public Optional<RegionObserver> getRegionObserver() {
      return Optional.of(this);
    }

    @Override
    public void postPut(
        ObserverContext<RegionCoprocessorEnvironment> context, Put put, WALEdit edit) {
      puts.incrementAndGet();
    }
  }

  @Test
  void aTestFindsItsRunningCoprocessor() throws Exception {
    utility.getConfiguration().set("hbase.coprocessor.region.classes", Counter.class.getName());
    start(false);
    fill(utility, "a", "b");
    RegionServerThread thread = utility.getHBaseCluster().getRegionServerThreads().get(0);
    // HBase's tests check the coprocessors of live threads only.
    assertThat(thread.isAlive()).isTrue();
    RegionCoprocessorHost host =
        thread.getRegionServer().getRegions(TABLE).get(0).getCoprocessorHost();
    assertThat(host.findCoprocessor(Counter.class).puts).hasValue(2);
    assertThat(host.findCoprocessor("Other")).isNull();
    utility.shutdownMiniCluster();
    thread.join();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRestartKeepsTheDataUnlessItAsksForANewRoot(boolean embedded) throws Exception {
    start(embedded);
    fill(utility, "a");

    utility.shutdownMiniHBaseCluster();
    utility.restartHBaseCluster(1);
    assertThat(utility.countRows(TABLE)).isEqualTo(1);

    utility.killMiniHBaseCluster();
    utility.startMiniHBaseCluster();
    assertThat(utility.countRows(TABLE)).isEqualTo(1);

    utility.shutdownMiniHBaseCluster();
    utility.startMiniHBaseCluster(StartMiniClusterOption.builder().createRootDir(true).build());
    assertThat(utility.getAdmin().listTableNames()).isEmpty();
  }

  @Test
  void twoClustersShareAZooKeeperThatTheTestMayWriteToo() throws Exception {
    utility.startMiniCluster(3);
    other.setZkCluster(utility.getZkCluster());
    assertThatThrownBy(other::startMiniHBaseCluster).hasStackTraceContaining("NodeExists");

    other.getConfiguration().set(HConstants.ZOOKEEPER_ZNODE_PARENT, "/other");
    other.startMiniCluster();
    fill(utility, "a");
    fill(other, "a", "b");
    ZKUtil.createSetData(other.getZooKeeperWatcher(), "/mine", F);

    assertThat(List.of(utility.countRows(TABLE), other.countRows(TABLE))).containsExactly(1, 2);
    assertThat(ZKUtil.getData(utility.getZooKeeperWatcher(), "/mine")).isEqualTo(F);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void flushesAndCompactionsHaveEndedWhenTheirCallsReturn(boolean embedded) throws Exception {
    MiniHBaseCluster cluster = start(embedded);
    fill(utility, "a", "b", "c");
    Table table = utility.getConnection().getTable(TABLE);
    utility.flush();
    table.delete(new Delete(toBytes("a")));
    utility.flush(TABLE);
    assertThat(utility.countRows(table, new Scan().setRaw(true))).isEqualTo(3);

    utility.compact(true);
    assertThat(utility.countRows(table, new Scan().setRaw(true))).isEqualTo(2);

    table.delete(new Delete(toBytes("b")));
    HRegion region = utility.getRSForFirstRegionInTable(TABLE).getRegions(TABLE).get(0);
    region.flush(true);
    region.compact(true);
    assertThat(utility.countRows(table, new Scan().setRaw(true))).isEqualTo(1);
    assertThat(cluster.getRegions(TABLE)).containsExactly(region);
    assertThat(region.getRegionInfo()).isEqualTo(utility.getAdmin().getRegions(TABLE).get(0));
  }

  @Test
  void waitsEndWhenTheirConditionsHoldAndFailOtherwise() throws Exception {
    MiniHBaseCluster cluster = start(false);
    assertThatThrownBy(() -> utility.waitUntilAllRegionsAssigned(TABLE, 1))
        .hasMessageContaining("timed out");
    utility.createMultiRegionTable(TABLE, F, 5);

    utility.waitTableAvailable(TABLE);
    utility.waitTableEnabled(TABLE);
    utility.waitUntilNoRegionsInTransition();
    assertThat(cluster.waitForActiveAndReadyMaster()).isTrue();
    assertThat(cluster.getRegions(TABLE)).hasSize(5);
    assertThat(cluster.getMaster().getServerName()).isEqualTo(utility.getAdmin().getMaster());
  }

  @Test
  void aCallThatNeedsARealServerSaysSo() throws Exception {
    StartMiniClusterOption own =
        StartMiniClusterOption.builder().masterClass(HMaster.class).build();
    assertThatThrownBy(() -> other.startMiniCluster(own))
        .hasMessageContaining(
            "The master class org.apache.hadoop.hbase.master.HMaster needs a real");
    MiniHBaseCluster cluster = start(false);
    fill(utility, "a");

    assertThatThrownBy(cluster::startRegionServer)
        .isInstanceOf(UnsupportedOperationException.class)
        .hasMessageStartingWith("MiniHBaseCluster.startRegionServer needs a real region server");
    assertThatThrownBy(() -> cluster.getRegionServer(1)).hasMessageContaining("A second server");
    assertThatThrownBy(() -> cluster.getMaster().getMasterFileSystem())
        .hasMessageStartingWith("HMaster.getMasterFileSystem needs");
    assertThatThrownBy(() -> utility.getNumHFiles(TABLE, F))
        .hasMessageStartingWith("HRegion.getStore needs");
  }

  @Test
  void testingHBaseClusterStartsStopsAndKeepsItsData() throws Exception {
    TestingHBaseCluster cluster =
        TestingHBaseCluster.create(TestingHBaseClusterOption.builder().numRegionServers(2).build());
    cluster.start();
    try {
      try (Connection connection = ConnectionFactory.createConnection(cluster.getConf())) {
        connection.getAdmin().createTable(utility.createTableDescriptor(TABLE, F));
      }
      cluster.stopHBaseCluster();
      cluster.startHBaseCluster();

      assertThat(PrivateFileSystem.isMounted(cluster.getConf())).isTrue();
      try (Connection connection = ConnectionFactory.createConnection(cluster.getConf())) {
        ServerName name = connection.getAdmin().getMaster();
        assertThat(connection.getAdmin().listTableNames()).containsExactly(TABLE);
        assertThat(cluster.getActiveMasterAddress()).contains(name);
        assertThat(cluster.getRegionServerAddresses()).containsExactly(name);
        assertThat(cluster.getBackupMasterAddresses()).isEmpty();
        assertThat(cluster.getRegion(connection.getAdmin().getRegions(TABLE).get(0))).isPresent();
      }
    } finally {
      cluster.stop();
    }
  }

  private MiniHBaseCluster start(boolean embedded) throws Exception {
    if (embedded) {
      utility
          .getConfiguration()
          .set("hbase.client.connection.impl", SteleConnection.class.getName());
    }
    return utility.startMiniCluster();
  }

  private static void fill(HBaseTestingUtility cluster, String... rows) throws IOException {
    try (Table table = cluster.createTable(TABLE, F)) {
      for (String row : rows) {
        table.put(new Put(toBytes(row)).addColumn(F, F, F));
      }
    }
  }
}
