package io.stele.hbase.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stele.Stele;
import io.stele.engine.Store;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.TableExistsException;
import org.apache.hadoop.hbase.TableNotDisabledException;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.SnapshotDescription;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.snapshot.RestoreSnapshotException;
import org.apache.hadoop.hbase.snapshot.SnapshotCreationException;
import org.apache.hadoop.hbase.snapshot.SnapshotDoesNotExistException;
import org.apache.hadoop.hbase.snapshot.SnapshotExistsException;
import org.apache.hadoop.hbase.snapshot.SnapshotTTLExpiredException;
import org.apache.hadoop.hbase.util.EnvironmentEdgeManager;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SnapshotsTest extends AdminFixture {
  @BeforeEach
  void createTable() throws IOException {
    create(T, "m");
    put(T, "a", "z");
  }

  @Test
  void aCloneGoesItsOwnWay() throws IOException {
    admin.snapshot("s", T);
    put(T, "later");
    admin.cloneSnapshot("s", U);
    admin.deleteSnapshot("s");
    put(U, "own");
    assertThat(rows(T)).containsExactly("a", "later", "z");
    assertThat(rows(U)).containsExactly("a", "own", "z");
    assertThat(startKeys(U)).containsExactly("", "m");
    assertThat(admin.getDescriptor(U))
        .isEqualTo(TableDescriptorBuilder.copy(U, admin.getDescriptor(T)));
  }

  @Test
  void aRestoreBringsBackSchemaAndData() throws IOException {
    admin.snapshot("s", T);
    put(T, "later");
    admin.deleteColumnFamily(T, G);
    assertThatThrownBy(() -> admin.restoreSnapshot("s"))
        .isInstanceOf(TableNotDisabledException.class);

    admin.disableTable(T);
    admin.restoreSnapshot("s", true);
    admin.enableTable(T);
    assertThat(rows(T)).containsExactly("a", "z");
    assertThat(rows(T, new Scan().addFamily(G))).containsExactly("a", "z");

    admin.disableTable(T);
    admin.deleteTable(T);
    admin.restoreSnapshot("s");
    assertThat(rows(T)).containsExactly("a", "z");
  }

  @Test
  void snapshotsAreListedAndDeletedByNameAndTable() throws IOException {
    create(U);
    admin.disableTable(U);
    admin.snapshot("one", T);
    admin.snapshot("two", U);
    assertThat(admin.listSnapshots())
        .extracting(s -> s.getName() + " " + s.getTableName() + " " + s.getType())
        .containsExactly("one t FLUSH", "two u DISABLED");
    admin.deleteTableSnapshots(Pattern.compile("u"), Pattern.compile(".*"));
    assertThat(admin.listSnapshots()).extracting(SnapshotDescription::getName).containsOnly("one");
  }

  @Test
  void mistakesGetHBasesExceptions() throws IOException {
    admin.snapshot("s", T);
    assertThatThrownBy(() -> admin.snapshot("s", T)).isInstanceOf(SnapshotExistsException.class);
    assertThatThrownBy(() -> admin.snapshot("x", U)).isInstanceOf(SnapshotCreationException.class);
    assertThatThrownBy(() -> admin.snapshot("a/b", T)).isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> admin.cloneSnapshot("s", T)).isInstanceOf(TableExistsException.class);
    assertThatThrownBy(() -> admin.cloneSnapshot("x", U))
        .isInstanceOf(SnapshotDoesNotExistException.class);
    assertThatThrownBy(() -> admin.restoreSnapshot("x"))
        .isInstanceOf(RestoreSnapshotException.class);
  }

  @Test
  void aSnapshotExpiresAndGoesUnlessCleanupIsOff() throws IOException {
    admin.snapshot("brief", T, Map.of("TTL", 60L));
    admin.snapshot("lasting", T);
    long taken = admin.listSnapshots().get(0).getCreationTime();
    EnvironmentEdgeManager.injectEdge(() -> taken + 60_000);
    assertThat(admin.listSnapshots()).hasSize(2);

    admin.snapshotCleanupSwitch(false, true);
    EnvironmentEdgeManager.injectEdge(() -> taken + 60_001);
    assertThat(admin.listSnapshots()).hasSize(2);
    assertThatThrownBy(() -> admin.cloneSnapshot("brief", U))
        .isInstanceOf(SnapshotTTLExpiredException.class);

    admin.snapshotCleanupSwitch(true, true);
    assertThat(admin.listSnapshots())
        .extracting(SnapshotDescription::getName)
        .containsOnly("lasting");
  }

  @Test
  void theStoreDropsAnExpiredSnapshotUnaskedOnlyWhileCleanupIsOn() throws IOException {
    admin.snapshot("s", T, Map.of("TTL", 60L));
    try (Store store = Stele.open(dir)) {
      long created = store.schema().snapshots().get(0).createdTime();
      for (boolean on : new boolean[] {false, true}) {
        admin.snapshotCleanupSwitch(on, true);
        assertThat(store.schema().snapshots().get(0).expireTime())
            .isEqualTo(on ? created + Duration.ofMinutes(31).toMillis() : Long.MAX_VALUE);
      }
      EnvironmentEdgeManager.injectEdge(() -> created + Duration.ofMinutes(31).toMillis());
      await().until(() -> store.schema().snapshots().isEmpty());
    }
  }
}
