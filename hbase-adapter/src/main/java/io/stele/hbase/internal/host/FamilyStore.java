package io.stele.hbase.internal.host;

import java.lang.reflect.Proxy;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.regionserver.Store;

/** One family of a region, as HBase's {@link Store}. It has no HFiles to tell of. */
final class FamilyStore {
  private FamilyStore() {}

  static Store of(HostedRegion region, ColumnFamilyDescriptor family) {
    return (Store)
        Proxy.newProxyInstance(
            Store.class.getClassLoader(),
            new Class<?>[] {Store.class},
            (store, method, arguments) ->
                switch (method.getName()) {
                  case "getColumnFamilyDescriptor" -> family;
                  case "getColumnFamilyName", "toString" -> family.getNameAsString();
                  case "getRegionInfo" -> region.getRegionInfo();
                  case "getTableName" -> region.getRegionInfo().getTable();
                  case "getComparator" -> region.getCellComparator();
                  case "getReadOnlyConfiguration" -> region.getReadOnlyConfiguration();
                  case "areWritesEnabled" -> !region.isReadOnly();
                  case "isPrimaryReplicaStore" -> true;
                  case "hasReferences", "isSloppyMemStore" -> false;
                  case "equals" -> store == arguments[0];
                  case "hashCode" -> System.identityHashCode(store);
                  default -> throw RegionFigures.absent("Store." + method.getName());
                });
  }
}
