package io.stele.hbase.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.stele.engine.TableInfo;
import io.stele.engine.TableSchema;
import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.schema.DescriptorChecks;
import io.stele.hbase.internal.schema.HBaseErrors;
import io.stele.hbase.internal.schema.HBaseKeys;
import io.stele.hbase.internal.schema.Regions;
import io.stele.hbase.region.MasterHooks;
import io.stele.hbase.region.MasterHooks.TableChange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotDisabledException;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/** Creates, enables, disables and removes tables. */
final class TableOperations {
  private final TableLookup catalog;
  private final Namespaces namespaces;

  TableOperations(TableLookup catalog, Namespaces namespaces) {
    this.catalog = catalog;
    this.namespaces = namespaces;
  }

  List<RegionInfo> regions(TableName name) throws IOException {
    return catalog.find(name).map(Regions::infos).orElseGet(ArrayList::new);
  }

  /** Returns whether a table is enabled and, if split rows are given, has a region at each. */
  boolean isAvailable(TableName name, byte @Nullable [][] splitRows) throws IOException {
    Optional<TableInfo> table = catalog.find(name).filter(TableInfo::enabled);
    if (table.isEmpty() || splitRows == null) {
      return table.isPresent();
    }
    Set<byte[]> actual = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    actual.addAll(splitRows(table.get()));
    return Arrays.stream(splitRows).allMatch(actual::remove);
  }

  void create(TableDescriptor table, byte @Nullable [][] splitRows) throws IOException {
    create(table, TableSchema.of(table.getTableName().getNameAsString()), sorted(splitRows));
  }

  /** Creates a table whose inner regions divide the rows from first to last evenly. */
  void create(TableDescriptor table, byte[] first, byte[] last, int regions) throws IOException {
    if (regions < 3) {
      throw new IllegalArgumentException("A key range needs three regions or more, not " + regions);
    }
    if (Bytes.compareTo(first, last) >= 0) {
      throw new IllegalArgumentException("The start key must sort before the end key");
    }
    byte[][] rows =
        regions == 3 ? new byte[][] {first, last} : Bytes.split(first, last, regions - 3);
    if (rows == null || rows.length != regions - 1) {
      throw new IllegalArgumentException("The key range is too narrow for " + regions + " regions");
    }
    create(table, rows);
  }

  void cloneSchema(TableName source, TableName name, boolean keepSplits) throws IOException {
    TableInfo table = catalog.table(source);
    create(
        TableDescriptorBuilder.copy(name, TableLookup.descriptor(table)),
        table.schema().withName(name.getNameAsString()).withAccessOf(null),
        keepSplits ? splitRows(table) : List.of());
  }

  private void create(TableDescriptor asked, TableSchema base, List<byte[]> splitRows)
      throws IOException {
    MasterHooks master = catalog.master();
    TableDescriptor table = master.adjustNewTable(asked);
    TableName name = table.getTableName();
    namespaces.prepareFor(name);
    TableDescriptor tracked = StoreFileTrackerSetting.withDefault(catalog.configuration(), table);
    TableSchema schema =
        DescriptorChecks.checked(
            catalog.configuration(), tracked, base.withName(name.getNameAsString()));
    catalog.checkCoprocessors(null, table);
    master.createTable(
        table,
        splitRows,
        () -> {
          if (catalog.find(name).isPresent()) {
            throw new TableExistsException(name);
          }
        },
        () -> {
          if (HBaseKeys.areNeededBy(table)) {
            catalog.run(store -> HBaseKeys.encrypt(store, catalog.configuration()));
          }
          catalog.change(name, store -> store.schema().createTable(schema, splitRows));
        });
  }

  void enable(TableName name) throws IOException {
    change(
        TableChange.ENABLE,
        name,
        () -> catalog.disabledTable(name),
        store -> {
          if (!store.schema().setEnabled(name.getNameAsString(), true)) {
            throw new TableNotDisabledException(name);
          }
        });
  }

  void disable(TableName name) throws IOException {
    if (TableName.isMetaTableName(name)) {
      throw HBaseErrors.constraint(name + " cannot be disabled");
    }
    change(
        TableChange.DISABLE,
        name,
        () -> catalog.enabledTable(name),
        store -> {
          if (!store.schema().setEnabled(name.getNameAsString(), false)) {
            throw new TableNotEnabledException(name);
          }
        });
  }

  void truncate(TableName name, boolean keepSplits) throws IOException {
    change(
        TableChange.TRUNCATE,
        name,
        () -> catalog.disabledTable(name),
        store -> store.schema().truncateTable(name.getNameAsString(), keepSplits));
  }

  void delete(TableName name) throws IOException {
    change(
        TableChange.DELETE,
        name,
        () -> catalog.disabledTable(name),
        store -> store.schema().dropTable(name.getNameAsString()));
  }

  private void change(
      TableChange kind, TableName name, MasterHooks.Step check, TableLookup.Command command)
      throws IOException {
    catalog.master().changeTable(kind, name, check, () -> catalog.change(name, command));
  }

  private static List<byte[]> splitRows(TableInfo table) {
    return table.tablets().stream().skip(1).map(TabletInfo::from).toList();
  }

  private static List<byte[]> sorted(byte @Nullable [][] splitRows) {
    Set<byte[]> rows = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    for (byte[] row : requireNonNullElse(splitRows, new byte[0][])) {
      if (row.length == 0) {
        throw new IllegalArgumentException("A split key cannot be empty");
      }
      if (!rows.add(row.clone())) {
        throw new IllegalArgumentException(
            "The split key " + Bytes.toStringBinary(row) + " is given twice");
      }
    }
    return List.copyOf(rows);
  }
}
