package io.stele.server.internal.access;

import org.apache.hadoop.hbase.TableName;
import org.jspecify.annotations.Nullable;

/**
 * What a role is on: the store, a namespace or a table.
 *
 * @param namespace null for the store
 * @param table null unless it is a table
 */
public record Scope(@Nullable String namespace, @Nullable String table) {
  public static final Scope STORE = new Scope(null, null);

  public static Scope namespace(String name) {
    return new Scope(name, null);
  }

  public static Scope table(TableName name) {
    return new Scope(name.getNamespaceAsString(), name.getNameAsString());
  }

  @Override
  public String toString() {
    return table != null
        ? "table " + table
        : namespace != null ? "namespace " + namespace : "the store";
  }
}
