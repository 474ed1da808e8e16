package io.stele.engine;

import static io.stele.engine.Stores.F;
import static io.stele.engine.Stores.Q;
import static io.stele.engine.Stores.bytes;

import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;

/** Steady work on a fixed set of rows, which leaves all maintenance to the store. */
final class Churn {
  private static final String TABLE = "churn";
  private static final int ROWS = 2000;
  private static final Random RANDOM = new Random(Endurance.SEED);

  /** The seed of each row's value, or 0 if it has none. */
  private static final long[] SEEDS = new long[ROWS];

  private Churn() {}

  /** Goes on from where the last call ended, and throws if a read is wrong. */
  static void run(Store store, Duration time) throws IOException {
    if (store.schema().table(TABLE).isEmpty()) {
      store
          .schema()
          .createTable(
              TableSchema.of(TABLE, Family.named(F))
                  .withUpkeep(new Upkeep(true, true, true, 1 << 20)));
    }
    for (long end = System.nanoTime() + time.toNanos(); end - System.nanoTime() > 0; ) {
      int number = RANDOM.nextInt(ROWS);
      byte[] row = bytes("r" + number);
      try (View view = store.view(Duration.ofMinutes(1))) {
        Read read =
            RANDOM.nextBoolean() ? new Read().row(row) : new Read().rows(row, Read.after(row));
        Cell cell = view.cursor(TABLE, F, read).next();
        if (!Arrays.equals(cell == null ? null : cell.value(), value(SEEDS[number]))) {
          throw new IOException("Row " + number + " was read back wrong");
        }
      }
      SEEDS[number] = RANDOM.nextInt(10) == 0 ? 0 : RANDOM.nextLong();
      Batch batch = new Batch().eraseFamily(TABLE, row, F);
      store.write(SEEDS[number] == 0 ? batch : batch.put(TABLE, row, F, Q, value(SEEDS[number])));
    }
  }

  /** Half of a value is zeros, so that blocks are compressed and cached. */
  private static byte[] value(long seed) {
    byte[] noise = new byte[500];
    new Random(seed).nextBytes(noise);
    return seed == 0 ? null : Arrays.copyOf(noise, 1000);
  }
}
