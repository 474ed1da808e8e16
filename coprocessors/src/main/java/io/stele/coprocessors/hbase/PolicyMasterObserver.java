package io.stele.coprocessors.hbase;

import io.stele.coprocessors.RowDeletionPolicy;
import io.stele.coprocessors.internal.FamilyRule;
import io.stele.coprocessors.internal.TableValues;
import io.stele.engine.Parent;
import io.stele.engine.TableSchema;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.coprocessor.MasterCoprocessor;
import org.apache.hadoop.hbase.coprocessor.MasterCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.MasterObserver;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Refuses bad policies when a table is created or altered. It sets {@code VERSIONS}, {@code TTL}
 * and {@code MIN_VERSIONS} to the closest values that keep all that {@code stele.gc.rule} keeps.
 */
public final class PolicyMasterObserver implements MasterCoprocessor, MasterObserver {
  /** Called by HBase. */
  public PolicyMasterObserver() {}

  @Override
  public Optional<MasterObserver> getMasterObserver() {
    return Optional.of(this);
  }

  @Override
  public TableDescriptor preCreateTableRegionsInfos(
      ObserverContext<MasterCoprocessorEnvironment> context, TableDescriptor table)
      throws IOException {
    return settle(
        context.getEnvironment(),
        table,
        TableDescriptorBuilder.newBuilder(table.getTableName()).build());
  }

  /** Adding, changing and deleting a family come here too. */
  @Override
  public TableDescriptor preModifyTable(
      ObserverContext<MasterCoprocessorEnvironment> context,
      TableName name,
      TableDescriptor before,
      TableDescriptor table)
      throws IOException {
    return settle(context.getEnvironment(), table, before);
  }

  private static TableDescriptor settle(
      MasterCoprocessorEnvironment master, TableDescriptor table, TableDescriptor before)
      throws IOException {
    try {
      Map<String, String> current = TableValues.of(before, Map.of());
      Map<String, String> values = TableValues.of(table, current);
      TableValues.dropNever(values);
      TableDescriptorBuilder builder = TableValues.replace(table, values);
      for (ColumnFamilyDescriptor family : table.getColumnFamilies()) {
        builder.modifyColumnFamily(
            FamilyRule.forCluster(family, before.getColumnFamily(family.getName())));
      }
      TableDescriptor settled = builder.build();
      TableSchema schema = TableValues.schema(settled);
      checkRowPolicy(schema, settled);
      if (schema.parent().isPresent()
          && !Objects.equals(values.get(TableSchema.PARENT), current.get(TableSchema.PARENT))) {
        checkAncestors(master, schema);
      }
      return Origin.mark(settled, before);
    } catch (IllegalArgumentException e) {
      // Any other kind of exception would stop the master.
      throw new DoNotRetryIOException(e.getMessage(), e);
    }
  }

  private static void checkRowPolicy(TableSchema schema, TableDescriptor table) {
    Optional<String> family =
        schema.rowPolicy().flatMap(RowDeletionPolicy::parse).map(RowDeletionPolicy::family);
    if (family.isPresent() && !table.hasColumnFamily(Bytes.toBytes(family.get()))) {
      throw new IllegalArgumentException(
          "The row deletion policy of table '%s' reads family '%s', which the table would not have"
              .formatted(schema.name(), family.get()));
    }
  }

  private static void checkAncestors(MasterCoprocessorEnvironment master, TableSchema table)
      throws IOException {
    Set<String> seen = new HashSet<>(Set.of(table.name()));
    try (Admin admin = master.getConnection().getAdmin()) {
      Optional<Parent> link = table.parent();
      while (link.isPresent()) {
        TableName parent = TableName.valueOf(link.get().table());
        if (!seen.add(link.get().table())) {
          throw new IllegalArgumentException(
              "Table '" + parent + "' would be interleaved in itself");
        }
        if (!admin.tableExists(parent)) {
          throw new IllegalArgumentException(
              "Table '%s' cannot be interleaved in '%s': there is no such table"
                  .formatted(table.name(), parent));
        }
        link = TableValues.schema(admin.getDescriptor(parent)).parent();
      }
    }
  }
}
