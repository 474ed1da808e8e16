package io.stele.compat.scaling;

import static io.stele.compat.scaling.Tables.DAY;
import static io.stele.compat.scaling.Tables.POLICY;
import static io.stele.compat.scaling.Tables.family;
import static io.stele.compat.scaling.Tables.table;
import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import io.stele.compat.Checkout;
import io.stele.compat.ChildProcess.Outcome;
import io.stele.compat.StandaloneHBase;
import io.stele.compat.Stock;
import io.stele.coprocessors.hbase.LateDeletions;
import io.stele.coprocessors.hbase.RowDeletionJob.Rows;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Scan;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ClusterPoliciesIT extends PolicyContract {
  private StandaloneHBase hbase;
  private Stock stock;

  @BeforeAll
  void start(@TempDir Path directory) throws Exception {
    hbase = StandaloneHBase.startWithPolicies(directory.resolve("hbase"));
    side = Tables.at(hbase.address());
    stock = new Stock(directory, hbase.address());
  }

  @AfterAll
  void stop() throws IOException {
    try (StandaloneHBase stopping = hbase) {
      side.close();
    }
  }

  private Outcome job(TableName table) throws Exception {
    return stock.job(
        List.of(Checkout.clusterJar()),
        "io.stele.coprocessors.hbase.RowDeletionJob",
        table.getNameAsString());
  }

  @Override
  void sweep(TableName table) throws Exception {
    Outcome outcome = job(table);
    assertThat(outcome.status()).as("%s", outcome).isZero();
    assertThat(outcome.out())
        .contains("\tDELETED=3\n", "\tCHILDREN_DELETED=4\n", "\tUNDELETABLE=1\n");
  }

  @Test
  void theJarHasNoStorageAndNoLibrary() throws IOException {
    try (ZipFile jar = new ZipFile(Checkout.clusterJar().toFile())) {
      assertThat(jar.stream().filter(entry -> !entry.isDirectory()).map(ZipEntry::getName))
          .allMatch(name -> name.startsWith("io/stele/") || name.startsWith("META-INF/"))
          .noneMatch(
              name -> name.toLowerCase(Locale.ROOT).contains("lmdb") || name.contains("shaded"));
    }
  }

  @Test
  void theJobRefusesATableWithNoPolicy() throws Exception {
    Outcome outcome = job(side.create(table("plain", "never")));
    assertThat(outcome.status()).isOne();
    assertThat(outcome.err()).contains("Table 'plain' has no " + POLICY);
  }

  @Test
  void aRowThatIsWrittenAfterTheJobHasFoundItStays() throws Exception {
    String policy = "OLDER_THAN(WRITE_TIME(f:q), INTERVAL 1 DAY)";
    TableName name = side.create(table("raced", "never").setValue(POLICY, policy));
    for (String row : List.of("due", "newer", "overwritten")) {
      side.put(name, row, 5, "same");
    }
    List<Cell> found = side.scan(name, new Scan());
    side.put(name, "newer", now, "same");
    side.put(name, "overwritten", 5, "other");

    assertThatIOException()
        .isThrownBy(
            () ->
                LateDeletions.delete(
                    side.connection(), name, policy.replace("1 DAY", "0 DAY"), found))
        .withMessageContaining("has changed");
    assertThat(LateDeletions.delete(side.connection(), name, policy, found))
        .isEqualTo(Map.of(Rows.DELETED, 1, Rows.CHANGED_MEANWHILE, 2));
    assertThat(side.rows(name)).containsExactly("newer", "overwritten");
  }

  @Test
  void theJobDeletesNothingFromAClone() throws Exception {
    String policy = "OLDER_THAN(f:q, INTERVAL 1 DAY)";
    TableName parent = side.create(table("parent", "never").setValue(POLICY, policy));
    TableName child =
        side.create(
            table("child", "never")
                .setValue("stele.parent", "parent")
                .setValue("stele.parent.separator", "#"));
    side.put(parent, "a", 1, "2001-01-01");
    side.put(child, "a#1", 1, "v");
    TableName backup = TableName.valueOf("backup");
    side.admin().snapshot("s", child);
    side.admin().cloneSnapshot("s", backup);
    side.admin().addColumnFamily(backup, ColumnFamilyDescriptorBuilder.of("g"));
    List<Cell> due = side.scan(parent, new Scan());

    assertThatIOException()
        .isThrownBy(() -> LateDeletions.delete(side.connection(), parent, policy, due))
        .withMessageContaining("'backup' is a clone of 'child'");
    side.admin().modifyTable(table("backup", "never").build());
    LateDeletions.delete(side.connection(), parent, policy, due);
    assertThat(side.rows(child)).isEmpty();
    assertThat(side.rows(backup)).containsExactly("a#1");
  }

  @Test
  void aRowWhosePolicyReadsAMobIsDeleted() throws Exception {
    String policy = "OLDER_THAN(WRITE_TIME(f:q), INTERVAL 1 DAY)";
    TableName name =
        side.create(
            table("mob", "never")
                .modifyColumnFamily(family("never").setMobEnabled(true).setMobThreshold(1).build())
                .setValue(POLICY, policy));
    side.put(name, "r", 1, "large");
    side.admin().flush(name);
    LateDeletions.delete(side.connection(), name, policy, side.scan(name, new Scan()));
    assertThat(side.rows(name)).isEmpty();
  }

  @Test
  void markersStayForTheTimeThatHBaseIsToldToKeepThem() throws Exception {
    TableName name =
        side.create(
            table("purge", "maxversions=1")
                .setValue("hbase.hstore.time.to.purge.deletes", "" + DAY));
    side.put(name, "other", 1, "garbage");
    side.delete(name, new Delete(toBytes("r"), now));
    side.admin().flush(name);
    side.put(name, "other", 2, "live");
    side.admin().flush(name);
    side.admin().majorCompact(name);
    await().until(() -> side.files(name) == 1);
    side.put(name, "r", now - 1, "late");
    assertThat(side.values(name)).containsExactly("live");
  }
}
