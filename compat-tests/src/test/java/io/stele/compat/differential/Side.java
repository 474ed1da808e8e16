package io.stele.compat.differential;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/** One round's table on one of the systems. */
record Side(Admin admin, Table table) implements AutoCloseable {
  static Side create(Connection connection, TableName name, Dice dice) throws IOException {
    TableDescriptor descriptor =
        TableDescriptorBuilder.newBuilder(name)
            .setColumnFamilies(dice.families)
            .setSplitEnabled(false)
            .setMergeEnabled(false)
            .build();
    Admin admin = connection.getAdmin();
    if (dice.splits.length == 0) {
      admin.createTable(descriptor);
    } else {
      admin.createTable(descriptor, dice.splits);
    }
    return new Side(admin, connection.getTable(name));
  }

  /** Flushes, and waits out a major compaction. */
  void compact() throws IOException {
    for (RegionInfo region : admin.getRegions(table.getName())) {
      byte[] name = region.getRegionName();
      admin.flushRegion(name);
      // HBase counts a compaction as running before this call returns.
      admin.majorCompactRegion(name);
      await()
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(20))
          .atMost(Duration.ofMinutes(2))
          .until(() -> admin.getCompactionStateForRegion(name) == CompactionState.NONE);
    }
  }

  @Override
  public void close() throws IOException {
    table.close();
    admin.close();
  }
}
