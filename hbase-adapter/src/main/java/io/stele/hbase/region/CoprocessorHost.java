package io.stele.hbase.region;

import io.stele.engine.Store;
import io.stele.hbase.internal.loading.CoprocessorKind;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.RegionInfo;

/**
 * Runs the applications' coprocessors of one store in this JVM. Its code needs {@code
 * hbase-server}, and so is loaded only when a coprocessor is.
 */
public interface CoprocessorHost extends Closeable {
  /** Returns the operations on the rows of hosted tables. */
  RowOperations rows();

  /**
   * Opens and closes a table's regions, so that they are those of the catalog. Each call on the
   * table does that too, so this only makes a schema change show at once.
   */
  void refresh(TableName table) throws IOException;

  /** Opens a table's regions, and returns the only handle that may load or erase its rows. */
  Store storeOf(TableName table) throws IOException;

  /** Returns the hooks of bulk loads into a table. */
  LoadHooks loads(TableName table);

  /** Returns the master's observers for the call that this thread runs, and starts them first. */
  MasterHooks master() throws IOException;

  /** Returns the master's running coprocessors, for tests. It starts them if need be. */
  List<?> masterCoprocessors() throws IOException;

  /** The same for a region. There are none if it is no longer one of its table's. */
  List<?> regionCoprocessors(RegionInfo region) throws IOException;

  /** Starts a host on a handle that outlasts it. */
  static CoprocessorHost start(Store store, Configuration conf) throws IOException {
    CoprocessorKind.requireInterfaces();
    try {
      return Class.forName("io.stele.hbase.internal.host.StoreHost")
          .asSubclass(CoprocessorHost.class)
          .getConstructor(Store.class, Configuration.class)
          .newInstance(store, conf);
    } catch (ReflectiveOperationException e) {
      throw new DoNotRetryIOException("Cannot start the host for coprocessors", e);
    }
  }
}
