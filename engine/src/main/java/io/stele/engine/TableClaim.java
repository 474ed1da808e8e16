package io.stele.engine;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The right to host one table, which one process has at a time. See {@link Hosting#claim}. */
public interface TableClaim extends Closeable {
  /** Returns the {@link TableInfo#id} of the table. */
  long tableId();

  /** Returns a handle that may read, write and load the table. It need not be closed. */
  Store store();

  /**
   * Says that the coprocessors of this schema and these {@linkplain Hosting#siteLists lists} now
   * see all writes. Writes are refused while the table has any others.
   */
  void runs(TableSchema schema, Map<String, String> siteLists);

  /** Like {@link Maintenance#flush(String)}, but for some tablets and through another host. */
  void flush(Predicate<TabletInfo> tablets, TableHost host) throws IOException;

  /** Like {@link Maintenance#compact}, but through another host. */
  void compact(
      Predicate<TabletInfo> tablets, Predicate<String> families, boolean major, TableHost host)
      throws IOException;

  /**
   * Ends the table's compactions, and lets the host see the writes that it has not seen flushed.
   */
  void drain() throws IOException;

  /** Returns the runs of a tablet's family, newest first. */
  List<TableHost.Run> runsOf(long tabletId, String family) throws IOException;

  /** Returns the first put or marker of such a run, unless it has none or has been replaced. */
  Optional<Cell> firstCell(long tabletId, String family, TableHost.Run run) throws IOException;

  /** Lets another process have the table. No write or compaction of this claim begins to commit. */
  @Override
  void close() throws IOException;
}
