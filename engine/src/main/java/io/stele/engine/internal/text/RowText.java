package io.stele.engine.internal.text;

import org.jspecify.annotations.Nullable;

/** Rows as messages show them, in printable ASCII. */
public final class RowText {
  private RowText() {}

  /** Describes {@code from <= row < to}. A null {@code to} is the table's end. */
  public static String range(byte[] from, byte @Nullable [] to) {
    return "rows from "
        + (from.length == 0 ? "the start" : quote(from))
        + (to == null ? " to the end" : " to before " + quote(to));
  }

  private static String quote(byte[] row) {
    StringBuilder text = new StringBuilder("'");
    for (byte each : row) {
      boolean plain = each >= ' ' && each <= '~' && each != '\\' && each != '\'';
      text.append(plain ? Character.toString(each) : "\\x%02X".formatted(each));
    }
    return text.append('\'').toString();
  }
}
