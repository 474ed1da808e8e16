package io.stele.server;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.spi.ToolProvider;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CoprocessorEnvironment;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.CoprocessorDescriptorBuilder;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.coprocessor.CoreCoprocessor;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.regionserver.FlushLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.Store;
import org.apache.hadoop.hbase.regionserver.StoreFile;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionRequest;
import org.apache.hadoop.hbase.regionserver.querymatcher.DeleteTracker;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which coprocessors are loaded, and when their regions open and close. */
class CoprocessorLoadingTest extends CoprocessorCase {
  private static final String REGION_CLASSES = "hbase.coprocessor.region.classes";
  private static final Get GET = new Get(toBytes("r"));

  public static class Lifecycle extends Observer {
    @Override
    public void postOpen(ObserverContext<RegionCoprocessorEnvironment> context) {
      EVENTS.add("open " + name(context));
    }

    @Override
    public void postClose(ObserverContext<RegionCoprocessorEnvironment> context, boolean abort) {
      EVENTS.add("close " + name(context));
    }

    private static String name(ObserverContext<RegionCoprocessorEnvironment> context) {
      RegionInfo region = context.getEnvironment().getRegionInfo();
      return "%s[%s,%s)"
          .formatted(
              region.getTable(),
              Bytes.toString(region.getStartKey()),
              Bytes.toString(region.getEndKey()));
    }
  }

  public static class Maintained extends Lifecycle {
    @Override
    public void postFlush(
        ObserverContext<RegionCoprocessorEnvironment> context, FlushLifeCycleTracker tracker) {
      EVENTS.add("flushed");
    }

    @Override
    public void postCompact(
        ObserverContext<RegionCoprocessorEnvironment> context,
        Store store,
        StoreFile file,
        CompactionLifeCycleTracker tracker,
        CompactionRequest request) {
      EVENTS.add("compacted");
    }
  }

  public static class TracksDeletes extends Observer {
    @Override
    @SuppressWarnings("deprecation")
    public DeleteTracker postInstantiateDeleteTracker(
        ObserverContext<RegionCoprocessorEnvironment> context, DeleteTracker tracker) {
      return tracker;
    }
  }

  public static class Delegates implements RegionCoprocessor {
    @Override
    public Optional<RegionObserver> getRegionObserver() {
      return Optional.of(new TracksDeletes());
    }
  }

  @CoreCoprocessor
  public static class Core extends Observer {}

  public static class Buggy extends Observer {
    @Override
    public void preGetOp(
        ObserverContext<RegionCoprocessorEnvironment> context, Get get, List<Cell> cells) {
      throw new IllegalStateException("a bug");
    }

    @Override
    @SuppressWarnings("rawtypes") // As HBase declares it.
    public void stop(CoprocessorEnvironment environment) {
      EVENTS.add("stop");
    }
  }

  public static class CannotStart extends Observer {
    @Override
    @SuppressWarnings("rawtypes") // As HBase declares it.
    public void start(CoprocessorEnvironment environment) {
      throw new IllegalStateException("no licence");
    }
  }

  @ParameterizedTest
  @EnumSource
  void regionsOpenAndCloseWithEachChange(Route route) throws Exception {
    Admin admin = open(route).getAdmin();
    admin.createTable(observedBy(Lifecycle.class));
    assertThat(events()).containsExactly("open t[,)");
    admin.addColumnFamily(T, ColumnFamilyDescriptorBuilder.of("h"));
    assertThat(events()).containsExactly("close t[,)", "open t[,)");
    admin.splitRegionAsync(admin.getRegions(T).get(0).getRegionName(), toBytes("m")).get();
    assertThat(events()).containsExactly("close t[,)", "open t[,m)", "open t[m,)");
    admin.mergeRegionsAsync(regionNames(admin), false).get();
    assertThat(events()).containsExactlyInAnyOrder("close t[,m)", "close t[m,)", "open t[,)");
    assertThat(admin.getClusterMetrics().getLiveServerMetrics().values())
        .singleElement()
        .satisfies(
            only ->
                assertThat(only.getCoprocessorNames()).containsOnly("Lifecycle", "PolicyObserver"));

    admin.disableTable(T);
    admin.snapshot("s", T);
    admin.restoreSnapshot("s", false);
    assertThat(events()).containsExactly("close t[,)");
    admin.truncateTable(T, false);
    assertThat(events()).containsExactly("open t[,)");
    admin.cloneSnapshot("s", TableName.valueOf("u"));
    assertThat(events()).containsExactly("open u[,)");
    admin.disableTable(T);
    admin.enableTable(T);
    assertThat(events()).containsExactly("close t[,)", "open t[,)");
    admin.modifyTable(table(T).build());
    assertThat(events()).containsExactly("close t[,)");
  }

  private static byte[][] regionNames(Admin admin) throws IOException {
    return admin.getRegions(T).stream().map(RegionInfo::getRegionName).toArray(byte[][]::new);
  }

  @ParameterizedTest
  @EnumSource
  void aFlushOrACompactionOpensTheTableAndRunsItsHooks(Route route) throws IOException {
    try (Connection first = embedded()) {
      first.getAdmin().createTable(observedBy(Maintained.class));
    }
    assertThat(events()).containsExactly("open t[,)", "close t[,)");
    Admin admin = open(route).getAdmin();
    admin.flushRegion(regionNames(admin)[0]);
    assertThat(events()).containsExactly("open t[,)", "flushed");
    admin.getConnection().getTable(T).put(put("r"));
    admin.flush(T);
    assertThat(events()).containsExactly("flushed");
    admin.majorCompact(T);
    assertThat(events()).contains("compacted");
  }

  @ParameterizedTest
  @EnumSource
  void whatCannotRunIsRefusedBeforeItIsStored(Route route) throws IOException {
    Admin admin = open(route).getAdmin();
    admin.createTable(table(T).build());
    TableDescriptor before = admin.getDescriptor(T);
    Map<String, String> reasons =
        Map.of(
            "io.stele.server.Absent",
            "cannot be loaded",
            SteleServer.class.getName(),
            "does not implement",
            TracksDeletes.class.getName(),
            "overrides postInstantiateDeleteTracker",
            Core.class.getName(),
            "@CoreCoprocessor");
    for (Map.Entry<String, String> reason : reasons.entrySet()) {
      String name = reason.getKey();
      assertThatThrownBy(
              () -> admin.createTable(table(TableName.valueOf("u")).setCoprocessor(name).build()))
          .isInstanceOf(DoNotRetryIOException.class)
          .hasMessageContainingAll(name, reason.getValue());
      assertThatThrownBy(() -> admin.modifyTable(table(T).setCoprocessor(name).build()))
          .hasMessageContainingAll(name, reason.getValue());
    }
    assertThat(admin.listTableDescriptors()).containsExactly(before);
  }

  @Test
  void whatShowsOnlyAtTheStartFailsTheTablesCalls() throws IOException {
    Connection connection = embedded();
    connection.getAdmin().createTable(observedBy(Delegates.class));
    assertThatThrownBy(() -> connection.getTable(T).get(GET))
        .hasMessageContainingAll("Delegates", "postInstantiateDeleteTracker");
    connection.getAdmin().modifyTable(observedBy(CannotStart.class));
    assertThatThrownBy(() -> connection.getTable(T).get(GET))
        .hasMessageContainingAll("CannotStart", "no licence");
  }

  @Test
  void aCoprocessorThatThrowsStaysUnlessTheSiteWantsItRemoved() throws IOException {
    try (Connection keeping = embedded()) {
      keeping.getAdmin().createTable(observedBy(Buggy.class));
      assertThatThrownBy(() -> keeping.getTable(T).get(GET)).hasMessageContaining("a bug");
      assertThatThrownBy(() -> keeping.getTable(T).get(GET)).hasMessageContaining("a bug");
      assertThat(events()).isEmpty();
    }
    events();
    settings.setBoolean("hbase.coprocessor.abortonerror", false);
    try (Connection removing = embedded()) {
      assertThatThrownBy(() -> removing.getTable(T).get(GET))
          .hasMessageContainingAll("a bug", "removed");
      assertThat(events()).containsExactly("stop");
      assertThat(removing.getTable(T).get(GET).isEmpty()).isTrue();
    }
    assertThat(events()).isEmpty();
  }

  @Test
  void aClassCanBeDeclaredSafe() throws IOException {
    settings.set("stele.coprocessor.unchecked", TracksDeletes.class.getName());
    Connection connection = embedded();
    connection.getAdmin().createTable(observedBy(TracksDeletes.class));
    assertThat(connection.getTable(T).exists(GET)).isFalse();
    assertThatThrownBy(() -> connection.getAdmin().modifyTable(observedBy(Core.class)))
        .hasMessageContaining("@CoreCoprocessor");
  }

  @ParameterizedTest
  @ValueSource(strings = {"hbase.coprocessor.enabled", "hbase.coprocessor.user.enabled"})
  void whereCoprocessorsAreOffTheirTablesAreRefusedUntilTheyAreRemoved(String key)
      throws IOException {
    try (Connection first = embedded()) {
      first.getAdmin().createTable(observedBy(Lifecycle.class));
    }
    events();
    settings.setBoolean(key, false);
    Connection connection = embedded();
    assertThatThrownBy(() -> connection.getTable(T).get(GET)).hasMessageContaining(key);
    connection.getAdmin().modifyTable(table(T).build());
    assertThat(connection.getTable(T).exists(GET)).isFalse();
    assertThatThrownBy(() -> connection.getAdmin().modifyTable(observedBy(Lifecycle.class)))
        .hasMessageContaining(key);
    assertThat(events()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTableRepeatsTheSitesCoprocessorUnlessThatIsSkipped(boolean skips) throws IOException {
    settings.set(REGION_CLASSES, Lifecycle.class.getName());
    settings.setBoolean("hbase.skip.load.duplicate.table.coprocessor", skips);
    embedded().getAdmin().createTable(observedBy(Lifecycle.class));
    assertThat(events()).hasSize(skips ? 1 : 2);
  }

  @Test
  void aRegionWithCoprocessorsCanBeEmptied() throws IOException {
    Connection connection = embedded();
    Admin admin = connection.getAdmin();
    admin.createTable(observedBy(Observer.class), new byte[][] {toBytes("m")});
    connection.getTable(T).put(List.of(put("a"), put("z")));
    admin.truncateRegion(regionNames(admin)[0]);
    assertThat(rows(connection.getTable(T), new Scan())).containsExactly("z");
  }

  @Test
  void aTableWithALocalIndexKeepsItsRegions() throws IOException {
    Admin admin = embedded().getAdmin();
    admin.createTable(
        table(T).setColumnFamily(ColumnFamilyDescriptorBuilder.of("L#0")).build(),
        new byte[][] {toBytes("m")});
    assertThatThrownBy(() -> admin.split(T, toBytes("c"))).hasMessageContaining("local index");
    assertThatThrownBy(() -> admin.mergeRegionsAsync(regionNames(admin), true).get())
        .hasMessageContaining("local index");
    assertThat(admin.getRegions(T)).hasSize(2);
  }

  @Test
  void aServerLoadsNoClassThatItsOperatorHasNotAllowed() throws IOException {
    try (Connection first = embedded()) {
      first.getAdmin().createTable(observedBy(Lifecycle.class));
    }
    events();
    start(new ServerOptions().allowedCoprocessors(Set.of(Observer.class.getName())));
    Connection connection = connect(client());
    Admin admin = connection.getAdmin();
    assertThatThrownBy(() -> connection.getTable(T).get(GET))
        .hasMessageContainingAll("Lifecycle", "--allow-coprocessor");
    admin.addColumnFamily(T, ColumnFamilyDescriptorBuilder.of("h"));
    admin.modifyTable(observedBy(Observer.class));
    assertThat(connection.getTable(T).exists(GET)).isFalse();
    assertThatThrownBy(() -> admin.modifyTable(observedBy(Lifecycle.class)))
        .hasMessageContainingAll("Lifecycle", "--allow-coprocessor");
    assertThat(events()).isEmpty();
  }

  @Test
  void aServerLoadsASitesListOnlyIfItIsItsOwn() throws IOException {
    settings.set(REGION_CLASSES, Lifecycle.class.getName());
    started(new ServerOptions(), "r");
    assertThat(events()).containsExactly("open t[,)");
    server.close();

    settings.unset(REGION_CLASSES);
    start(new ServerOptions());
    assertThatThrownBy(() -> connect(client()).getTable(T).get(GET))
        .hasMessageContaining("--allow-coprocessor");
    server.close();

    settings.set(REGION_CLASSES, "none");
    start(new ServerOptions());
    assertThat(connect(client()).getTable(T).exists(GET)).isTrue();
    assertThat(events()).containsExactly("close t[,)");
  }

  @Test
  void aJarIsLoadedByAServerOnlyIfItIsAllowedToo() throws IOException {
    Path jar = jarOfVeto();
    TableDescriptor vetoed =
        table(T)
            .setCoprocessor(
                CoprocessorDescriptorBuilder.newBuilder("example.Veto")
                    .setJarPath(jar.toUri().toString())
                    .build())
            .build();
    settings.set("hbase.local.dir", directory.resolve("local").toString());
    start(new ServerOptions().allowedCoprocessors(Set.of("example.*")));
    assertThatThrownBy(() -> connect(client()).getAdmin().createTable(vetoed))
        .hasMessageContaining("--allow-coprocessor-jar");
    server.close();

    try (Connection own = embedded()) {
      own.getAdmin().createTable(vetoed);
      assertThatThrownBy(() -> own.getTable(T).get(GET)).hasMessageContaining("from the jar");
    }
    start(new ServerOptions().allowedCoprocessors(Set.of("example.*")));
    assertThatThrownBy(() -> connect(client()).getTable(T).get(GET))
        .hasMessageContaining("--allow-coprocessor-jar");
    server.close();

    start(
        new ServerOptions()
            .allowedCoprocessors(Set.of("example.*"))
            .allowedCoprocessorJars(Set.of(jar.toString())));
    assertThatThrownBy(() -> connect(client()).getTable(T).get(GET))
        .hasMessageContaining("from the jar");
  }

  /** Builds a coprocessor that is on no class path. */
  private Path jarOfVeto() throws IOException {
    Path source =
        Files.writeString(
            directory.resolve("Veto.java"),
            """
            package example;
            import java.util.*;
            import org.apache.hadoop.hbase.*;
            import org.apache.hadoop.hbase.client.Get;
            import org.apache.hadoop.hbase.coprocessor.*;
            public class Veto implements RegionCoprocessor, RegionObserver {
              public Optional<RegionObserver> getRegionObserver() { return Optional.of(this); }
              public void preGetOp(ObserverContext<RegionCoprocessorEnvironment> c, Get g, List<Cell> r)
                  throws java.io.IOException {
                throw new DoNotRetryIOException("from the jar");
              }
            }
            """);
    Path classes = directory.resolve("classes");
    Path jar = directory.resolve("veto.jar");
    run("javac", "-proc:none", "-d", classes, source);
    run("jar", "cf", jar, "-C", classes, ".");
    return jar;
  }

  private static void run(String tool, Object... arguments) {
    String[] texts = List.of(arguments).stream().map(Object::toString).toArray(String[]::new);
    assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, texts))
        .isZero();
  }

  @Test
  void aPatternIsAClassOrAPackage() {
    assertThatThrownBy(() -> new ServerOptions().allowedCoprocessors(Set.of("com.ex*")))
        .hasMessageContaining("com.example.*");
    assertThatThrownBy(() -> new ServerOptions().allowedCoprocessors(Set.of("a.B,a.C")))
        .hasMessageContaining("a.B,a.C");
  }
}
