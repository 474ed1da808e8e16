package io.stele.testing;

import io.stele.hbase.region.Session;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.util.JVMClusterUtil.RegionServerThread;
import org.apache.hbase.thirdparty.com.google.common.util.concurrent.Uninterruptibles;
import org.jspecify.annotations.Nullable;

/** One start of the mini cluster's server, with what its stand-ins cannot ask of {@code Admin}. */
final class RunningServer implements Closeable {
  private final ServerName name;
  private final Configuration configuration;
  private final CountDownLatch stopped = new CountDownLatch(1);

  /** Guarded by this. */
  private @Nullable RegionServerThread thread;

  RunningServer(ServerName name, Configuration configuration) {
    this.name = name;
    this.configuration = configuration;
  }

  ServerName name() {
    return name;
  }

  /** Returns a thread that is alive until the server stops. Tests pass over one that is not. */
  synchronized RegionServerThread thread(HRegionServer standIn) {
    if (thread == null) {
      thread = new RegionServerThread(standIn, 0);
      thread.setDaemon(true);
      thread.start();
    }
    return thread;
  }

  boolean isStopped() {
    return stopped.getCount() == 0;
  }

  void awaitStop() {
    Uninterruptibles.awaitUninterruptibly(stopped);
  }

  /** Returns the running coprocessors of a region, or else of the master. */
  List<?> coprocessors(@Nullable RegionInfo region) throws IOException {
    // All sessions of a store in this JVM have the same host.
    try (Session session = Session.open(configuration)) {
      return region == null
          ? session.host().masterCoprocessors()
          : session.host().regionCoprocessors(region);
    }
  }

  @Override
  public void close() {
    stopped.countDown();
  }
}
