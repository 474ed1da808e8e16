package io.stele.compat.phoenix.suite;

import io.stele.compat.suite.Route;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.phoenix.query.BaseTest;
import org.apache.phoenix.query.ConfigurationFactory;
import org.apache.phoenix.query.QueryServices;
import org.apache.phoenix.util.InstanceResolver;

/**
 * Stands for the {@code hbase-site.xml} of Phoenix's clients. Their URL names only the mini
 * cluster's ZooKeeper, and an embedded client needs its store.
 */
final class ClientSettings implements ConfigurationFactory {
  /** The system property that makes Phoenix's coprocessors end a page after each row. */
  static final String PAGED = "suite.paged";

  private static final String STORE = "stele.dir";

  /** Phoenix asks for a new one for each column of a view. A copy is not parsed again. */
  private final Configuration site = HBaseConfiguration.create();

  static void install() {
    System.setProperty("suite.connection", Route.current().connectionClass);
    Configuration.addDefaultResource("suite-site.xml");
    ClientSettings settings = new ClientSettings();
    if (Boolean.getBoolean(PAGED)) {
      settings.site.setInt(QueryServices.PHOENIX_SERVER_PAGE_SIZE_MS, 0);
    }
    InstanceResolver.getSingleton(ConfigurationFactory.class, settings);
  }

  @Override
  public Configuration getConfiguration() {
    return withStore(copy());
  }

  @Override
  public Configuration getConfiguration(Configuration conf) {
    Configuration merged = copy();
    HBaseConfiguration.merge(merged, conf);
    return withStore(merged);
  }

  private Configuration copy() {
    // Each default resource that Hadoop adds unloads it, and this loads it again.
    site.size();
    return new Configuration(site);
  }

  private static Configuration withStore(Configuration conf) {
    HBaseTestingUtility cluster = Cluster.running();
    if (Route.current() == Route.EMBEDDED && cluster != null) {
      conf.setIfUnset(STORE, cluster.getConfiguration().get(STORE, ""));
    }
    return conf;
  }

  /** Only a subclass sees the field. */
  private static final class Cluster extends BaseTest {
    static HBaseTestingUtility running() {
      return utility;
    }
  }
}
