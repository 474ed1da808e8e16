package io.stele.compat.manual;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.hbase.junit.SteleExtension;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.client.coprocessor.AggregationClient;
import org.apache.hadoop.hbase.client.coprocessor.LongColumnInterpreter;
import org.apache.hadoop.hbase.coprocessor.AggregateImplementation;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Runs the examples of docs/coprocessors.md, and checks that the page shows this very code. */
@ExtendWith(SteleExtension.class)
class CoprocessorExamplesTest {
  private static final Path SOURCES = Path.of("src/test/java/io/stele/compat/manual");

  @Test
  void theObserverStampsAndRefuses(Connection connection) throws IOException {
    Admin admin = connection.getAdmin();
    admin.createTable(
        TableDescriptorBuilder.newBuilder(TableName.valueOf("documents"))
            .setColumnFamily(ColumnFamilyDescriptorBuilder.of("d"))
            .setCoprocessor(Stamper.class.getName())
            .build());
    Table table = connection.getTable(TableName.valueOf("documents"));
    table.put(new Put(toBytes("a")).addColumn(Stamper.D, toBytes("owner"), toBytes("sales")));
    assertThat(
            Instant.parse(
                Bytes.toString(
                    table.get(new Get(toBytes("a"))).getValue(Stamper.D, toBytes("written")))))
        .isAfter(Instant.EPOCH);
    assertThatThrownBy(
            () ->
                table.put(
                    new Put(toBytes("b")).addColumn(Stamper.D, toBytes("text"), toBytes("x"))))
        .hasMessage("A document needs an owner");
    assertThat(table.exists(new Get(toBytes("b")))).isFalse();
  }

  @Test
  void theEndpointSumsOverRegions(Connection connection, Configuration configuration)
      throws Throwable {
    Admin admin = connection.getAdmin();
    admin.createTable(
        TableDescriptorBuilder.newBuilder(TableName.valueOf("sales"))
            .setColumnFamily(ColumnFamilyDescriptorBuilder.of("d"))
            .setCoprocessor(AggregateImplementation.class.getName())
            .build());
    Table table = connection.getTable(TableName.valueOf("sales"));
    for (long amount = 1; amount <= 4; amount++) {
      table.put(
          new Put(toBytes("r" + amount))
              .addColumn(toBytes("d"), toBytes("amount"), toBytes(amount)));
    }
    admin
        .splitRegionAsync(admin.getRegions(table.getName()).get(0).getRegionName(), toBytes("r3"))
        .get();
    assertThat(admin.getRegions(table.getName())).hasSize(2);
    long total;
    try (AggregationClient client = new AggregationClient(configuration)) {
      Scan amounts = new Scan().addColumn(toBytes("d"), toBytes("amount"));
      total = client.sum(TableName.valueOf("sales"), new LongColumnInterpreter(), amounts);
    }
    assertThat(total).isEqualTo(10);
  }

  @Test
  void thePageShowsThisCode() throws IOException {
    String code =
        Files.readString(SOURCES.resolve("Stamper.java"))
            + Files.readString(SOURCES.resolve("CoprocessorExamplesTest.java")).indent(-4);
    String page = Files.readString(Path.of("../../docs/coprocessors.md"));
    for (String heading : List.of("## An observer\n", "## An endpoint\n")) {
      assertThat(page).contains(heading);
      String section = page.substring(page.indexOf(heading)).split("\n## ", 2)[0];
      assertThat(Pattern.compile("(?s)```java\n(.*?)```").matcher(section).results())
          .hasSize(2)
          .allSatisfy(block -> assertThat(code).contains(block.group(1)));
    }
  }
}
