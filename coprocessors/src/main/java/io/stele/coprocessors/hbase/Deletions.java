package io.stele.coprocessors.hbase;

import static java.util.Objects.requireNonNull;

import io.stele.coprocessors.RowDeletionPolicy;
import io.stele.coprocessors.hbase.RowDeletionJob.Rows;
import io.stele.coprocessors.internal.TableValues;
import io.stele.engine.TableSchema;
import io.stele.engine.internal.sweep.Descendant;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjIntConsumer;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.FamilyFilter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.apache.hadoop.hbase.filter.QualifierFilter;
import org.apache.hadoop.hbase.filter.TimestampsFilter;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;

/**
 * Deletes rows that were found due, unless they have been refreshed since, and then their children.
 */
final class Deletions {
  /** What the cluster's descriptors say of a table now. */
  record Plan(RowDeletionPolicy policy, List<Descendant> descendants, long mobThreshold) {
    static Plan read(Connection connection, TableName name) throws IOException {
      try (Admin admin = connection.getAdmin()) {
        TableDescriptor descriptor = admin.getDescriptor(name);
        Origin.requireOwn(descriptor);
        TableSchema table = TableValues.schema(descriptor);
        RowDeletionPolicy policy =
            table
                .rowPolicy()
                .flatMap(RowDeletionPolicy::parse)
                .orElseThrow(
                    () ->
                        new DoNotRetryIOException(
                            "Table '" + name + "' has no " + TableSchema.ROW_POLICY));
        if (table.mirrorSource().isPresent()) {
          throw new DoNotRetryIOException(
              "Table '"
                  + name
                  + "' is filled by a mirror, which brings its deletions. Finish the mirror first.");
        }
        Map<String, TableDescriptor> all = new LinkedHashMap<>();
        admin
            .listTableDescriptors()
            .forEach(other -> all.put(other.getTableName().getNameAsString(), other));
        List<Descendant> descendants =
            Descendant.of(table.name(), all.values().stream().map(TableValues::schema).toList());
        for (Descendant child : descendants) {
          Origin.requireOwn(requireNonNull(all.get(child.table().name())));
          if (admin.isTableDisabled(TableName.valueOf(child.table().name()))) {
            throw new DoNotRetryIOException(
                "Table '%s' is interleaved in '%s', and is disabled. Enable it first."
                    .formatted(child.table().name(), name));
          }
        }
        ColumnFamilyDescriptor family = descriptor.getColumnFamily(Bytes.toBytes(policy.family()));
        return new Plan(
            policy,
            descendants,
            family != null && family.isMobEnabled() ? family.getMobThreshold() : Long.MAX_VALUE);
      }
    }
  }

  private final Connection connection;
  private final TableName name;
  private final RowDeletionPolicy policy;
  private final ObjIntConsumer<Rows> counters;

  Deletions(
      Connection connection,
      TableName name,
      RowDeletionPolicy policy,
      ObjIntConsumer<Rows> counters) {
    this.connection = connection;
    this.name = name;
    this.policy = policy;
    this.counters = counters;
  }

  /** Takes the cell that made each row due. */
  void delete(List<Cell> due) throws IOException {
    if (due.isEmpty()) {
      return;
    }
    Plan plan = Plan.read(connection, name);
    if (!plan.policy.equals(policy)) {
      throw new DoNotRetryIOException(
          "The policy of table '" + name + "' has changed. Run the job again.");
    }
    // A row goes first, since it may yet be refreshed. A failure then strands one row's children.
    int step = plan.descendants.isEmpty() ? due.size() : 1;
    try (Table table = connection.getTable(name)) {
      for (int from = 0; from < due.size(); from += step) {

        List<CheckAndMutate> deletes =
            due.subList(from, from + step).stream().map(cell -> unlessChanged(cell, plan)).toList();
        List<CheckAndMutateResult> results = table.checkAndMutate(deletes);
        for (int i = 0; i < step; i++) {
          boolean deleted = results.get(i).isSuccess();
          counters.accept(deleted ? Rows.DELETED : Rows.CHANGED_MEANWHILE, 1);
          for (Descendant child : deleted ? plan.descendants : List.<Descendant>of()) {
            deleteChildren(table, deletes.get(i).getRow(), child);
          }
        }
      }
    }
  }

  /** A condition on the value alone would miss a new timestamp, which {@code WRITE_TIME} reads. */
  private static CheckAndMutate unlessChanged(Cell cell, Plan plan) {
    byte[] row = CellUtil.cloneRow(cell);
    FilterList same =
        new FilterList(
            new FamilyFilter(
                CompareOperator.EQUAL, new BinaryComparator(CellUtil.cloneFamily(cell))),
            new QualifierFilter(
                CompareOperator.EQUAL, new BinaryComparator(CellUtil.cloneQualifier(cell))),
            new FirstKeyOnlyFilter(),
            new TimestampsFilter(List.of(cell.getTimestamp())));
    // Of a MOB's value, a filter sees only the reference.
    if (cell.getValueLength() <= plan.mobThreshold) {
      same.addFilter(
          new ValueFilter(CompareOperator.EQUAL, new BinaryComparator(CellUtil.cloneValue(cell))));
    }
    // The server's clock dates the marker, as it does the puts that may follow.
    boolean ahead = cell.getTimestamp() > EnvironmentEdgeManager.currentTime();
    return CheckAndMutate.newBuilder(row)
        .ifMatches(same)
        .build(ahead ? new Delete(row, cell.getTimestamp()) : new Delete(row));
  }

  private void deleteChildren(Table root, byte[] row, Descendant child) throws IOException {
    Scan keys =
        new Scan().setStartStopRowForPrefixScan(child.prefix(row)).setFilter(new KeyOnlyFilter());
    try (Table table = connection.getTable(TableName.valueOf(child.table().name()));
        ResultScanner scanner = table.getScanner(keys)) {
      for (Result[] found = scanner.next(RowDeletionMapper.BATCH);
          found.length > 0;
          found = scanner.next(RowDeletionMapper.BATCH)) {
        List<Delete> deletes = new ArrayList<>();
        for (Result result : found) {
          if (child.belongs(result.getRow(), row, other -> root.exists(new Get(other)))) {
            deletes.add(
                new Delete(
                    result.getRow(),
                    result.listCells().stream().mapToLong(Cell::getTimestamp).max().orElseThrow()));
          }
        }
        int count = deletes.size();
        table.delete(deletes);
        counters.accept(Rows.CHILDREN_DELETED, count);
      }
    }
  }
}
