package io.stele.bigtable;

import static com.google.cloud.bigtable.admin.v2.models.GCRules.GCRULES;
import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.gax.rpc.ServerStream;
import com.google.cloud.bigtable.admin.v2.models.ColumnFamily;
import com.google.cloud.bigtable.admin.v2.models.CreateTableRequest;
import com.google.cloud.bigtable.admin.v2.models.ModifyColumnFamiliesRequest;
import com.google.cloud.bigtable.admin.v2.models.Type;
import com.google.cloud.bigtable.admin.v2.models.UpdateTableRequest;
import com.google.cloud.bigtable.data.v2.models.ChangeStreamContinuationToken;
import com.google.cloud.bigtable.data.v2.models.ChangeStreamMutation;
import com.google.cloud.bigtable.data.v2.models.ChangeStreamRecord;
import com.google.cloud.bigtable.data.v2.models.DeleteCells;
import com.google.cloud.bigtable.data.v2.models.DeleteFamily;
import com.google.cloud.bigtable.data.v2.models.Heartbeat;
import com.google.cloud.bigtable.data.v2.models.Range;
import com.google.cloud.bigtable.data.v2.models.ReadChangeStreamQuery;
import com.google.cloud.bigtable.data.v2.models.ReadModifyWriteRow;
import com.google.cloud.bigtable.data.v2.models.RowMutation;
import com.google.cloud.bigtable.data.v2.models.SetCell;
import com.google.common.collect.Iterables;
import io.grpc.Status.Code;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.Test;

/** What one API writes, the other reads. */
class OneStoreTest extends BigtableCase {
  private static final TableName NAME = TableName.valueOf("my_shop:t");
  private static final byte[] R = toBytes("r");
  private static final byte[] Q = toBytes("q");
  private static final byte[] F = toBytes("f");

  @Test
  void hbasesFamilyKeepsOneVersionAndBigtablesAll() throws IOException {
    start();
    admin.createTable(CreateTableRequest.of("t").addFamily("all"));
    hbase().getAdmin().addColumnFamily(NAME, ColumnFamilyDescriptorBuilder.of("one"));
    for (int version = 1; version <= 3; version++) {
      if (version == 2) {
        hbase()
            .getTable(NAME)
            .put(
                new Put(R, 2)
                    .addColumn(toBytes("all"), Q, toBytes("2"))
                    .addColumn(toBytes("one"), Q, toBytes("2")));
      } else {
        data.mutateRow(
            RowMutation.create(T, "r")
                .setCell("all", "q", version * 1000L, "" + version)
                .setCell("one", "q", version * 1000L, "" + version));
      }
    }
    readsOneAndThree();
    stop();
    start();
    readsOneAndThree();
  }

  private void readsOneAndThree() throws IOException {
    assertThat(cells("r"))
        .containsExactly("all:q@3000=3", "all:q@2000=2", "all:q@1000=1", "one:q@3000=3");
    assertThat(hbase().getTable(NAME).get(new Get(R).readAllVersions()).listCells())
        .map(cell -> Bytes.toString(CellUtil.cloneFamily(cell)) + cell.getTimestamp())
        .containsExactly("all3", "all2", "all1", "one3");
    assertThat(admin.getTable("t").getColumnFamilies())
        .extracting(ColumnFamily::getGCRule)
        .containsExactlyInAnyOrder(GCRULES.defaultRule(), GCRULES.maxVersions(1));
  }

  @Test
  void aTimestampTooLargeForMicrosecondsReadsAsTheLast() throws IOException {
    startWith();
    Table table = hbase().getTable(NAME);
    table.put(
        new Put(R)
            .addColumn(F, Q, Long.MAX_VALUE - 1, toBytes("a"))
            .addColumn(F, Q, Long.MAX_VALUE - 2, toBytes("b")));
    data.readModifyWriteRow(ReadModifyWriteRow.create(T, "r").append("f", "q", "+"));
    assertThat(cells("r"))
        .containsExactly("f:q@9223372036854775000=a+", "f:q@9223372036854775000=b");
    assertThat(table.get(new Get(R)).rawCells()[0].getTimestamp()).isEqualTo(Long.MAX_VALUE - 1);
    data.mutateRow(RowMutation.create(T, "r").deleteCells("f", "q"));
    assertThat(table.exists(new Get(R))).isFalse();
  }

  @Test
  void aChangeThroughHBaseKeepsBigtablesSettings() throws IOException {
    start();
    admin.createTable(
        CreateTableRequest.of("t").addFamily("sum", Type.int64Sum()).setDeletionProtection(true));
    Object before = admin.getTable("t");
    Admin other = hbase().getAdmin();
    other.modifyTable(
        TableDescriptorBuilder.newBuilder(other.getDescriptor(NAME)).setValue("k", "v").build());
    assertThat(admin.getTable("t")).isEqualTo(before);
    other.disableTable(NAME);
    fails(Code.FAILED_PRECONDITION, "disabled", () -> cells("r"));
  }

  private ReadChangeStreamQuery query() {
    return ReadChangeStreamQuery.create("t").heartbeatDuration(Duration.ofMillis(50));
  }

  /** Reads up to the next change. */
  private static ChangeStreamMutation change(Iterator<ChangeStreamRecord> stream) {
    while (true) {
      if (stream.next() instanceof ChangeStreamMutation change) {
        return change;
      }
    }
  }

  @Test
  void aChangeStreamCarriesTheWritesOfBoth() throws IOException {
    startWith();
    fails(
        Code.FAILED_PRECONDITION,
        "no change stream",
        () -> data.readChangeStream(query()).iterator().next());
    admin.updateTable(
        UpdateTableRequest.of("t").addChangeStreamRetention(org.threeten.bp.Duration.ofDays(1)));
    admin.modifyFamilies(
        ModifyColumnFamiliesRequest.of("t").updateFamily("f", GCRULES.maxVersions(1)));
    Instant start = Instant.ofEpochMilli(System.currentTimeMillis());
    Range.ByteStringRange whole =
        Iterables.getOnlyElement(data.generateInitialChangeStreamPartitions("t"));
    ServerStream<ChangeStreamRecord> stream = data.readChangeStream(query().streamPartition(whole));
    Iterator<ChangeStreamRecord> live = stream.iterator();
    assertThat(live.next()).isInstanceOf(Heartbeat.class);

    data.mutateRow(
        RowMutation.create(T, "a")
            .setCell("f", "q", 1000, "1")
            .setCell("f", "q", 2000, "2")
            .deleteFamily("g"));
    ChangeStreamMutation first = change(live);
    assertThat(first.getEntries())
        .containsExactly(
            SetCell.create("f", bytes("q"), 1000, bytes("1")),
            SetCell.create("f", bytes("q"), 2000, bytes("2")),
            DeleteFamily.create("g"));
    store().maintenance().compact("my_shop:t");
    assertThat(change(live).getType())
        .isEqualTo(ChangeStreamMutation.MutationType.GARBAGE_COLLECTION);
    Table table = hbase().getTable(NAME);
    table.delete(new Delete(R).addColumns(F, Q, 7).addFamily(toBytes("g")));
    assertThat(change(live).getEntries())
        .containsExactly(
            DeleteCells.create("f", bytes("q"), Range.TimestampRange.create(0, 8000)),
            DeleteFamily.create("g"));
    stream.cancel();

    Instant end = Instant.ofEpochMilli(System.currentTimeMillis());
    Function<ReadChangeStreamQuery, List<String>> rows =
        query ->
            data.readChangeStream(query.endTime(end)).stream()
                .filter(each -> !(each instanceof Heartbeat))
                .map(
                    each ->
                        each instanceof ChangeStreamMutation change
                            ? change.getRowKey().toStringUtf8()
                            : "end")
                .toList();
    assertThat(rows.apply(query().startTime(start))).containsExactly("a", "a", "r", "end");
    assertThat(rows.apply(query().startTime(start).streamPartition("b", "s")))
        .containsExactly("r", "end");
    assertThat(
            rows.apply(
                query()
                    .continuationTokens(
                        List.of(ChangeStreamContinuationToken.create(whole, first.getToken())))))
        .containsExactly("a", "r", "end");
    fails(
        Code.OUT_OF_RANGE,
        "does not reach back",
        () -> rows.apply(query().startTime(start.minusSeconds(3600))));

    table.delete(new Delete(R).addFamily(F, 5));
    fails(
        Code.OUT_OF_RANGE,
        "has a gap",
        () -> data.readChangeStream(query().startTime(start)).forEach(each -> {}));
  }
}
