package io.stele.hbase.region;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.util.Pair;

/**
 * Tells a table's observers of the steps of a bulk load, in the region of a row. Files are pairs of
 * a family and a path. The defaults are those of a table without observers.
 */
public interface LoadHooks {
  LoadHooks NONE = new LoadHooks() {};

  default void prepare(byte[] row) throws IOException {}

  /** Observers may change the list. */
  default void beforeFiles(byte[] row, List<Pair<byte[], String>> files) throws IOException {}

  default void afterFiles(byte[] row, List<Pair<byte[], String>> files, boolean loaded)
      throws IOException {}

  default void cleanUp(byte[] row) throws IOException {}
}
