package io.stele.engine.internal.cell;

import io.stele.engine.internal.text.RowText;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The rows with {@code from <= row < to}. A null {@code to} is the end of the table. */
public record RowRange(byte[] from, byte @Nullable [] to) {
  /** Every row. */
  public static final RowRange ALL = new RowRange(new byte[0], null);

  /** Returns whether {@code row} sorts before an end that may be open. */
  public static boolean below(byte[] row, byte @Nullable [] end) {
    return end == null || Arrays.compareUnsigned(row, end) < 0;
  }

  public boolean contains(byte[] row) {
    return !below(row, from) && below(row, to);
  }

  public boolean isEmpty() {
    return !below(from, to);
  }

  /** Returns the rows that are in both ranges. */
  public RowRange intersect(RowRange other) {
    return new RowRange(
        below(from, other.from) ? other.from : from,
        to != null && below(to, other.to) ? to : other.to);
  }

  @Override
  public String toString() {
    return RowText.range(from, to);
  }
}
