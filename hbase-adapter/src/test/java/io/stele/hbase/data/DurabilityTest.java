package io.stele.hbase.data;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.junit.jupiter.api.Test;

/** Which writes wait for an fsync, with and without coprocessors. */
class DurabilityTest extends TableCase {
  private static final List<UnaryOperator<TableDescriptorBuilder>> KINDS =
      List.of(
          builder -> builder,
          builder -> Scripted.add(builder, environment -> new RegionObserver() {}));

  private interface Write {
    void to(Table table, Durability durability) throws Exception;
  }

  private static final List<Write> WRITES =
      List.of(
          (table, how) -> table.put(put("r/f:q").setDurability(how)),
          (table, how) ->
              table.put(List.of(put("a/f:q").setDurability(how), put("b/f:q").setDurability(how))),
          (table, how) -> table.delete(new Delete(R).setDurability(how)),
          (table, how) -> table.incrementColumnValue(b("n"), F, Q, 1, how),
          (table, how) ->
              table.checkAndMutate(
                  CheckAndMutate.newBuilder(R)
                      .ifNotExists(G, Q)
                      .build(put("r/f:q").setDurability(how))));

  @Test
  void aWriteThatAsksForItIsFsynced() throws Exception {
    assertEachIsFsynced(builder -> builder, Durability.FSYNC_WAL);
  }

  @Test
  void soIsAnyUnderHsync() throws Exception {
    assertEachIsFsynced(
        builder -> builder.setValue("hbase.wal.hsync", "true"), Durability.USE_DEFAULT);
  }

  private void assertEachIsFsynced(UnaryOperator<TableDescriptorBuilder> change, Durability how)
      throws Exception {
    for (UnaryOperator<TableDescriptorBuilder> kind : KINDS) {
      table = create(builder -> change.apply(kind.apply(builder)));
      for (Write write : WRITES) {
        write.to(table, how);
        assertThat(lastSynced()).isEqualTo(endOfLog());
      }
    }
  }
}
