package io.stele.engine.internal.catalog;

import io.stele.engine.Hosting;
import io.stele.engine.SchemaException;
import io.stele.engine.TableRules;
import io.stele.engine.TableSchema;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * All that a {@linkplain Hosting host} must run for a table: its own, and two lists of the site.
 */
public record Coprocessors(Set<String> own, String ofAllTables, String ofUserTables) {
  public static final Coprocessors NONE = new Coprocessors(Set.of(), "", "");

  /** Returns those of a table under some {@linkplain Hosting#siteLists lists}. */
  public static Coprocessors of(TableSchema table, Map<String, String> siteLists) {
    return of(
        table.name(),
        new TableRules(table),
        siteLists.getOrDefault(Hosting.REGION_CLASSES, ""),
        siteLists.getOrDefault(Hosting.USER_REGION_CLASSES, ""));
  }

  static Coprocessors of(String table, TableRules rules, String ofAllTables, String ofUserTables) {
    return new Coprocessors(
        rules.coprocessors(), ofAllTables, table.startsWith("hbase:") ? "" : ofUserTables);
  }

  /** Returns the refusal of a call that they would not see. */
  public SchemaException refusal(String table) {
    return new SchemaException(
        SchemaException.Reason.HOSTED,
        ("Table '%s' has coprocessors that this call would not run: %s. Use HBase's API with their"
                + " classes on the class path, or a server that has them.")
            .formatted(table, this));
  }

  @Override
  public String toString() {
    return Stream.concat(
            Stream.of(ofAllTables, ofUserTables).filter(list -> !list.isEmpty()),
            own.stream().map(TableRules::classOf).sorted())
        .collect(Collectors.joining(", "));
  }
}
