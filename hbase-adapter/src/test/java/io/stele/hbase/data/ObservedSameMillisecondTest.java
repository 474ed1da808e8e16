package io.stele.hbase.data;

import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.junit.jupiter.api.Tag;

/** The same through the host of coprocessors. */
@Tag("embedded") // Few calls over RPC share a millisecond.
class ObservedSameMillisecondTest extends SameMillisecondTest {
  @Override
  TableDescriptorBuilder newTable(TableName name) {
    return Scripted.idle(name);
  }
}
