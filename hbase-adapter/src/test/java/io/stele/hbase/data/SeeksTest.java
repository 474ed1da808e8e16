package io.stele.hbase.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FuzzyRowFilter;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter;
import org.apache.hadoop.hbase.filter.MultipleColumnPrefixFilter;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hints skip stored data unread: a scan that seeks gets past a block that cannot be read. */
class SeeksTest extends TableCase {
  private static final int KEYS = 100;

  /** Each test has its own values, by which it finds its file. */
  private final Random random = new Random(1);

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rowHintsPassOverBlocks(boolean reversed) throws IOException {
    writeAndDamageTheMiddle(key -> put(key + "/f:q"));
    Scan scan = new Scan().setReversed(reversed);
    Filter fuzzy =
        new FuzzyRowFilter(
            List.of(Pair.newPair(b("101"), new byte[3]), Pair.newPair(b("198"), new byte[3])));

    assertThat(rows(scan.setFilter(new MultiRowRangeFilter(new byte[][] {b("101"), b("198")}))))
        .containsExactlyInAnyOrder("101", "198");
    assertThat(rows(scan.setFilter(fuzzy))).containsExactlyInAnyOrder("101", "198");
    assertThatThrownBy(() -> rows(scan.setFilter(null)))
        .hasStackTraceContaining("fails its checksum");
  }

  @Test
  void columnHintsPassOverBlocks() throws IOException {
    writeAndDamageTheMiddle(key -> put("r/f:" + key));
    Filter ends = new MultipleColumnPrefixFilter(new byte[][] {b("101"), b("198")});

    assertThat(scan(new Scan().setFilter(ends))).containsExactly("r/f:101,f:198");
    assertThat(scan(new Scan().setFilter(new FiltersTest.Jump("r/f:101", "r/f:199"))))
        .containsExactly("r/f:100,f:199");
    assertThatThrownBy(() -> rows(new Scan())).hasStackTraceContaining("fails its checksum");
  }

  /** Writes a large value at the place of each key from 100 to 199, into one file. */
  private void writeAndDamageTheMiddle(IntFunction<Put> place) throws IOException {
    byte[] middle = null;
    for (int i = 0; i < KEYS; i++) {
      byte[] value = new byte[20_000];
      random.nextBytes(value);
      middle = i == KEYS / 2 ? value : middle;
      Cell cell = place.apply(100 + i).getFamilyCellMap().get(F).get(0);
      table.put(
          new Put(CellUtil.cloneRow(cell)).addColumn(F, CellUtil.cloneQualifier(cell), value));
    }
    admin.flush(table.getName());

    try (Stream<Path> files = Files.walk(Path.of(conf.get("stele.dir"), "tablets"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        int at = Bytes.indexOf(Files.readAllBytes(file), Bytes.head(middle, 16));
        if (at >= 0) {
          try (RandomAccessFile damaged = new RandomAccessFile(file.toFile(), "rw")) {
            damaged.seek(at);
            damaged.write(~middle[0]);
          }
        }
      }
    }
  }
}
