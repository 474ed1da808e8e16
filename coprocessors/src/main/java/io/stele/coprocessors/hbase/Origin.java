package io.stele.coprocessors.hbase;

import io.stele.coprocessors.internal.TableValues;
import io.stele.engine.TableSchema;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/**
 * The name of the table on which a row deletion policy or a parent was set. HBase gives a
 * snapshot's clone all of a table's values, and passes no hook that could take them off.
 */
final class Origin {
  private static final String KEY = "io.stele.policies.of";

  private Origin() {}

  /** Returns the descriptor with its own name as the origin, unless it is an altered clone. */
  static TableDescriptor mark(TableDescriptor table, TableDescriptor before) {
    TableSchema schema = TableValues.schema(table);
    TableDescriptorBuilder marked = TableDescriptorBuilder.newBuilder(table);
    if (schema.rowPolicy().isEmpty() && schema.parent().isEmpty()) {
      marked.removeValue(KEY);
    } else if (table.getValue(KEY) == null || before.getValue(KEY) == null) {
      marked.setValue(KEY, schema.name());
    }
    return marked.build();
  }

  static void requireOwn(TableDescriptor table) throws DoNotRetryIOException {
    String origin = table.getValue(KEY);
    if (origin != null && !origin.equals(table.getTableName().getNameAsString())) {
      throw new DoNotRetryIOException(
          "Table '%s' is a clone of '%s', and has its row deletion policy or its parent. Unset those values, or unset %s to have them hold here too."
              .formatted(table.getTableName(), origin, KEY));
    }
  }
}
