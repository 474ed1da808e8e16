package io.stele.hbase.internal.admin;

import io.stele.engine.TableInfo;
import io.stele.engine.support.CallMemory.Work;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * Lists tables, as the master's observers show them.
 *
 * @param forNames whether the caller gets only their names, for which there are other hooks
 */
record TableListing(TableLookup catalog, Namespaces namespaces, boolean forNames) {
  List<TableDescriptor> matching(@Nullable Pattern pattern, boolean system) throws IOException {
    return observed(
        pattern == null ? null : pattern.pattern(),
        () ->
            all(
                name ->
                    (system || !name.isSystemTable())
                        && (pattern == null || matches(pattern, name))));
  }

  /** Returns those of the named tables that exist. No names stand for all user tables. */
  List<TableDescriptor> named(@Nullable List<TableName> names) throws IOException {
    if (names == null || names.isEmpty()) {
      return matching(null, false);
    }
    return catalog.master().listTableDescriptors(names, null, () -> find(names));
  }

  private List<TableDescriptor> find(List<TableName> names) throws IOException {
    List<TableDescriptor> found = new ArrayList<>();
    for (TableName name : names) {
      catalog.find(name).map(TableLookup::descriptor).ifPresent(found::add);
    }
    return found;
  }

  List<TableDescriptor> inState(boolean enabled) throws IOException {
    List<TableDescriptor> found = new ArrayList<>();
    for (TableDescriptor table : matching(null, true)) {
      if (catalog.find(table.getTableName()).map(TableInfo::enabled).equals(Optional.of(enabled))) {
        found.add(table);
      }
    }
    return found;
  }

  List<TableDescriptor> inNamespace(String namespace) throws IOException {
    return observed(
        null,
        () -> {
          namespaces.attributes(namespace);
          return all(name -> name.getNamespaceAsString().equals(namespace));
        });
  }

  private List<TableDescriptor> observed(@Nullable String regex, Work<List<TableDescriptor>> find)
      throws IOException {
    return forNames
        ? catalog.master().listTableNames(regex, find)
        : catalog.master().listTableDescriptors(null, regex, find);
  }

  private List<TableDescriptor> all(Predicate<TableName> filter) throws IOException {
    return TableLookup.list(
        catalog.tables().stream()
            .map(TableLookup::descriptor)
            .filter(table -> filter.test(table.getTableName())));
  }

  /** A table of the default namespace answers to its name with that prefix, too. */
  private static boolean matches(Pattern pattern, TableName name) {
    return pattern.matcher(name.getNameAsString()).matches()
        || pattern.matcher(TableLookup.qualified(name)).matches();
  }
}
