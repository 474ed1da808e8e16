package io.stele.gateways.internal.rest;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.hbase.thirdparty.com.google.common.base.Ascii;
import org.apache.hbase.thirdparty.com.google.common.base.CharMatcher;
import org.apache.hbase.thirdparty.com.google.common.primitives.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A request's body, or a part of it, whether it came as JSON or as XML. A field is a member of an
 * object, an attribute or a child element. It has several values if it is an array or is repeated.
 */
final class Model {
  /** A long text is kept in pieces of about this size, which need no large gap in the heap. */
  static final int PIECE_CHARS = 64 << 10;

  private final Map<String, List<Model>> fields = new LinkedHashMap<>(4);
  private @Nullable List<String> text;

  static Model of(String text) {
    return of(List.of(text));
  }

  static Model of(List<String> pieces) {
    Model value = new Model();
    value.setText(pieces);
    return value;
  }

  void setText(List<String> pieces) {
    text = List.copyOf(pieces);
  }

  void add(String name, Model value) {
    fields.computeIfAbsent(name, unused -> new ArrayList<>(1)).add(value);
  }

  Set<String> names() {
    return fields.keySet();
  }

  /** Refuses any other fields, since one that was misspelt would change the answer unnoticed. */
  Model only(String... known) {
    for (String name : fields.keySet()) {
      if (!Arrays.asList(known).contains(name)) {
        throw new IllegalArgumentException(
            "The field '%s' is unknown. There are %s.".formatted(name, String.join(", ", known)));
      }
    }
    if (text != null
        && !text.stream().allMatch(String::isBlank)
        && !Arrays.asList(known).contains("$")) {
      throw new IllegalArgumentException(
          "Expected the fields " + String.join(", ", known) + ", and not text");
    }
    return this;
  }

  boolean has(String name) {
    return fields.containsKey(name);
  }

  List<Model> all(String name) {
    return fields.getOrDefault(name, List.of());
  }

  Model one(String name) {
    if (all(name).size() != 1) {
      throw new IllegalArgumentException(
          "Expected one '%s', but got %d".formatted(name, all(name).size()));
    }
    return all(name).get(0);
  }

  /** Returns whether it is a string, a number, a flag, or an element with nothing but text. */
  boolean isText() {
    return text != null && fields.isEmpty();
  }

  String text() {
    return String.join("", pieces());
  }

  private List<String> pieces() {
    if (text == null || !fields.isEmpty()) {
      throw new IllegalArgumentException(
          "Expected a plain value, and not one with the fields " + names());
    }
    return text;
  }

  String text(String name) {
    return one(name).text();
  }

  /**
   * Returns a cell's value, which is {@code $} in JSON and the element's text in XML. It works
   * once, so that the text does not stay on the heap during the write.
   */
  byte[] takeContent() {
    byte[] value = text != null && !has("$") ? decode(text) : bytes("$");
    text = null;
    fields.remove("$");
    return value;
  }

  byte[] bytes() {
    return decode(pieces());
  }

  byte[] bytes(String name) {
    return one(name).bytes();
  }

  byte @Nullable [] bytesOrNull(String name) {
    return has(name) ? bytes(name) : null;
  }

  /** The {@code base64} command breaks lines, and XML is often indented. */
  private static byte[] decode(List<String> pieces) {
    try {
      List<byte[]> parts = new ArrayList<>();
      String rest = "";
      for (String piece : pieces) {
        // Whole groups of four, but for the last, which alone may be padded.
        int whole = Math.max(0, rest.length() - 1) / 4 * 4;
        if (rest.lastIndexOf('=', whole - 1) >= 0) {
          throw new IllegalArgumentException("Padding before the end");
        }
        parts.add(Base64.getDecoder().decode(rest.substring(0, whole)));
        rest = rest.substring(whole) + CharMatcher.whitespace().removeFrom(piece);
      }
      parts.add(Base64.getDecoder().decode(rest));
      return Bytes.concat(parts.toArray(byte[][]::new));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Keys, columns and values are in Base64, unlike '"
              + Ascii.truncate(pieces.get(0), 50, "...")
              + "'",
          e);
    }
  }

  long number(String name, long absent) {
    return has(name) ? Long.parseLong(text(name).strip()) : absent;
  }

  int integer(String name) {
    return Integer.parseInt(text(name).strip());
  }

  int integer(String name, int absent) {
    return has(name) ? integer(name) : absent;
  }

  boolean flag(String name, boolean absent) {
    return !has(name)
        ? absent
        : switch (text(name).strip().toLowerCase(Locale.ROOT)) {
          case "true", "1" -> true;
          case "false", "0" -> false;
          default -> throw new IllegalArgumentException("'" + name + "' is true or false");
        };
  }
}
