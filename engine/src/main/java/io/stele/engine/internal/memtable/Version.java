package io.stele.engine.internal.memtable;

import io.stele.engine.internal.cell.Entry;
import org.jspecify.annotations.Nullable;

/** A link in the chain of one column's cells, which are in {@link Entry#ORDER}. */
final class Version {
  final Entry cell;
  volatile @Nullable Version older;

  Version(Entry cell, @Nullable Version older) {
    this.cell = cell;
    // A volatile store is dear, and most cells are the only ones of their columns.
    if (older != null) {
      this.older = older;
    }
  }
}
