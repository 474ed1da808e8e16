package io.stele.engine.internal.store;

import io.stele.engine.Cell;
import io.stele.engine.Store;
import io.stele.engine.TableClaim;
import io.stele.engine.TableHost;
import io.stele.engine.TableSchema;
import io.stele.engine.TabletInfo;
import io.stele.engine.internal.catalog.Coprocessors;
import io.stele.engine.internal.maintenance.Claim;
import io.stele.engine.internal.maintenance.HostedCompactor;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Passes each call of {@link TableClaim} to the class that does the work. */
record ClaimHandle(Claim claim, Store store, OpenFlag open, HostedCompactor compactor)
    implements TableClaim {
  @Override
  public long tableId() {
    return claim.tableId();
  }

  @Override
  public void runs(TableSchema schema, Map<String, String> siteLists) {
    claim.runs(Coprocessors.of(schema, siteLists));
  }

  @Override
  public void flush(Predicate<TabletInfo> tablets, TableHost host) throws IOException {
    open.use(compactor).flush(claim, tablets, host);
  }

  @Override
  public void compact(
      Predicate<TabletInfo> tablets, Predicate<String> families, boolean major, TableHost host)
      throws IOException {
    open.use(compactor).compact(claim, tablets, families, major, host);
  }

  @Override
  public List<TableHost.Run> runsOf(long tabletId, String family) throws IOException {
    return open.use(compactor).runsOf(claim, tabletId, family);
  }

  @Override
  public Optional<Cell> firstCell(long tabletId, String family, TableHost.Run run)
      throws IOException {
    return open.use(compactor).firstCell(claim, tabletId, family, run);
  }

  @Override
  public void drain() throws IOException {
    open.use(compactor).drain(claim);
  }

  @Override
  public void close() throws IOException {
    compactor.claims().release(claim);
  }
}
