package io.stele.hbase.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.NotServingRegionException;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.regionserver.InternalScanner;
import org.apache.hadoop.hbase.regionserver.RegionScanner;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.wal.WALEdit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** When a region's coprocessors start and stop. */
class ObserverLifecycleTest extends TableCase {
  private static final List<String> LIFE =
      List.of("start", "preOpen", "postOpen", "preClose", "postClose", "stop");
  private static final List<String> OPEN = LIFE.subList(0, 3);

  private final List<Life> lives = new CopyOnWriteArrayList<>();
  private final AtomicInteger openScanners = new AtomicInteger();

  /** One instance, in one region. */
  private final class Life implements RegionObserver, Closeable {
    final List<String> events = new CopyOnWriteArrayList<>(List.of("start"));
    final RegionCoprocessorEnvironment environment;

    Life(RegionCoprocessorEnvironment environment) {
      this.environment = environment;
      lives.add(this);
    }

    @Override
    public void preOpen(ObserverContext<RegionCoprocessorEnvironment> context) {
      events.add("preOpen");
    }

    @Override
    public void postOpen(ObserverContext<RegionCoprocessorEnvironment> context) {
      events.add("postOpen");
    }

    @Override
    public void preClose(ObserverContext<RegionCoprocessorEnvironment> context, boolean abort) {
      events.add("preClose");
    }

    @Override
    public void postClose(ObserverContext<RegionCoprocessorEnvironment> context, boolean abort) {
      events.add("postClose");
    }

    @Override
    public void close() {
      events.add("stop");
    }

    @Override
    public void prePut(
        ObserverContext<RegionCoprocessorEnvironment> context, Put put, WALEdit edit) {
      put.addColumn(G, Q, b("from " + Bytes.toString(environment.getRegionInfo().getStartKey())));
    }

    @Override
    public RegionScanner postScannerOpen(
        ObserverContext<RegionCoprocessorEnvironment> context, Scan scan, RegionScanner scanner) {
      openScanners.incrementAndGet();
      return scanner;
    }

    @Override
    public void postScannerClose(
        ObserverContext<RegionCoprocessorEnvironment> context, InternalScanner scanner) {
      openScanners.decrementAndGet();
    }
  }

  @BeforeEach
  void observe() throws IOException {
    lives.clear();
    table = create(builder -> Scripted.add(builder, Life::new));
    write("a/f:q");
  }

  private List<List<String>> events() {
    return lives.stream().map(life -> life.events).toList();
  }

  @Test
  void anAlterReopensTheRegion() throws IOException {
    admin.modifyTable(
        TableDescriptorBuilder.newBuilder(table.getDescriptor()).setValue("k", "v").build());
    write("r/f:q");
    assertThat(events()).containsExactly(LIFE, OPEN);
    assertThat(lives.get(1).environment.getRegion().getTableDescriptor().getValue("k"))
        .isEqualTo("v");
    assertThatThrownBy(() -> lives.get(0).environment.getRegion().put(put("late/f:q")))
        .isInstanceOf(NotServingRegionException.class);
  }

  @Test
  void anAlterRemovesTheCoprocessor() throws IOException {
    admin.modifyTable(
        TableDescriptorBuilder.newBuilder(table.getDescriptor())
            .removeCoprocessor(Scripted.class.getName())
            .build());
    write("r/f:q");
    assertThat(values()).containsExactly("v");
    assertThat(events()).containsExactly(LIFE);
  }

  @Test
  void aDisabledTableHasNoCoprocessors() throws IOException {
    admin.disableTable(table.getName());
    assertThat(events()).containsExactly(LIFE);
    admin.enableTable(table.getName());
    assertThat(events()).containsExactly(LIFE, OPEN);
  }

  @Test
  void aScanGoesOnInTheHalvesOfASplit() throws Exception {
    write("b/f:q", "m/f:q", "n/f:q", "z/f:q");
    try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
      assertThat(scanner.next().getRow()).isEqualTo(b("a"));
      admin
          .splitRegionAsync(admin.getRegions(table.getName()).get(0).getRegionName(), b("m"))
          .get();
      assertThat(rest(scanner))
          .map(result -> Bytes.toString(result.getRow()))
          .containsExactly("b", "m", "n", "z");
    }
    await().untilAtomic(openScanners, value -> assertThat(value).isZero());
    assertThat(events()).containsExactly(LIFE, OPEN, OPEN);
    write("r/f:q");
    assertThat(values()).containsExactly("v", "from m");
  }

  @Test
  void noWriteFailsOrIsLostWhileTheTableChanges() throws Exception {
    AtomicBoolean changing = new AtomicBoolean(true);
    FutureTask<Long> counting =
        new FutureTask<>(
            () -> {
              long count = 0;
              while (changing.get()) {
                assertThat(table.incrementColumnValue(R, F, Q, 1)).isEqualTo(++count);
                table.put(List.of(put("a/f:q=" + count), put("z/f:q")));
                assertThat(table.get(new Get(b("a"))).getValue(F, Q)).isEqualTo(b("" + count));
              }
              return count;
            });
    new Thread(counting).start();
    try {
      TableDescriptor observed = table.getDescriptor();
      for (int i = 0; i < 5; i++) {
        admin.modifyTable(
            TableDescriptorBuilder.newBuilder(observed)
                .removeCoprocessor(Scripted.class.getName())
                .build());
        admin.modifyTable(observed);
      }
      admin
          .splitRegionAsync(admin.getRegions(table.getName()).get(0).getRegionName(), b("m"))
          .get();
    } finally {
      changing.set(false);
    }
    long counted = counting.get();
    assertThat(table.incrementColumnValue(R, F, Q, 0)).isEqualTo(counted);
  }

  @Test
  @Tag("embedded") // A server keeps its store open.
  void theLastConnectionStopsThemAndTheNextStartsThemAgain(@TempDir Path directory)
      throws IOException {
    TableDescriptor descriptor = table.getDescriptor();
    lives.clear();
    Configuration own = new Configuration(conf);
    own.set("stele.dir", directory.toString());
    try (Connection first = ConnectionFactory.createConnection(own)) {
      try (Connection second = ConnectionFactory.createConnection(own)) {
        second.getAdmin().createTable(descriptor);
        second.getTable(table.getName()).put(put("a/f:q"));
      }
      first.getTable(table.getName()).put(put("b/f:q"));
      assertThat(events()).containsExactly(OPEN);
    }
    assertThat(events()).containsExactly(LIFE);
    try (Connection again = ConnectionFactory.createConnection(own)) {
      assertThat(again.getTable(table.getName()).get(new Get(b("a"))).size()).isEqualTo(2);
      assertThat(events()).containsExactly(LIFE, OPEN);
    }
  }
}
