package io.stele.server;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.engine.access.Grant;
import io.stele.engine.access.Grants;
import io.stele.engine.access.Role;
import io.stele.engine.access.Scope;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.hbase.ConcurrentTableModificationException;
import org.apache.hadoop.hbase.CoprocessorEnvironment;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotDisabledException;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.coprocessor.MasterCoprocessor;
import org.apache.hadoop.hbase.coprocessor.MasterCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.MasterObserver;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.security.AccessDeniedException;
import org.apache.hadoop.hbase.security.User;
import org.apache.hadoop.hbase.security.access.UserPermission;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The observers of {@code hbase.coprocessor.master.classes}. */
class MasterObserverTest extends CoprocessorCase {
  private static final String KEY = "hbase.coprocessor.master.classes";
  private static final TableName AUDIT = TableName.valueOf("audit");

  /** Notes each hook by its name. */
  public static class Recorder implements MasterCoprocessor {
    @Override
    @SuppressWarnings("rawtypes") // As HBase declares it.
    public void start(CoprocessorEnvironment environment) {
      EVENTS.add("start");
    }

    @Override
    @SuppressWarnings("rawtypes")
    public void stop(CoprocessorEnvironment environment) {
      EVENTS.add("stop");
    }

    @Override
    public Optional<MasterObserver> getMasterObserver() {
      InvocationHandler handler =
          (proxy, method, arguments) -> {
            EVENTS.add(method.getName());
            return method.getReturnType() == void.class ? null : arguments[arguments.length - 1];
          };
      Class<?>[] types = {MasterObserver.class};
      return Optional.of(
          (MasterObserver) Proxy.newProxyInstance(getClass().getClassLoader(), types, handler));
    }
  }

  /** Keeps a table of its own out of sight and from harm, and stamps all others. */
  public static class Guard implements MasterCoprocessor, MasterObserver {
    @Override
    public Optional<MasterObserver> getMasterObserver() {
      return Optional.of(this);
    }

    @Override
    public void postStartMaster(ObserverContext<MasterCoprocessorEnvironment> context)
        throws IOException {
      Admin admin = context.getEnvironment().getConnection().getAdmin();
      if (!admin.tableExists(AUDIT)) {
        admin.createTable(table(AUDIT).build());
      }
    }

    @Override
    public TableDescriptor preCreateTableRegionsInfos(
        ObserverContext<MasterCoprocessorEnvironment> context, TableDescriptor table) {
      return stamped(table, "creator", context);
    }

    @Override
    public TableDescriptor preModifyTable(
        ObserverContext<MasterCoprocessorEnvironment> context,
        TableName name,
        TableDescriptor current,
        TableDescriptor asked)
        throws IOException {
      if (asked.hasColumnFamily(toBytes("raced"))) {
        Admin admin = context.getEnvironment().getConnection().getAdmin();
        admin.addColumnFamily(name, ColumnFamilyDescriptorBuilder.of("first"));
      }
      return stamped(asked, "editor", context);
    }

    private static TableDescriptor stamped(
        TableDescriptor table, String key, ObserverContext<?> context) {
      return TableDescriptorBuilder.newBuilder(table)
          .setValue(key, context.getCaller().orElseThrow().getShortName())
          .build();
    }

    @Override
    public void preDisableTable(
        ObserverContext<MasterCoprocessorEnvironment> context, TableName table) throws IOException {
      if (table.equals(AUDIT)) {
        throw new AccessDeniedException("The audit stays");
      }
    }

    @Override
    public void preDeleteNamespace(
        ObserverContext<MasterCoprocessorEnvironment> context, String name) {
      throw new IllegalStateException("a bug");
    }

    @Override
    public void postGetTableNames(
        ObserverContext<MasterCoprocessorEnvironment> context,
        List<TableDescriptor> tables,
        String regex) {
      tables.removeIf(table -> table.getTableName().equals(AUDIT));
    }

    @Override
    public void postGetTableDescriptors(
        ObserverContext<MasterCoprocessorEnvironment> context,
        List<TableName> names,
        List<TableDescriptor> tables,
        String regex) {
      postGetTableNames(context, tables, regex);
    }
  }

  public static class GuardsGrants extends Guard {
    @Override
    public void preGrant(
        ObserverContext<MasterCoprocessorEnvironment> context,
        UserPermission permission,
        boolean merge) {}
  }

  private void record() {
    settings.set(KEY, Recorder.class.getName());
    // A proxy overrides every hook.
    settings.set("stele.coprocessor.unchecked", Recorder.class.getName());
  }

  /** HBase's client also asks questions, to learn whether a change is done. */
  private static List<String> changes() {
    return events().stream().filter(hook -> !hook.matches("(pre|post)(Get|List).*")).toList();
  }

  private static void assertProcedure(String name) {
    assertThat(changes())
        .containsExactly(
            "pre" + name,
            "pre" + name + "Action",
            "post" + name,
            "postCompleted" + name + "Action");
  }

  private static void assertRequest(String name) {
    assertThat(changes()).containsExactly("pre" + name, "post" + name);
  }

  @ParameterizedTest
  @EnumSource
  void theHooksOfTablesComeInOrder(Route route) throws Exception {
    record();
    Admin admin = open(route).getAdmin();
    assertThat(changes()).containsExactly("start", "preMasterInitialization", "postStartMaster");
    admin.createTable(table(T).build());
    assertThat(EVENTS.poll()).isEqualTo("preCreateTableRegionsInfos");
    assertProcedure("CreateTable");
    admin.deleteColumnFamily(T, G);
    assertProcedure("ModifyTable");
    admin.flush(T);
    assertRequest("TableFlush");

    admin.splitRegionAsync(admin.getRegions(T).get(0).getRegionName(), toBytes("m")).get();
    assertThat(changes())
        .containsExactly(
            "preSplitRegion",
            "preSplitRegionAction",
            "preSplitRegionBeforeMETAAction",
            "preSplitRegionAfterMETAAction",
            "postCompletedSplitRegionAction");
    byte[][] halves =
        admin.getRegions(T).stream().map(RegionInfo::getRegionName).toArray(byte[][]::new);
    admin.mergeRegionsAsync(halves, false).get();
    assertThat(changes())
        .containsExactly(
            "preMergeRegions",
            "preMergeRegionsAction",
            "preMergeRegionsCommitAction",
            "postMergeRegions",
            "postMergeRegionsCommitAction",
            "postCompletedMergeRegionsAction");

    assertThatThrownBy(() -> admin.deleteTable(T)).isInstanceOf(TableNotDisabledException.class);
    assertThat(changes()).containsExactly("preDeleteTable");
    admin.disableTable(T);
    assertProcedure("DisableTable");
    admin.enableTable(T);
    assertProcedure("EnableTable");
    admin.disableTable(T);
    events();
    admin.truncateTable(T, false);
    assertProcedure("TruncateTable");
    admin.disableTable(T);
    events();
    admin.deleteTable(T);
    assertProcedure("DeleteTable");
    stop();
    assertThat(changes()).containsExactly("stop");
  }

  @ParameterizedTest
  @EnumSource
  void soDoThoseOfNamespacesSnapshotsAndQuestions(Route route) throws IOException {
    record();
    Admin admin = open(route).getAdmin();
    admin.createTable(table(T).build());
    admin.disableTable(T);
    events();
    admin.createNamespace(NamespaceDescriptor.create("n").build());
    assertRequest("CreateNamespace");
    admin.modifyNamespace(NamespaceDescriptor.create("n").addConfiguration("k", "v").build());
    assertRequest("ModifyNamespace");
    admin.snapshot("s", T);
    assertThat(changes())
        .containsExactly("preSnapshot", "postSnapshot", "postCompletedSnapshotAction");
    admin.restoreSnapshot("s", false);
    assertRequest("RestoreSnapshot");
    admin.cloneSnapshot("s", TableName.valueOf("u"));
    assertThat(changes())
        .containsExactly(
            "preCloneSnapshot",
            "preCreateTableAction",
            "postCloneSnapshot",
            "postCompletedCreateTableAction");

    admin.listSnapshots();
    admin.getNamespaceDescriptor("n");
    admin.listNamespaces();
    admin.listNamespaceDescriptors();
    admin.listTableNames();
    admin.listTableNamesByNamespace("n");
    admin.getDescriptor(T);
    assertThat(admin.getMasterCoprocessorNames()).containsExactly("Recorder");
    assertThat(events())
        .isEqualTo(
            List.of(
                    "ListSnapshot",
                    "GetNamespaceDescriptor",
                    "ListNamespaces",
                    "ListNamespaceDescriptors",
                    "GetTableNames",
                    "GetTableNames",
                    "GetTableDescriptors",
                    "GetClusterMetrics")
                .stream()
                .flatMap(name -> List.of("pre" + name, "post" + name).stream())
                .toList());

    admin.deleteSnapshot("s");
    assertRequest("DeleteSnapshot");
    admin.deleteNamespace("n");
    assertRequest("DeleteNamespace");
  }

  @ParameterizedTest
  @EnumSource
  void anObserverChangesHidesAndForbids(Route route) throws IOException {
    settings.set(KEY, Guard.class.getName());
    Admin admin = open(route).getAdmin();
    admin.createTable(table(T).build());
    admin.deleteColumnFamily(T, G);
    String user = User.getCurrent().getShortName();
    assertThat(admin.getDescriptor(T).getValue("creator")).isEqualTo(user);
    assertThat(admin.getDescriptor(T).getValue("editor")).isEqualTo(user);

    assertThat(admin.listTableNames()).containsExactly(T);
    assertThat(admin.listTableDescriptors()).hasSize(1);
    assertThatThrownBy(() -> admin.getDescriptor(AUDIT)).isInstanceOf(TableNotFoundException.class);
    assertThatThrownBy(() -> admin.disableTable(AUDIT)).isInstanceOf(AccessDeniedException.class);
    assertThatThrownBy(() -> admin.getConnection().getTable(AUDIT).getDescriptor())
        .isInstanceOf(TableNotFoundException.class);
    assertThat(admin.isTableEnabled(AUDIT)).isTrue();

    admin.createNamespace(NamespaceDescriptor.create("n").build());
    assertThatThrownBy(() -> admin.deleteNamespace("n")).hasMessageContainingAll("Guard", "a bug");
    assertThat(admin.listNamespaces()).contains("n");
  }

  @Test
  void theCallerIsTheUserWhoHasLoggedIn(@TempDir Path keys) throws Exception {
    Certificates certificates = new Certificates(keys);
    settings.set(KEY, Guard.class.getName());
    start(certificates.options());
    new Grants(store()).grant(new Grant("alice", Scope.STORE, Role.ADMIN, null));
    Admin admin = connect(certificates.configure(client(), "alice")).getAdmin();
    admin.createTable(table(T).build());
    assertThat(admin.getDescriptor(T).getValue("creator")).isEqualTo("alice");
  }

  @Test
  void anAlterationDoesNotUndoOneThatItsObserversHaveNotSeen() throws IOException {
    settings.set(KEY, Guard.class.getName());
    Admin admin = embedded().getAdmin();
    admin.createTable(table(T).build());
    assertThatThrownBy(() -> admin.addColumnFamily(T, ColumnFamilyDescriptorBuilder.of("raced")))
        .isInstanceOf(ConcurrentTableModificationException.class);
    assertThat(admin.getDescriptor(T).hasColumnFamily(toBytes("first"))).isTrue();
  }

  @Test
  void aProcessWithoutTheKeyIsObservedTooUntilItSaysNone() throws IOException {
    settings.set(KEY, Guard.class.getName());
    embedded().close();
    settings.unset(KEY);
    try (Connection other = embedded()) {
      assertThatThrownBy(() -> other.getAdmin().disableTable(AUDIT))
          .isInstanceOf(AccessDeniedException.class);
    }
    start(new ServerOptions());
    assertThatThrownBy(() -> connect(client()).getAdmin().disableTable(AUDIT))
        .hasMessageContaining("--allow-coprocessor");
    server.close();

    settings.set(KEY, "none");
    Admin admin = embedded().getAdmin();
    admin.disableTable(AUDIT);
    assertThat(admin.getMasterCoprocessorNames()).isEmpty();
  }

  @Test
  void aListThatCannotRunIsRefusedBeforeThereIsAStore() {
    settings.set(KEY, GuardsGrants.class.getName());
    assertThatThrownBy(this::embedded).hasStackTraceContaining("overrides preGrant");
    settings.set(KEY, Observer.class.getName());
    assertThatThrownBy(this::embedded).hasStackTraceContaining("coprocessor.MasterCoprocessor");
    assertThat(directory).isEmptyDirectory();
  }
}
