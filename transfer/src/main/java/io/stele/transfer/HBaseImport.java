package io.stele.transfer;

import static java.util.Objects.requireNonNullElse;

import io.stele.coprocessors.support.TableValues;
import io.stele.engine.NewTable;
import io.stele.engine.Parent;
import io.stele.hbase.region.NewTables;
import io.stele.hbase.region.Session;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.jspecify.annotations.Nullable;

/**
 * Brings tables from HBase's files into a store. What can be refused is refused before the first
 * table arrives. Each table then arrives whole or not at all.
 */
public final class HBaseImport {
  /**
   * What to import.
   *
   * @param root a path or a URI, as it was typed
   * @param tables none stands for all
   * @param snapshot read in place of the live tables
   * @param newName for the only table
   * @param without the keys of the settings to leave out of descriptors
   * @param salvage whether to go on without what is missing or damaged, and say so
   * @param stopped whether the user states that HBase is not running
   */
  public record Request(
      String root,
      List<String> tables,
      @Nullable String snapshot,
      @Nullable String newName,
      List<String> without,
      boolean salvage,
      boolean stopped) {}

  /** A table that has arrived. */
  public record Arrival(String table, int regions, long cells, boolean enabled) {}

  /** Hears of an import, on the thread that runs it. */
  public interface Listener {
    void progress(String text);

    /** Takes something that the user should know. */
    void note(String text) throws IOException;

    void arrived(Arrival table) throws IOException;
  }

  private record Planned(FoundTable source, TableDescriptor descriptor) {
    String name() {
      return descriptor.getTableName().getNameAsString();
    }

    Optional<String> parent() {
      return TableValues.schema(descriptor).parent().map(Parent::table);
    }
  }

  private final Request request;
  private final Listener listener;
  private final Queue<String> notes = new ConcurrentLinkedQueue<>();

  public HBaseImport(Request request, Listener listener) {
    this.request = request;
    this.listener = listener;
  }

  /**
   * Runs the import, and creates the store if it is missing.
   *
   * @param site the source's settings, such as those of its file system, keys and codecs
   */
  public void run(Configuration site, Path directory) throws IOException {
    SourceRoot root = SourceRoot.find(request.root, site, request.salvage, notes::add);
    Optional<File> local = HadoopPaths.local(root.path());
    if (local.isPresent()
        && directory.toFile().getCanonicalFile().toPath().startsWith(local.get().toPath())) {
      throw new IOException(
          "The store %s would lie inside HBase's directory. Name another with --dir."
              .formatted(directory));
    }
    useCodecs(site);
    try (ImportSource source =
            request.snapshot == null
                ? new ClusterSource(root, request.stopped, listener::progress)
                : SnapshotSource.open(root, request.snapshot.strip());
        Session session = Session.open(StoreConfiguration.of(directory, site))) {
      List<Planned> plans = plan(source, session);
      source.readLogs();
      createNamespaces(source, plans, session);
      passNotes();
      for (int i = 0; i < plans.size(); i++) {
        try {
          copy(root, source, plans.get(i), session);
        } catch (IOException e) {
          throw new IOException(
              "Not imported: %s. %s"
                  .formatted(
                      String.join(" ", plans.stream().skip(i).map(Planned::name).toList()),
                      e.getMessage()),
              e);
        }
      }
    }
  }

  /** HBase takes its codecs from the class path's configuration, unless it is told again. */
  private static void useCodecs(Configuration site) {
    for (Compression.Algorithm algorithm : Compression.Algorithm.values()) {
      String name = algorithm.name().toLowerCase(Locale.ROOT);
      if (site.get("hbase.io.compress." + name + ".codec") != null) {
        algorithm.reload(site);
      }
    }
  }

  private List<Planned> plan(ImportSource source, Session session) throws IOException {
    List<TableName> names =
        request.tables.isEmpty()
            ? source.tables()
            : request.tables.stream()
                .map(String::strip)
                .map(TableName::valueOf)
                .distinct()
                .toList();
    if (request.newName != null && names.size() != 1) {
      throw new IOException("--as renames one table. Name just that one.");
    }
    List<Planned> plans = new ArrayList<>();
    List<String> refusals = new ArrayList<>();
    for (TableName name : names) {
      try {
        plans.add(plan(source, name, session));
      } catch (IOException | RuntimeException e) {
        refusals.add("Table " + name + ": " + requireNonNullElse(e.getMessage(), e.toString()));
      }
    }
    if (!refusals.isEmpty()) {
      throw new IOException(
          "Nothing was imported. "
              + String.join(" ", refusals)
              + (plans.isEmpty() ? "" : " To import the other tables alone, name them."));
    }
    return parentsFirst(plans);
  }

  private Planned plan(ImportSource source, TableName name, Session session) throws IOException {
    TableName target = request.newName == null ? name : TableName.valueOf(request.newName.strip());
    if (name.isSystemTable() || target.isSystemTable()) {
      throw new IOException("The namespace hbase is HBase's own, and takes no import.");
    }
    if (session.table(target).isPresent()) {
      throw new IOException(
          "The store has a table %s already. Delete that, or give another name with --as."
              .formatted(target));
    }
    FoundTable table = source.table(name);
    TableDescriptor descriptor = without(TableDescriptorBuilder.copy(target, table.descriptor()));
    try {
      NewTables.check(session, descriptor);
    } catch (IOException e) {
      throw new IOException(e.getMessage() + " --without KEY leaves a setting out.", e);
    }
    return new Planned(table, descriptor);
  }

  private TableDescriptor without(TableDescriptor table) {
    TableDescriptorBuilder rest = TableDescriptorBuilder.newBuilder(table);
    table.getValues().keySet().stream().filter(this::isLeftOut).forEach(rest::removeValue);
    for (ColumnFamilyDescriptor family : table.getColumnFamilies()) {
      ColumnFamilyDescriptorBuilder kept = ColumnFamilyDescriptorBuilder.newBuilder(family);
      family.getValues().keySet().stream()
          .filter(this::isLeftOut)
          .forEach(key -> kept.setValue(key, null));
      family.getConfiguration().keySet().stream()
          .filter(this::isLeftOut)
          .forEach(kept::removeConfiguration);
      rest.modifyColumnFamily(kept.build());
    }
    return rest.build();
  }

  /** "coprocessor" stands for all the numbered keys, whose $ a shell would expand. */
  private boolean isLeftOut(Object key) {
    String name = key.toString().strip();
    return request.without.stream()
        .map(String::strip)
        .anyMatch(
            given ->
                given.equalsIgnoreCase(name)
                    || given.equalsIgnoreCase(name.replaceFirst("\\$\\d+$", "")));
  }

  /** A table that is interleaved in another can only be made after that one. */
  private static List<Planned> parentsFirst(List<Planned> plans) {
    Map<String, Planned> waiting = new LinkedHashMap<>();
    plans.forEach(plan -> waiting.put(plan.name(), plan));
    List<Planned> ordered = new ArrayList<>();
    for (Planned plan : plans) {
      int place = ordered.size();
      for (Planned next = waiting.remove(plan.name());
          next != null;
          next = waiting.remove(next.parent().orElse(""))) {
        ordered.add(place, next);
      }
    }
    return ordered;
  }

  private void createNamespaces(ImportSource source, List<Planned> plans, Session session)
      throws IOException {
    Map<String, NamespaceDescriptor> wanted = new TreeMap<>();
    for (Planned plan : plans) {
      String name = plan.descriptor.getTableName().getNamespaceAsString();
      wanted.put(name, NamespaceDescriptor.create(name).build());
    }
    for (NamespaceDescriptor namespace : source.namespaces()) {
      if (request.tables.isEmpty() || wanted.containsKey(namespace.getName())) {
        wanted.put(namespace.getName(), namespace);
      }
    }
    try (Connection connection = ConnectionFactory.createConnection(session.configuration());
        Admin admin = connection.getAdmin()) {
      Set<String> present = Set.of(admin.listNamespaces());
      for (NamespaceDescriptor namespace : wanted.values()) {
        Map<String, String> settings = new TreeMap<>(namespace.getConfiguration());
        settings.keySet().removeIf(this::isLeftOut);
        String name = namespace.getName();
        if (!present.contains(name)) {
          admin.createNamespace(
              NamespaceDescriptor.create(name).addConfiguration(settings).build());
        } else if (!admin
            .getNamespaceDescriptor(name)
            .getConfiguration()
            .entrySet()
            .containsAll(settings.entrySet())) {
          notes.add(
              "The store's namespace %s keeps its own settings. HBase's has %s."
                  .formatted(name, settings));
        }
      }
    }
  }

  private void copy(SourceRoot root, ImportSource source, Planned plan, Session session)
      throws IOException {
    FoundTable table = plan.source;
    long cells;
    try (NewTable target = NewTables.begin(session, plan.descriptor, table.splitRows())) {
      cells = new TableCopy(root, table, plan.name(), target).fill(listener::progress);
      source.checkUnchanged();
      passNotes();
      target.commit(table.enabled());
    }
    listener.arrived(new Arrival(plan.name(), table.regions().size(), cells, table.enabled()));
  }

  private void passNotes() throws IOException {
    for (String note = notes.poll(); note != null; note = notes.poll()) {
      listener.note(note);
    }
  }
}
