package io.stele.hbase.region;

import io.stele.engine.Store;
import java.io.Closeable;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;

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

  /** Starts a host on a handle that outlasts it. */
  static CoprocessorHost start(Store store, Configuration conf) throws IOException {
    try {
      Class.forName(
          "org.apache.hadoop.hbase.coprocessor.RegionCoprocessor",
          false,
          CoprocessorHost.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new DoNotRetryIOException(
          "This call must run coprocessors, which need org.apache.hbase:hbase-server on the class"
              + " path. Add that, or connect to a 'stele serve' that has them.");
    }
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
