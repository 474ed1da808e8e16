package io.stele.compat.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.Stele;
import io.stele.compat.Site;
import io.stele.engine.Store;
import io.stele.transfer.HBaseImport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;

/** One import into a store, in this process, and what it reported. */
final class Imports implements HBaseImport.Listener {
  final List<String> notes = new ArrayList<>();
  final List<String> tables = new ArrayList<>();
  final Configuration site = HBaseConfiguration.create();
  final List<String> without = new ArrayList<>();
  final Path store;
  boolean salvage;
  boolean stopped;
  String snapshot;
  String newName;
  Consumer<String> onProgress = text -> {};

  Imports(Path store) {
    this.store = store;
  }

  Imports from(Object root, String... names) throws IOException {
    new HBaseImport(
            new HBaseImport.Request(
                root.toString(), List.of(names), snapshot, newName, without, salvage, stopped),
            this)
        .run(site, store);
    return this;
  }

  Connection connect() throws IOException {
    Configuration conf = new Configuration(site);
    Site.embedded(store).forEach(conf::set);
    return ConnectionFactory.createConnection(conf);
  }

  Answers answers(String table) throws IOException {
    try (Connection connection = connect()) {
      return Answers.of(connection, table);
    }
  }

  /** Asserts that an import fails, and leaves neither a table nor a file of one. */
  void assertRefused(Object root, String table, String... words) throws IOException {
    assertThatThrownBy(() -> from(root, table))
        .isInstanceOf(IOException.class)
        .hasMessageContainingAll(words);
    if (Files.exists(store)) {
      assertThat(store.resolve("tablets")).isEmptyDirectory();
      try (Store opened = Stele.open(store)) {
        assertThat(opened.schema().tables()).isEmpty();
      }
    }
  }

  @Override
  public void progress(String text) {
    onProgress.accept(text);
  }

  @Override
  public void note(String text) {
    notes.add(text);
  }

  @Override
  public void arrived(HBaseImport.Arrival table) {
    tables.add(table.table());
  }
}
