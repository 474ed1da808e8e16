package io.stele.compat.kills;

import io.stele.Stele;
import io.stele.engine.Batch;
import io.stele.engine.Change;
import io.stele.engine.ChangeQuery;
import io.stele.engine.ChangeReader;
import io.stele.engine.Family;
import io.stele.engine.GcRule;
import io.stele.engine.Store;
import io.stele.engine.TableSchema;
import io.stele.engine.View;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.hbase.util.Bytes;

/** Replays a store's change streams into another store, until its input ends or it is killed. */
final class Replayer {
  static final List<String> TABLES =
      List.of(Worker.ROWS, Worker.COUNTERS, Worker.USERS, Worker.ORDERS);
  private static final String TOKENS = "tokens";

  private Replayer() {}

  /** Takes the directory that holds both stores. */
  public static void main(String[] arguments) throws IOException {
    Path directory = Path.of(arguments[0]);
    try (Store source = Stele.open(directory.resolve("stele-data"), Worker.options());
        Store copy = Stele.open(directory.resolve("copy"))) {
      while (System.in.available() == 0) {
        catchUp(source, copy, System.out::println);
      }
    }
  }

  /** Makes tables that collect nothing by themselves. */
  static void createTables(Store copy) throws IOException {
    for (String table : TABLES) {
      copy.schema().createTable(TableSchema.of(table, Family.named("f"), Family.named("g")));
    }
    copy.schema()
        .createTable(TableSchema.of(TOKENS, Family.named("f").withRule(new GcRule.MaxVersions(1))));
  }

  /** Applies each change, then stores its token. A kill between the two makes it come again. */
  static void catchUp(Store source, Store copy, Consumer<String> report) throws IOException {
    for (String table : TABLES) {
      ChangeQuery query = new ChangeQuery().untilNow();
      try (View view = copy.view()) {
        view.get(TOKENS, Bytes.toBytes(table))
            .ifPresent(
                row -> query.from(Bytes.toString(row.versions("f", Worker.Q).get(0).value())));
      }
      for (ChangeReader reader = source.changes(table, query);
          reader.next(Duration.ZERO) instanceof Change change; ) {
        change.applyTo(copy, table);
        copy.write(
            new Batch()
                .put(TOKENS, Bytes.toBytes(table), "f", Worker.Q, Bytes.toBytes(change.token())));
        report.accept("replayed " + change.kind());
      }
    }
  }
}
