package io.stele.compat.kills;

import io.stele.Stele;
import io.stele.compat.LocalStore;
import io.stele.engine.Batch;
import io.stele.engine.Cell;
import io.stele.engine.Family;
import io.stele.engine.GcRule;
import io.stele.engine.Maintenance;
import io.stele.engine.Parent;
import io.stele.engine.Read;
import io.stele.engine.Schema;
import io.stele.engine.SchemaException;
import io.stele.engine.Store;
import io.stele.engine.StoreOptions;
import io.stele.engine.TableSchema;
import io.stele.engine.TabletInfo;
import io.stele.engine.View;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Key;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Does random work on a store until its input ends or it is killed, and prints a line for each call
 * that has returned.
 */
final class Worker {
  static final String ROWS = "rows";
  static final String COUNTERS = "counters";
  static final String USERS = "users";
  static final String ORDERS = "orders";
  static final String RESTORED = "restored";
  static final byte[] Q = Bytes.toBytes("q");
  private static final byte[] F = Bytes.toBytes("f");

  private final int id;
  private final Store store;
  private final Random random;

  /**
   * If set, counters go through HBase's API. It takes longer to start than the rest of a worker's
   * life.
   */
  private final Table counters;

  private Worker(int id, Store store, long seed, Table counters) {
    this.id = id;
    this.store = store;
    this.random = new Random(seed);
    this.counters = counters;
  }

  /**
   * Takes the directory that holds the store, the worker's number, a seed, and whether to use
   * HBase's API.
   */
  public static void main(String[] arguments) throws IOException {
    Path directory = Path.of(arguments[0]);
    try (Store store = Stele.open(directory.resolve("stele-data"), options());
        Connection connection =
            Boolean.parseBoolean(arguments[3])
                ? ConnectionFactory.createConnection(configuration(directory))
                : null) {
      Worker worker =
          new Worker(
              Integer.parseInt(arguments[1]),
              store,
              Long.parseLong(arguments[2]),
              connection == null ? null : connection.getTable(TableName.valueOf(COUNTERS)));
      for (int number = 0; System.in.available() == 0 && number < 1_000_000; number++) {
        System.out.println(worker.step(number));
      }
    }
  }

  static StoreOptions options() {
    return new StoreOptions().memtableBytes(100_000).tabletBytes(300_000).keys(Worker::key);
  }

  private static SecretKey key(String name) {
    return new SecretKeySpec(Arrays.copyOf(Bytes.toBytes(name), 32), "AES");
  }

  /** Gives HBase's API the same keys. */
  public static final class Keys implements org.apache.hadoop.hbase.io.crypto.KeyProvider {
    @Override
    public void init(String parameters) {}

    @Override
    public Key getKey(String name) {
      return key(name);
    }

    @Override
    public Key[] getKeys(String[] names) {
      return Arrays.stream(names).map(Worker::key).toArray(Key[]::new);
    }
  }

  private static Configuration configuration(Path directory) {
    Configuration configuration = LocalStore.configuration(directory);
    configuration.set("hbase.crypto.keyprovider", Keys.class.getName());
    return configuration;
  }

  /**
   * Switches on encryption, change streams and a cold tier. The workers then rotate keys and take
   * backups too.
   */
  static void addServices(Store store) throws IOException {
    store.maintenance().encrypt("first");
    store.maintenance().setColdDirectory(store.directory().resolveSibling("cold"));
    for (String name : Replayer.TABLES) {
      store
          .schema()
          .alterTable(
              name,
              table ->
                  table.withChangeStream(Duration.ofDays(1)).withColdAfter(Duration.ofSeconds(1)));
    }
  }

  static void createTables(Store store) throws IOException {
    Family family = Family.named("f");
    store.schema().createTable(TableSchema.of(ROWS, family, Family.named("g")));
    store
        .schema()
        .createTable(TableSchema.of(COUNTERS, family.withRule(new GcRule.MaxVersions(1))));
    store
        .schema()
        .createTable(
            TableSchema.of(USERS, family).withRowPolicy("OLDER_THAN(f:q, INTERVAL 30 DAY)"));
    store.schema().createTable(TableSchema.of(ORDERS, family).withParent(new Parent(USERS, "#")));
  }

  private String step(int number) throws IOException {
    String key = id + "-" + number;
    int roll = random.nextInt(100);
    long start = System.nanoTime();
    if (roll < 30) {
      byte[] value = Bytes.toBytes(key.repeat(5));
      Batch batch =
          new Batch()
              .put(ROWS, Bytes.toBytes("a" + key), "f", Q, value)
              .put(ROWS, Bytes.toBytes("a" + key), "g", Q, value)
              .put(ROWS, Bytes.toBytes("z" + key), "f", Q, value);
      store.write(roll == 0 ? batch.fsync() : batch);
      return "put " + key;
    } else if (roll < 40) {
      boolean due = roll < 37;
      store.write(
          new Batch()
              .put(
                  USERS,
                  Bytes.toBytes(key),
                  "f",
                  Q,
                  Bytes.toBytes(due ? "2001-01-01T00:00:00Z" : "2999-01-01T00:00:00Z"))
              .put(ORDERS, Bytes.toBytes(key + "#1"), "f", Q, Q));
      return (due ? "due " : "user ") + key;
    } else if (roll < 65) {
      return timed("made", "sum", increment(), start);
    } else if (roll < 75) {
      return timed("saw", "sum", read("sum"), start);
    } else if (roll < 96) {
      long seen = read("swap");
      return timed(swap(seen) ? "made" : "passed", "swap", seen + 1, start);
    }
    try {
      return maintain(number);
    } catch (SchemaException changedMeanwhile) {
      return "raced";
    }
  }

  /** The monotonic clock is the same for all of a machine's processes. */
  private static String timed(String kind, String counter, long value, long start) {
    return String.join(
        " ",
        kind,
        counter,
        Long.toString(value),
        Long.toString(start),
        Long.toString(System.nanoTime()));
  }

  private String maintain(int number) throws IOException {
    Maintenance maintenance = store.maintenance();
    Schema schema = store.schema();
    List<TabletInfo> tablets = schema.table(ROWS).orElseThrow().tablets();
    int tablet = random.nextInt(tablets.size());
    switch (random.nextInt(maintenance.keyName().isPresent() ? 11 : 9)) {
      case 0 -> maintenance.flush();
      case 1 ->
          maintenance.compact(
              ROWS,
              each -> each.id() == tablets.get(tablet).id(),
              family -> true,
              random.nextBoolean());
      case 2 -> maintenance.compact(List.of(COUNTERS, USERS, ORDERS).get(random.nextInt(3)));
      case 3 ->
          maintenance.split(
              ROWS, Bytes.toBytes((random.nextBoolean() ? "a" : "z") + random.nextInt(id + 1)));
      case 4 ->
          maintenance.merge(
              ROWS,
              Set.copyOf(
                  List.of(tablets.get(tablet).id(), tablets.get(Math.max(0, tablet - 1)).id())));
      case 5 -> maintenance.sweep(USERS);
      case 6 -> {
        schema.alterTable(
            COUNTERS,
            table -> {
              Map<String, String> attributes = new HashMap<>(table.attributes());
              attributes.put(Integer.toString(id), Integer.toString(number));
              return table.withAttributes(attributes);
            });
        return "altered " + id + " " + number;
      }
      case 7 -> {
        schema.createSnapshot("snapshot", ROWS, Map.of());
        schema.cloneSnapshot("snapshot", "clone");
      }
      case 9 -> {
        maintenance.encrypt("key " + id + "-" + number);
        return "rotated";
      }
      case 10 -> {
        Path file = store.directory().resolveSibling(id + ".backup");
        Files.deleteIfExists(file);
        store.backup(ROWS, file);
        if (schema.table(RESTORED).isPresent()) {
          schema.dropTable(RESTORED);
        }
        store.restore(file, RESTORED);
        return "restored";
      }
      default -> {
        schema.dropSnapshot("snapshot");
        schema.dropTable("clone");
      }
    }
    return "maintained";
  }

  static long read(View view, String counter) throws IOException {
    Cell cell = view.cursor(COUNTERS, "f", new Read().row(Bytes.toBytes(counter))).next();
    return cell == null ? 0 : Bytes.toLong(cell.value());
  }

  private long read(String counter) throws IOException {
    try (View view = store.view()) {
      return read(view, counter);
    }
  }

  private long increment() throws IOException {
    if (counters != null) {
      return counters.incrementColumnValue(Bytes.toBytes("sum"), F, Q, 1);
    }
    return store.update((view, batch) -> set(batch, "sum", read(view, "sum") + 1));
  }

  /** Adds one if the counter still has a value. */
  private boolean swap(long seen) throws IOException {
    byte[] row = Bytes.toBytes("swap");
    if (counters != null) {
      CheckAndMutate.Builder check = CheckAndMutate.newBuilder(row);
      return counters
          .checkAndMutate(
              (seen == 0 ? check.ifNotExists(F, Q) : check.ifEquals(F, Q, Bytes.toBytes(seen)))
                  .build(new Put(row).addColumn(F, Q, Bytes.toBytes(seen + 1))))
          .isSuccess();
    }
    return store.update(
        (view, batch) -> read(view, "swap") == seen && set(batch, "swap", seen + 1) > 0);
  }

  private static long set(Batch batch, String counter, long value) {
    batch.put(COUNTERS, Bytes.toBytes(counter), "f", Q, Bytes.toBytes(value));
    return value;
  }
}
