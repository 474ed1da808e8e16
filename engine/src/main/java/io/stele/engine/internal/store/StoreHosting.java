package io.stele.engine.internal.store;

import static java.util.Objects.requireNonNull;

import io.stele.engine.Hosting;
import io.stele.engine.Schema;
import io.stele.engine.Store;
import io.stele.engine.TableClaim;
import io.stele.engine.TableHost;
import io.stele.engine.TableInfo;
import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.catalog.StoredTable;
import io.stele.engine.internal.maintenance.Claim;
import io.stele.engine.internal.maintenance.HostedCompactor;
import io.stele.engine.internal.state.LiveState;
import io.stele.engine.internal.state.Permit;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** The site's lists are attributes of the default namespace, which always exists. */
record StoreHosting(
    OpenFlag open,
    LiveState liveState,
    StoreSchema schema,
    HostedCompactor compactor,
    Handles handles)
    implements Hosting {
  /** Makes a handle on the same store with other rights. */
  @FunctionalInterface
  interface Handles {
    Store with(Permit permit, boolean admin);
  }

  @Override
  public TableClaim claim(TableInfo table, TableHost host) throws IOException {
    Claim claim = open.use(compactor).claim(table, host);
    return new ClaimHandle(claim, handles.with(claim, false), open, compactor);
  }

  @Override
  public Store forAdmin() {
    return handles.with(Permit.READS, true);
  }

  @Override
  public boolean isHosted(String table) throws IOException {
    Catalog catalog = open.use(liveState).catalog();
    StoredTable stored = catalog.tables().get(table);
    return stored != null && catalog.isHosted(stored);
  }

  @Override
  public SortedMap<String, String> siteLists() throws IOException {
    SortedMap<String, String> lists = new TreeMap<>();
    requireNonNull(open.use(liveState).catalog().namespaces().get(Schema.DEFAULT_NAMESPACE))
        .forEach(
            (key, value) -> {
              if (key.startsWith(Catalog.SITE_LIST)) {
                lists.put(key.substring(Catalog.SITE_LIST.length()), value);
              }
            });
    return lists;
  }

  @Override
  public void setSiteList(String key, String classes) throws IOException {
    schema.alterNamespace(
        Schema.DEFAULT_NAMESPACE,
        old -> {
          Map<String, String> all = new HashMap<>(old);
          all.compute(Catalog.SITE_LIST + key, (unused, was) -> classes.isEmpty() ? null : classes);
          return all;
        });
  }
}
