package io.stele.command.internal.mirror;

import io.stele.coprocessors.internal.FamilyRule;
import io.stele.engine.ChangeQuery;
import io.stele.engine.TableSchema;
import io.stele.engine.TabletInfo;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.ClusterMetrics;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/** One connection between a table and its copy, and the marks by which each knows the other. */
final class Link implements Closeable {
  private static final Duration DEFAULT_RETENTION = Duration.ofDays(1);

  final Source source;
  final Target target;
  final String targetId;
  private final Admin admin;

  private Link(Source source, Connection connection) throws IOException {
    this.source = source;
    target = new Target(connection, TableName.valueOf(source.table()));
    admin = connection.getAdmin();
    targetId = admin.getClusterMetrics(EnumSet.of(ClusterMetrics.Option.CLUSTER_ID)).getClusterId();
    if (targetId.equals(source.id())) {
      throw new MirrorException(
          "The target is this store itself. Name the hbase-site.xml of another.");
    }
  }

  static Link open(Source source, Configuration target) throws IOException {
    Connection connection = ConnectionFactory.createConnection(target);
    try {
      return new Link(source, connection);
    } catch (IOException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  /** Returns the copy's descriptor, if the table exists. */
  Optional<TableDescriptor> descriptor() throws IOException {
    try {
      return Optional.of(admin.getDescriptor(target.name()));
    } catch (TableNotFoundException e) {
      return Optional.empty();
    }
  }

  private Optional<TableDescriptor> marked() throws IOException {
    return descriptor().filter(this::isMarked);
  }

  private boolean isMarked(TableDescriptor copy) {
    return source.id().equals(copy.getValue(TableSchema.MIRROR_SOURCE));
  }

  /** Returns the checkpoint of a copy that this store has begun. */
  Optional<Checkpoint> checkpoint(Bookmark bookmark) throws IOException {
    return marked()
        .flatMap(copy -> bookmark.saved())
        .filter(saved -> saved.source().equals(source.id()));
  }

  /**
   * Takes up the copy where it was left, or makes one.
   *
   * @param anew whether to go over the whole table again, from the stream's end
   */
  Bookmark begin(boolean anew) throws IOException {
    Optional<TableDescriptor> copy = descriptor();
    Bookmark bookmark = Bookmark.read(target);
    if (copy.isPresent() && !isMarked(copy.get())) {
      requireUnused(copy.get());
      if (!anew
          && bookmark
              .saved()
              .filter(old -> old.source().equals(source.id()) && old.passed() == null)
              .isPresent()) {
        throw new MirrorException(
            "Table '%s' at the target has taken over from this one. --resync makes it a copy again."
                .formatted(source.table()));
      }
    }
    Shape shape = shape();
    requireObserver(shape);
    Bookmark.createTable(admin);
    Optional<Checkpoint> saved = checkpoint(bookmark);
    alterSource(
        schema -> {
          List<String> ids =
              Stream.concat(schema.mirrorTargets().stream(), Stream.of(targetId))
                  .distinct()
                  .toList();
          return (schema.changeStream().isPresent()
                  ? schema
                  : schema.withChangeStream(DEFAULT_RETENTION))
              .withMirrorTargets(ids);
        });
    if (anew || saved.isEmpty()) {
      // Before the mark, so that no checkpoint of an earlier copy ever stands beside it.
      String token =
          source.changes(new ChangeQuery().fromNow().untilNow()).next(Duration.ZERO).token();
      bookmark.save(
          new Checkpoint(
              source.id(),
              token,
              System.currentTimeMillis(),
              "",
              0,
              saved.map(Checkpoint::fence).orElse(-1L)));
    }
    if (copy.isEmpty()) {
      create(shape.fresh());
    } else {
      reshape(shape, copy.get(), bookmark, anew);
    }
    return bookmark;
  }

  /** Takes up a copy that has been begun. */
  Bookmark resume() throws IOException {
    Bookmark bookmark = Bookmark.read(target);
    if (checkpoint(bookmark).isEmpty()) {
      throw noCopy();
    }
    return bookmark;
  }

  private MirrorException noCopy() {
    return new MirrorException(
        "The target has no copy of table '%s'. If it has taken over, 'stele endmirror' ends the mirror here too."
            .formatted(source.table()));
  }

  /** Brings over what has changed in the schema. */
  void follow(Bookmark bookmark) throws IOException {
    Shape shape = shape();
    if (!shape.schema().mirrorTargets().contains(targetId)) {
      throw new MirrorException(
          "The mirror of table '" + source.table() + "' has been ended in this store.");
    }
    reshape(shape, copy(), bookmark, false);
  }

  /** Returns the target's table, and throws unless it is still a copy of this one. */
  TableDescriptor copy() throws IOException {
    return marked().orElseThrow(this::noCopy);
  }

  /** Makes the copy a table of its own, and lifts the source's limits. */
  void end() throws IOException {
    Optional<TableDescriptor> copy = marked();
    if (copy.isPresent()) {
      admin.modifyTable(
          TableDescriptorBuilder.newBuilder(copy.get())
              .removeValue(TableSchema.MIRROR_SOURCE)
              .build());
    }
    alterSource(
        schema ->
            schema.withMirrorTargets(
                schema.mirrorTargets().stream().filter(id -> !id.equals(targetId)).toList()));
  }

  Shape shape() throws IOException {
    return new Shape(source.info().schema(), source.id());
  }

  private void alterSource(UnaryOperator<TableSchema> change) throws IOException {
    TableSchema schema = source.info().schema();
    if (!change.apply(schema).equals(schema)) {
      source.store().schema().alterTable(source.table(), change::apply);
    }
  }

  private void reshape(Shape shape, TableDescriptor copy, Bookmark bookmark, boolean dropFamilies)
      throws IOException {
    TableDescriptor wanted = shape.of(copy, dropFamilies);
    if (!wanted.equals(copy)) {
      requireObserver(shape);
      if (shape.changesRules(copy)) {
        // A new rule may uncover what only one side has collected.
        bookmark.save(bookmark.get().withNewPass());
      }
      admin.modifyTable(wanted);
    }
  }

  private void create(TableDescriptor table) throws IOException {
    String namespace = target.name().getNamespaceAsString();
    if (!List.of(admin.listNamespaces()).contains(namespace)) {
      admin.createNamespace(NamespaceDescriptor.create(namespace).build());
    }
    byte[][] splits =
        source.info().tablets().stream().skip(1).map(TabletInfo::from).toArray(byte[][]::new);
    admin.createTable(table, splits);
  }

  /** A mirror deletes whatever the source lacks, so it takes over no table that holds anything. */
  private void requireUnused(TableDescriptor table) throws IOException {
    String other = table.getValue(TableSchema.MIRROR_SOURCE);
    if (other != null) {
      throw new MirrorException(
          "Table '%s' at the target is the copy of another store, %s."
              .formatted(source.table(), other));
    }
    if (!target.scan(new byte[0], new byte[0], true).isEmpty()) {
      throw new MirrorException(
          "The target has a table '%s' that holds data and is no copy of this one. Drop or truncate it there first."
              .formatted(source.table()));
    }
  }

  private void requireObserver(Shape shape) throws IOException {
    Optional<String> family = shape.needsObserver();
    if (family.isPresent()
        && admin
            .getClusterMetrics(EnumSet.of(ClusterMetrics.Option.LIVE_SERVERS))
            .getLiveServerMetrics()
            .values()
            .stream()
            .noneMatch(server -> server.getCoprocessorNames().contains(FamilyRule.OBSERVER))) {
      throw new MirrorException(
          "HBase alone cannot enforce the rule of family '%s'. Add io.stele.coprocessors.hbase.%s to the target's hbase.coprocessor.region.classes."
              .formatted(family.get(), FamilyRule.OBSERVER));
    }
  }

  @Override
  public void close() throws IOException {
    admin.close();
    target.connection().close();
  }
}
