package io.stele.hbase.region;

import io.stele.engine.Hosting;
import io.stele.hbase.internal.loading.CoprocessorClass;
import io.stele.hbase.internal.loading.CoprocessorKind;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.CoprocessorDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/** Keeps a descriptor from being stored if this process could not open its table. */
public final class NamedCoprocessors {
  private NamedCoprocessors() {}

  /**
   * Checks the coprocessors that a table did not have before, so that one can be removed, and the
   * table altered, without its class.
   */
  public static void check(Session session, @Nullable TableDescriptor before, TableDescriptor table)
      throws IOException {
    List<CoprocessorClass> known =
        before == null
            ? List.of()
            : CoprocessorClass.hostedOf(before).stream().map(CoprocessorClass::of).toList();
    for (Map.Entry<Bytes, Bytes> value : table.getValues().entrySet()) {
      if (before == null || !value.getValue().equals(before.getValue(value.getKey()))) {
        checkForm(table, value.getKey().toString(), value.getValue().toString());
      }
    }
    for (CoprocessorDescriptor named : CoprocessorClass.hostedOf(table)) {
      CoprocessorClass code = CoprocessorClass.of(named);
      if (!known.contains(code)) {
        HostShare.of(session.store().directory()).checkConsent(code, true);
        code.load(CoprocessorKind.REGION, session.configuration(), named.getProperties());
      }
    }
  }

  /** HBase passes over a value that it cannot read, and the table would lack its coprocessor. */
  private static void checkForm(TableDescriptor table, String key, String value)
      throws IOException {
    if (key.matches("(?i)\\s*coprocessor\\$\\d+\\s*")
        && !value.isBlank()
        && !Hosting.isBuiltIn(value.strip())
        && !isReadable(table, key, value)) {
      throw new DoNotRetryIOException(
          "%s of table %s is '%s', but must be JAR|CLASS|PRIORITY|KEY=VALUE, or |CLASS|| at least."
              .formatted(key, table.getTableName(), value));
    }
  }

  private static boolean isReadable(TableDescriptor table, String key, String value) {
    try {
      return !TableDescriptorBuilder.newBuilder(table.getTableName())
          .setValue(key, value)
          .build()
          .getCoprocessorDescriptors()
          .isEmpty();
    } catch (NumberFormatException hugePriority) {
      return false;
    }
  }
}
