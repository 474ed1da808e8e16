package io.stele.server;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.junit.jupiter.api.BeforeEach;

/** A store with coprocessors, which is reached in the process or through a server. */
abstract class CoprocessorCase extends ServerCase {
  /** What the tests' coprocessors have been called for. */
  static final Queue<String> EVENTS = new ConcurrentLinkedQueue<>();

  enum Route {
    EMBEDDED,
    SERVED
  }

  /** Observes nothing. */
  public static class Observer implements RegionCoprocessor, RegionObserver {
    @Override
    public Optional<RegionObserver> getRegionObserver() {
      return Optional.of(this);
    }
  }

  @BeforeEach
  void forgetEvents() {
    EVENTS.clear();
  }

  /** Returns the events since it was last called. */
  static List<String> events() {
    List<String> taken = new ArrayList<>();
    for (String event = EVENTS.poll(); event != null; event = EVENTS.poll()) {
      taken.add(event);
    }
    return taken;
  }

  static ServerOptions allowingThese() {
    return new ServerOptions().allowedCoprocessors(Set.of("io.stele.server.*"));
  }

  Connection open(Route route) throws IOException {
    if (route == Route.EMBEDDED) {
      return embedded();
    }
    start(allowingThese());
    return connect(client());
  }

  Connection embedded() throws IOException {
    Configuration conf = new Configuration(settings);
    conf.set("stele.dir", directory.resolve("store").toString());
    conf.set("hbase.client.connection.impl", "io.stele.hbase.SteleConnection");
    return connect(conf);
  }

  static TableDescriptor observedBy(Class<?> coprocessor) throws IOException {
    return table(T).setCoprocessor(coprocessor.getName()).build();
  }
}
