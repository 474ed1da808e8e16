package io.stele.bigtable.internal.data;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** A cell, as filters pass it on. */
record Item(
    String family, ByteString qualifier, long micros, ByteString value, @Nullable String label) {
  static final Comparator<ByteString> BYTES = ByteString.unsignedLexicographicalComparator();

  /** The order of a row. */
  static final Comparator<Item> ORDER =
      Comparator.comparing(Item::family)
          .thenComparing(Item::qualifier, BYTES)
          .thenComparingLong(item -> -item.micros);

  /** Takes an array that nobody will change. */
  static ByteString wrap(byte[] bytes) {
    return UnsafeByteOperations.unsafeWrap(bytes);
  }

  boolean sameColumn(Item other) {
    return family.equals(other.family) && qualifier.equals(other.qualifier);
  }
}
