package io.stele.hbase.internal.admin;

import io.stele.hbase.internal.schema.HBaseErrors;
import io.stele.hbase.internal.schema.UnsupportedSettings;
import io.stele.hbase.region.UnsupportedFeature;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.NamespaceExistException;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Namespaces. HBase's own, {@code hbase}, always shows, but the engine gets it only when there is
 * something to keep in it.
 */
final class Namespaces {
  static final String SYSTEM = NamespaceDescriptor.SYSTEM_NAMESPACE_NAME_STR;

  /** Marks the attributes that are a namespace's configuration, and not another user's. */
  private static final String CONFIGURATION = "hbase.configuration.";

  private static final List<String> QUOTAS =
      List.of("hbase.namespace.quota.maxtables", "hbase.namespace.quota.maxregions");

  private final TableLookup catalog;

  Namespaces(TableLookup catalog) {
    this.catalog = catalog;
  }

  NamespaceDescriptor[] list() throws IOException {
    return catalog
        .master()
        .listNamespaceDescriptors(
            () ->
                all().entrySet().stream()
                    .map(entry -> describe(entry.getKey(), entry.getValue()))
                    .toList())
        .toArray(NamespaceDescriptor[]::new);
  }

  String[] names() throws IOException {
    return catalog
        .master()
        .listNamespaces(() -> List.copyOf(all().keySet()))
        .toArray(String[]::new);
  }

  NamespaceDescriptor get(String name) throws IOException {
    return catalog.master().getNamespace(name, () -> describe(name, attributes(name)));
  }

  void create(NamespaceDescriptor given) throws IOException {
    String name = given.getName();
    TableName.isLegalNamespaceName(Bytes.toBytes(name));
    NamespaceDescriptor namespace = copy(given);
    catalog
        .master()
        .createNamespace(
            namespace,
            () -> {
              Map<String, String> attributes = configured(namespace);
              materialize(name);
              catalog.run(store -> store.schema().createNamespace(name, attributes));
            });
  }

  void modify(NamespaceDescriptor given) throws IOException {
    String name = given.getName();
    NamespaceDescriptor namespace = copy(given);
    catalog
        .master()
        .modifyNamespace(describe(name, attributes(name)), namespace, () -> replace(namespace));
  }

  private void replace(NamespaceDescriptor namespace) throws IOException {
    Map<String, String> configuration = configured(namespace);
    changeAttributes(
        namespace.getName(),
        all -> {
          all.keySet().removeIf(key -> key.startsWith(CONFIGURATION));
          all.putAll(configuration);
        });
  }

  /** Observers may change the descriptor that they are given. */
  private static NamespaceDescriptor copy(NamespaceDescriptor namespace) {
    return NamespaceDescriptor.create(namespace).build();
  }

  void delete(String name) throws IOException {
    if (NamespaceDescriptor.RESERVED_NAMESPACES.contains(name)) {
      throw HBaseErrors.constraint("Namespace '" + name + "' is reserved and cannot be removed");
    }
    catalog
        .master()
        .deleteNamespace(name, () -> catalog.run(store -> store.schema().dropNamespace(name)));
  }

  /** Checks that a new table may have this name, and readies its namespace. */
  void prepareFor(TableName table) throws IOException {
    if (TableName.isMetaTableName(table)) {
      throw new TableExistsException(table);
    }
    attributes(table.getNamespaceAsString());
    materialize(table.getNamespaceAsString());
  }

  Map<String, String> attributes(String name) throws IOException {
    Map<String, String> attributes = all().get(name);
    if (attributes == null) {
      throw HBaseErrors.noSuchNamespace(name);
    }
    return attributes;
  }

  void changeAttributes(String name, Consumer<Map<String, String>> change) throws IOException {
    materialize(name);
    catalog.run(
        store ->
            store
                .schema()
                .alterNamespace(
                    name,
                    old -> {
                      Map<String, String> all = new HashMap<>(old);
                      change.accept(all);
                      return all;
                    }));
  }

  private SortedMap<String, Map<String, String>> all() throws IOException {
    SortedMap<String, Map<String, String>> all = new TreeMap<>();
    all.putAll(catalog.ask(store -> store.schema().namespaces()));
    all.putIfAbsent(SYSTEM, Map.of());
    return all;
  }

  private void materialize(String name) throws IOException {
    try {
      if (name.equals(SYSTEM)) {
        catalog.run(store -> store.schema().createNamespace(SYSTEM, Map.of()));
      }
    } catch (NamespaceExistException expected) {
      // It was needed before.
    }
  }

  private static NamespaceDescriptor describe(String name, Map<String, String> attributes) {
    NamespaceDescriptor namespace = NamespaceDescriptor.create(name).build();
    attributes.forEach(
        (key, value) -> {
          if (key.startsWith(CONFIGURATION)) {
            namespace.setConfiguration(key.substring(CONFIGURATION.length()), value);
          }
        });
    return namespace;
  }

  private Map<String, String> configured(NamespaceDescriptor namespace) throws IOException {
    for (String key : QUOTAS) {
      String quota = namespace.getConfigurationValue(key);
      if (quota != null && !quota.matches("0*[1-9]\\d*")) {
        throw HBaseErrors.constraint(key + " is '" + quota + "', but must be a positive number");
      }
      // HBase, too, only records a quota unless this is set.
      if (quota != null && catalog.configuration().getBoolean("hbase.quota.enabled", false)) {
        throw UnsupportedFeature.QUOTAS.exception();
      }
    }
    Map<String, String> attributes = new HashMap<>();
    for (Map.Entry<String, String> setting : namespace.getConfiguration().entrySet()) {
      UnsupportedSettings.check(setting);
      attributes.put(CONFIGURATION + setting.getKey(), setting.getValue());
    }
    return attributes;
  }
}
