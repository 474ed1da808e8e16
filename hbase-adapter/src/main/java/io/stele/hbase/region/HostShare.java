package io.stele.hbase.region;

import io.stele.Stele;
import io.stele.engine.Store;
import io.stele.engine.support.CallMemory.Work;
import io.stele.hbase.internal.loading.CoprocessorClass;
import io.stele.hbase.internal.schema.Settings;
import io.stele.hbase.region.CoprocessorLimits.Consent;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.jspecify.annotations.Nullable;

/**
 * Shares one {@link CoprocessorHost} among a store's sessions in this JVM. The last of the
 * application's sessions closes it.
 *
 * <p>A session that a coprocessor opens is an <em>inner</em> one, and does not count: it would keep
 * its own coprocessor from ever being stopped. It uses the share's handle, and so works whenever
 * the application has the store open, as a cached connection to HBase outlasts a restart.
 */
public final class HostShare {
  /** In a coprocessor's configuration, and so in its copies, this key holds the store's path. */
  public static final String INNER_KEY = "stele.internal.coprocessor.of";

  private static final Map<Path, HostShare> OPEN = new ConcurrentHashMap<>();

  /** The store whose coprocessor this thread is starting, running or stopping. */
  private static final ThreadLocal<@Nullable Path> RUNNING = new ThreadLocal<>();

  private final Path directory;
  private final Configuration firstConfiguration;

  /** Held while the host closes, so that the next one starts only after that. */
  private final Object membership = new Object();

  /** One for each of the application's sessions. Changed under {@link #membership}. */
  private final Queue<Consent> sessions = new ConcurrentLinkedQueue<>();

  /** Guarded by {@link #membership}. */
  private boolean ended;

  // Written under this object's monitor.
  private volatile @Nullable Store store;
  private volatile @Nullable CoprocessorHost host;
  private boolean stopping;
  private boolean closed;

  private HostShare(Path directory, Configuration firstConfiguration) {
    this.directory = directory;
    this.firstConfiguration = firstConfiguration;
  }

  /** Runs a coprocessor's code, so that the sessions which it opens are inner ones. */
  public static <T> T inside(Path directory, Work<T> work) throws IOException {
    Path before = RUNNING.get();
    RUNNING.set(directory);
    try {
      return ServedCall.inCoprocessors(work);
    } finally {
      RUNNING.set(before);
    }
  }

  /** Returns the store's real path if a session with this configuration is an inner one. */
  static @Nullable Path innerDirectory(Configuration conf) throws IOException {
    Path running = RUNNING.get();
    String named = conf.get(INNER_KEY, "");
    if (running == null && named.isEmpty()) {
      return null;
    }
    Path wanted = Settings.directory(conf).toFile().getCanonicalFile().toPath();
    return wanted.equals(running) || wanted.toString().equals(named) ? wanted : null;
  }

  /** Counts an application's session, which must {@link #leave} before it closes its store. */
  static void join(Path directory, Configuration conf, Consent consent) {
    while (true) {
      HostShare share = OPEN.computeIfAbsent(directory, path -> new HostShare(path, conf));
      synchronized (share.membership) {
        if (!share.ended) {
          share.sessions.add(consent);
          return;
        }
      }
    }
  }

  /** Returns the share of a store that the application has open. */
  public static HostShare of(Path directory) throws IOException {
    HostShare share = OPEN.get(directory);
    if (share == null) {
      throw closedException(directory);
    }
    return share;
  }

  /** Throws unless each of the application's sessions allows a class, since they share its code. */
  public void checkConsent(CoprocessorClass code, boolean ofTable) throws IOException {
    for (Consent consent : sessions) {
      consent.check(code, ofTable);
    }
  }

  private static IOException closedException(Path directory) {
    return new DoNotRetryIOException(
        "The application has closed " + directory + ", and so its coprocessors' connections");
  }

  /** Returns the handle of the host and of inner sessions. */
  Store store() throws IOException {
    Store open = store;
    return open != null ? open : openStore();
  }

  private synchronized Store openStore() throws IOException {
    if (closed) {
      throw closedException(directory);
    }
    Store open = store;
    if (open == null) {
      open = Stele.open(directory, Settings.options(firstConfiguration));
      store = open;
    }
    return open;
  }

  /** Returns the host. The configuration of the first session that asks is the coprocessors'. */
  CoprocessorHost host(Configuration conf) throws IOException {
    CoprocessorHost started = host;
    return started != null ? started : startHost(conf);
  }

  private synchronized CoprocessorHost startHost(Configuration conf) throws IOException {
    CoprocessorHost started = host;
    if (started == null) {
      if (stopping) {
        throw closedException(directory);
      }
      started = CoprocessorHost.start(openStore(), conf);
      host = started;
    }
    return started;
  }

  /** Returns the host, unless nothing has needed one yet. */
  @Nullable CoprocessorHost startedHost() {
    return host;
  }

  void leave(Consent consent) throws IOException {
    synchronized (membership) {
      // The last one's limits hold until the host has closed.
      if (sessions.stream().anyMatch(other -> !other.equals(consent))) {
        sessions.remove(consent);
        return;
      }
      ended = true;
      Closeable handle = this::closeStore;
      try (handle) {
        // Coprocessors may use their connections until they have stopped.
        CoprocessorHost started = lastHost();
        if (started != null) {
          started.close();
        }
      } finally {
        OPEN.remove(directory);
      }
    }
  }

  /** Waits for a host that is starting, and lets none start afterwards. */
  private synchronized @Nullable CoprocessorHost lastHost() {
    stopping = true;
    return host;
  }

  private synchronized void closeStore() throws IOException {
    closed = true;
    Store open = store;
    store = null;
    host = null;
    if (open != null) {
      open.close();
    }
  }
}
