package io.stele.hbase.internal.table;

import io.stele.engine.TableInfo;
import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.layout.TabletSearch;
import io.stele.hbase.internal.schema.Regions;
import io.stele.hbase.region.Region;
import io.stele.hbase.region.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/** Finds the tablets of a table. It caches nothing, so what it says is always current. */
public final class SteleRegionLocator implements RegionLocator {
  private final Region region;

  public SteleRegionLocator(Session session, TableName name) {
    this.region = session.region(name);
  }

  @Override
  public TableName getName() {
    return region.name();
  }

  /** Returns null for any replica but the first, since there are no others. */
  @Override
  public @Nullable HRegionLocation getRegionLocation(byte[] row, int replicaId, boolean reload)
      throws IOException {
    HRegionLocation location = locate(row);
    return replicaId == RegionInfo.DEFAULT_REPLICA_ID ? location : null;
  }

  @Override
  public List<HRegionLocation> getRegionLocations(byte[] row, boolean reload) throws IOException {
    return List.of(locate(row));
  }

  /** As in HBase, a table that does not exist has none. */
  @Override
  public List<HRegionLocation> getAllRegionLocations() throws IOException {
    List<HRegionLocation> locations = new ArrayList<>();
    TableInfo table;
    try {
      table = region.info();
    } catch (TableNotFoundException e) {
      return locations;
    }
    for (TabletInfo tablet : table.tablets()) {
      locations.add(Regions.location(table, tablet, region.session().serverName()));
    }
    return locations;
  }

  private HRegionLocation locate(byte[] row) throws IOException {
    TableInfo table = region.info();
    List<TabletInfo> tablets = table.tablets();
    return Regions.location(
        table, tablets.get(TabletSearch.indexOf(tablets, row)), region.session().serverName());
  }

  /** Returns the regions that overlap a range, in order. An empty or null key leaves it open. */
  public List<RegionInfo> regionsBetween(
      byte @Nullable [] start, byte @Nullable [] end, boolean withEnd) throws IOException {
    List<TabletInfo> tablets = region.info().tablets();
    List<RegionInfo> regions = new ArrayList<>();
    int first = start == null ? 0 : TabletSearch.indexOf(tablets, start);
    for (TabletInfo tablet : tablets.subList(first, tablets.size())) {
      int order = end == null || end.length == 0 ? -1 : Bytes.compareTo(tablet.from(), end);
      if (order > 0 || (order == 0 && !withEnd)) {
        break;
      }
      regions.add(Regions.info(getName(), tablet));
    }
    return regions;
  }

  @Override
  public void clearRegionLocationCache() {}

  @Override
  public void close() {}
}
