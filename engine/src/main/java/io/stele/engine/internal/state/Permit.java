package io.stele.engine.internal.state;

import io.stele.engine.Hosting;
import io.stele.engine.SchemaException;
import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.catalog.StoredTable;

/** Which {@linkplain Hosting hosted} tables a handle may read and write. */
@FunctionalInterface
public interface Permit {
  /** For the engine's own reads. */
  Permit ALL = (catalog, table, write) -> {};

  Permit NONE =
      (catalog, table, write) -> {
        if (catalog.isHosted(table)) {
          throw catalog.coprocessorsOf(table).refusal(table.name());
        }
      };

  Permit READS = (catalog, table, write) -> (write ? NONE : ALL).check(catalog, table, write);

  /** A write is checked against the very catalog under which it commits. */
  void check(Catalog catalog, StoredTable table, boolean write) throws SchemaException;
}
