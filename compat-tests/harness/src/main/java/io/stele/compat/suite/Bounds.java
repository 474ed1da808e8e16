package io.stele.compat.suite;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Stops a test that reaches for the network or for a server's internals. Each attempt is also kept,
 * so that a test cannot pass by catching the error.
 */
public final class Bounds {
  private static final int NAME_LOOKUP = -1;
  private static final List<AssertionError> breaches = new ArrayList<>();

  private static final Set<Integer> ownPorts = ConcurrentHashMap.newKeySet();

  private Bounds() {}

  /** Called before the JVM listens on a port, as the cluster's ZooKeeper does. */
  public static void listen(int port) {
    ownPorts.add(port);
  }

  /** Called when the server is up. A test that counts as embedded must not reach it. */
  public static void serve(int port) {
    if (Route.current() == Route.SERVED) {
      ownPorts.add(port);
    }
  }

  /** Called before the JVM opens a connection or looks up a name. */
  public static void connect(String host, int port) {
    if (port != NAME_LOOKUP
        && !(ownPorts.contains(port) && host.matches("localhost|127\\.0\\.0\\.1"))) {
      throw breach("Stele does not listen where the test dials: " + host + ":" + port);
    }
  }

  /** Keeps an attempt, and returns an error for it. */
  public static synchronized AssertionError breach(String message) {
    AssertionError error = new AssertionError(message);
    breaches.add(error);
    return error;
  }

  /** Returns the breaches since the last call. */
  public static synchronized List<AssertionError> drain() {
    List<AssertionError> drained = List.copyOf(breaches);
    breaches.clear();
    return drained;
  }
}
