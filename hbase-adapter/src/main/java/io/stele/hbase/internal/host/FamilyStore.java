package io.stele.hbase.internal.host;

import static java.util.Objects.requireNonNull;

import io.stele.engine.TabletUsage;
import java.lang.reflect.Proxy;
import java.util.List;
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
                  case "getStorefilesCount" -> usage(region, family).files();
                  case "getNumHFiles" -> (long) usage(region, family).files();
                  case "getSize", "getStorefilesSize", "getHFilesSize" ->
                      usage(region, family).storedBytes();
                  case "getStoreSizeUncompressed" -> usage(region, family).rawBytes();
                  case "getStorefiles" -> RunFile.allOf(region, family.getNameAsString());
                  case "getCompactedFiles" -> List.of();
                  case "getCompactedFilesCount" -> 0;
                  case "getNumReferenceFiles" -> 0L;
                  case "canSplit" -> region.isSplittable();
                  case "equals" -> store == arguments[0];
                  case "hashCode" -> System.identityHashCode(store);
                  default -> throw RegionFigures.absent("Store." + method.getName());
                });
  }

  private static TabletUsage.FamilyUsage usage(HostedRegion region, ColumnFamilyDescriptor family) {
    return requireNonNull(region.figures().families().get(family.getNameAsString()));
  }
}
