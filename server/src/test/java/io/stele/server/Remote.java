package io.stele.server;

import java.io.Closeable;
import java.io.IOException;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;

/** Puts a server between the adapter's contract tests and their store. */
public final class Remote {
  private Remote() {}

  /** Serves the store that a configuration names, and turns the configuration to the server. */
  public static Closeable serve(Configuration conf) throws IOException {
    SteleServer server =
        SteleServer.start(
            conf,
            new ServerOptions()
                .port(0)
                .allowedCoprocessors(Set.of("io.stele.hbase.data.*"))
                .allowedFilters(Set.copyOf(conf.getStringCollection("test.filters"))));
    configure(conf, server).setInt("hbase.client.retries.number", 3);
    return server;
  }

  static Configuration configure(Configuration conf, SteleServer server) {
    conf.unset("hbase.client.connection.impl");
    conf.unset("hbase.client.async.connection.impl");
    conf.set("hbase.client.registry.impl", "org.apache.hadoop.hbase.client.RpcConnectionRegistry");
    conf.set("hbase.client.bootstrap.servers", server.host() + ":" + server.port());
    conf.setInt("hbase.client.pause", 10);
    return conf;
  }
}
