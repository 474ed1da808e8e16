package io.stele.engine.internal.catalog;

import io.stele.engine.internal.io.Decoder;
import io.stele.engine.internal.io.Encoder;
import java.util.Comparator;

/**
 * A place in a change stream.
 *
 * @param position a position in the log
 * @param part {@link #LOGGED} for the record there, or the catalog version of a commit that came
 *     just before it
 * @param index counts the changes in that part
 */
public record Mark(long position, long part, long index) implements Comparable<Mark> {
  public static final long LOGGED = Long.MAX_VALUE;

  private static final Comparator<Mark> ORDER =
      Comparator.comparingLong(Mark::position)
          .thenComparingLong(Mark::part)
          .thenComparingLong(Mark::index);

  /** Returns the place before all that happened at a position. */
  public static Mark at(long position) {
    return new Mark(position, 0, 0);
  }

  public Mark next() {
    return new Mark(position, part, index + 1);
  }

  public boolean isBefore(Mark other) {
    return compareTo(other) < 0;
  }

  @Override
  public int compareTo(Mark other) {
    return ORDER.compare(this, other);
  }

  /** The part is stored one higher, so that {@link #LOGGED} takes one byte. */
  public Encoder writeTo(Encoder out) {
    return out.varint(position).varint((part + 1) & LOGGED).varint(index);
  }

  public static Mark read(Decoder in) {
    return new Mark(in.varint(), (in.varint() - 1) & LOGGED, in.varint());
  }
}
