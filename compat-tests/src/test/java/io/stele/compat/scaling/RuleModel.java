package io.stele.compat.scaling;

import static io.stele.compat.scaling.Tables.DAY;
import static io.stele.compat.scaling.Tables.F;
import static io.stele.compat.scaling.Tables.table;
import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import io.stele.coprocessors.GcRules;
import io.stele.engine.GcRule;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;

/**
 * Random writes to a table, and what its rule then shows. It leaves out what HBase answers by
 * chance: a put under a marker, and the deletion of a version above garbage.
 */
final class RuleModel {
  private static final long HALF_DAY = DAY / 2;
  private static final int SLOTS = 16;

  /** A file with so large a value is left out of minor compactions. */
  static final int BALLAST = 100_000;

  private final class Column {
    final byte[] row;
    final byte[] qualifier;
    final NavigableMap<Long, Cell> versions = new TreeMap<>(Comparator.reverseOrder());
    final Set<Long> deleted = new HashSet<>();
    long deletedUpTo;

    Column(String row, String qualifier) {
      this.row = toBytes(row);
      this.qualifier = toBytes(qualifier);
    }

    List<Cell> shown() {
      List<Cell> shown = new ArrayList<>();
      int newer = 0;
      for (Cell cell : versions.values()) {
        if (!rule.isGarbage(newer++, start - cell.getTimestamp())) {
          shown.add(cell);
        }
      }
      return shown;
    }
  }

  private final long start = System.currentTimeMillis();
  private final Random random;
  private final GcRule rule;
  private final List<Column> columns = new ArrayList<>();

  RuleModel(Random random, String rule) {
    this.random = random;
    this.rule = GcRules.parse(rule);
    for (char row = 'a'; row <= 'l'; row++) {
      columns.add(new Column("" + row, "p"));
      columns.add(new Column("" + row, "q"));
    }
  }

  void write(Table table) throws IOException {
    Column column = columns.get(random.nextInt(columns.size()));
    // Each age is hours from a whole number of days, so no verdict changes during a test.
    long time = start - HALF_DAY / 2 - HALF_DAY * random.nextInt(SLOTS);
    int kind = random.nextInt(10);
    if (kind == 0) {
      long old = Math.min(time, start - 2 * DAY);
      table.delete(new Delete(column.row).addColumns(F, column.qualifier, old));
      column.deletedUpTo = Math.max(column.deletedUpTo, old);
      column.versions.tailMap(old, true).clear();
    } else if (kind < 3
        && !column.versions.isEmpty()
        && column.shown().size() == column.versions.size()) {
      long version = column.shown().get(random.nextInt(column.versions.size())).getTimestamp();
      table.delete(new Delete(column.row).addColumn(F, column.qualifier, version));
      column.versions.remove(version);
      column.deleted.add(version);
    } else if (time > column.deletedUpTo && !column.deleted.contains(time)) {
      byte[] value = new byte[random.nextInt(60) == 0 ? BALLAST : 2];
      random.nextBytes(value);
      Cell cell = new KeyValue(column.row, F, column.qualifier, time, value);
      table.put(new Put(column.row).add(cell));
      column.versions.put(time, cell);
    }
  }

  List<String> shown(int versions) {
    return columns.stream()
        .flatMap(column -> column.shown().stream().limit(versions))
        .map(Tables::describe)
        .toList();
  }
}
