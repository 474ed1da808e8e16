package io.stele.benchmarks;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.jspecify.annotations.Nullable;

/**
 * About the least that any store behind HBase's API must do, which shows how much faster Stele
 * could be. It builds the same {@code Get}s and {@code Put}s, returns a checksummed copy of each
 * row as {@code KeyValue}s, and brings each write to the disk once.
 *
 * <p>It is no store: it finds a row by its number, has no versions or deletes, never sorts, and
 * keeps the rows of only the table that is read.
 */
final class Floor implements Contender {
  private final Path directory;
  private final RowFormat format;
  private final Map<String, Table> tables = new HashMap<>();

  private record Table(FloorLog log, @Nullable FloorRows rows, Map<Long, AtomicLong> counters) {}

  Floor(Path directory, RowFormat format) throws IOException {
    this.directory = Files.createDirectories(directory);
    this.format = format;
  }

  @Override
  public String name() {
    return "floor";
  }

  @Override
  public boolean readsBack(Workload workload) {
    return !workload.grows();
  }

  @Override
  public void create(String table) throws IOException {
    create(table, null);
  }

  private void create(String table, @Nullable FloorRows rows) throws IOException {
    FloorLog log = new FloorLog(directory.resolve(table + ".log"));
    tables.put(table, new Table(log, rows, new ConcurrentHashMap<>()));
  }

  @Override
  public void fillForReads(String table, long count) throws IOException {
    FloorRows rows = new FloorRows(directory.resolve(table), count, cells(format.put(0)));
    create(table, rows);
    for (long id = 0; id < count; id++) {
      rows.insert(id, cells(format.put(id)));
    }
  }

  @Override
  public void flush(String table) throws IOException {
    requireNonNull(tables.get(table)).log.sync();
  }

  @Override
  public void drop(String table) throws IOException {
    Table dropped = requireNonNull(tables.remove(table));
    FloorRows rows = dropped.rows;
    try (rows) {
      dropped.log.close();
    }
  }

  @Override
  public Client client(String table) {
    return new Calls(requireNonNull(tables.get(table)));
  }

  @Override
  public void close() throws IOException {
    for (String table : List.copyOf(tables.keySet())) {
      drop(table);
    }
  }

  private static List<Cell> cells(Mutation mutation) {
    return requireNonNull(mutation.getFamilyCellMap().get(SampleRows.FAMILY));
  }

  private final class Calls implements Client {
    private final Table table;
    private final ByteBuffer record = ByteBuffer.allocate(FloorLog.RECORD_BYTES);

    /** Kept, so that the compiler cannot do without it. */
    @SuppressWarnings("UnusedVariable")
    private @Nullable Get request;

    Calls(Table table) {
      this.table = table;
    }

    private FloorRows rows() {
      return requireNonNull(table.rows);
    }

    @Override
    public void get(long id) throws IOException {
      request = new Get(SampleRows.key(id)).readVersions(format.versions());
      format.check(id, rows().get(id));
    }

    @Override
    public void scan(long first, int count, long dense) throws IOException {
      for (long id = first; id < first + count; id++) {
        Result row = rows().get(id);
        if (row != null || id < dense) {
          format.check(id, row);
        }
      }
    }

    @Override
    public void put(long id) throws IOException {
      List<Cell> cells = log(format.put(id));
      if (table.rows != null) {
        table.rows.insert(id, cells);
      }
    }

    @Override
    public void load(long id) throws IOException {
      put(id);
    }

    @Override
    public void update(long id, int column) throws IOException {
      rows().update(id, column, log(SampleRows.update(id, column)).get(0));
    }

    @Override
    public long increment(long id, long amount) throws IOException {
      log(new Increment(SampleRows.key(id)).addColumn(SampleRows.FAMILY, SampleRows.COUNT, amount));
      return table.counters.computeIfAbsent(id, absent -> new AtomicLong()).addAndGet(amount);
    }

    private List<Cell> log(Mutation mutation) throws IOException {
      List<Cell> cells = cells(mutation);
      table.log.append(mutation.getRow(), cells, record);
      return cells;
    }

    /** Nothing slows a writer that outruns the disk, so a round of puts waits here. */
    @Override
    public void close() throws IOException {
      if (table.rows == null && table.counters.isEmpty()) {
        table.log.sync();
      }
    }
  }
}
