package io.stele.engine;

/**
 * The sizes that a store refuses to go past. Some follow the heap, so that a refusal comes before
 * an {@link OutOfMemoryError}.
 */
public final class Limits {
  /** The most bytes in one batch under any heap. */
  public static final int BATCH_BYTES = 1 << 30;

  /** The most tablets in one store, and so the most tables. */
  public static final int TABLETS = 100_000;

  private static final long HEAP = Runtime.getRuntime().maxMemory();

  /** Any heap takes HBase's largest default cell. */
  private static final long FLOOR = 11 << 20;

  /** A flush holds a cell four times over, and a compaction once more for each file. */
  private static final long CELL_BYTES_HERE = Math.min(BATCH_BYTES, Math.max(FLOOR, HEAP / 8));

  private static final long BATCH_BYTES_HERE = Math.min(BATCH_BYTES, Math.max(FLOOR, HEAP / 4));

  private Limits() {}

  /**
   * Throws an {@link IllegalArgumentException} if a qualifier and a value of this size are too
   * large to write.
   */
  public static void checkCell(long bytes) {
    if (bytes > CELL_BYTES_HERE) {
      throw tooLarge("cell", bytes, CELL_BYTES_HERE, "an eighth");
    }
  }

  /** Throws an {@link IllegalArgumentException} if a batch of this size is too large to write. */
  public static void checkBatch(long bytes) {
    if (bytes > BATCH_BYTES_HERE) {
      throw tooLarge("write", bytes, BATCH_BYTES_HERE, "a quarter");
    }
  }

  private static IllegalArgumentException tooLarge(
      String what, long bytes, long limit, String share) {
    return new IllegalArgumentException(
        "A "
            + what
            + " of "
            + bytes
            + " bytes or more is over the limit of "
            + limit
            + (limit == BATCH_BYTES
                ? ". Split it."
                : ", which is " + share + " of the heap. Split it, or raise -Xmx."));
  }
}
