package io.stele.hbase.internal.host;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.util.Bytes;

/** Stamps a delete. A marker for a column's newest version takes that version's timestamp. */
final class NewestVersions {
  private NewestVersions() {}

  /** Returns whether a cell of a delete asks for the newest version, whichever that is. */
  static boolean isMarker(Cell cell) {
    return cell.getTimestamp() == HConstants.LATEST_TIMESTAMP && cell.getType() == Cell.Type.Delete;
  }

  @SuppressWarnings("deprecation") // HBase still calls the hook.
  static void stamp(HostedRegion region, Delete delete, long now) throws IOException {
    for (Map.Entry<byte[], List<Cell>> family : delete.getFamilyCellMap().entrySet()) {
      Map<ByteBuffer, Integer> taken = new HashMap<>();
      for (Cell marker : family.getValue()) {
        if (!isMarker(marker)) {
          continue;
        }
        byte[] qualifier = CellUtil.cloneQualifier(marker);
        int nth = taken.merge(ByteBuffer.wrap(qualifier), 1, Integer::sum);
        Get get = new Get(delete.getRow()).addColumn(family.getKey(), qualifier).readVersions(nth);
        if (!region
            .observers()
            .bypasses(
                (observer, context) ->
                    observer.prePrepareTimeStampForDeleteVersion(
                        context, delete, marker, Bytes.toBytes(now), get))) {
          List<Cell> versions = region.get(get, false);
          if (versions.size() >= nth) {
            PrivateCellUtil.setTimestamp(marker, versions.get(nth - 1).getTimestamp());
          }
        }
      }
    }
    Mutations.stamp(delete, now);
  }
}
