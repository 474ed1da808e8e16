package io.stele.engine.internal.store;

import static java.util.Objects.requireNonNull;

import io.stele.engine.Hosting;
import io.stele.engine.Schema;
import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.catalog.StoredTable;
import io.stele.engine.internal.state.LiveState;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** The site's lists are attributes of the default namespace, which always exists. */
record StoreHosting(OpenFlag open, LiveState liveState, StoreSchema schema) implements Hosting {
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
