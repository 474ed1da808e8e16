package io.stele.gateways.internal.rest;

import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.hbase.thirdparty.com.google.gson.stream.JsonReader;

/**
 * Keeps all but the first piece of each long string from a {@link JsonReader}, which would collect
 * it in one array of up to twice its size. A small heap may have no gap for that.
 */
final class PiecewiseJson extends Reader {
  private static final int AFTER_BACKSLASH = -1;

  private final Reader text;

  /** The further pieces of the strings that have any, by the number of the string. */
  private final Map<Long, List<String>> tails = new HashMap<>();

  private final StringBuilder piece = new StringBuilder();
  private long stringsRead;
  private long stringsTaken;
  private boolean inString;
  private boolean inTail;
  private int length;

  /** How many digits of an escape are still to come. */
  private int escape;

  PiecewiseJson(Reader text) {
    this.text = text;
  }

  /** Returns the pieces of a string. It must be told each name and string that was parsed. */
  List<String> pieces(String first) {
    List<String> all = new ArrayList<>(List.of(first));
    all.addAll(Objects.requireNonNullElse(tails.remove(++stringsTaken), List.of()));
    return all;
  }

  @Override
  public int read(char[] into, int offset, int most) throws IOException {
    int kept = 0;
    while (kept == 0 && most > 0) {
      int count = text.read(into, offset, most);
      if (count < 0) {
        return count;
      }
      for (int i = offset; i < offset + count; i++) {
        if (passes(into[i])) {
          into[offset + kept++] = into[i];
        }
      }
    }
    return kept;
  }

  private boolean passes(char next) throws IOException {
    if (next == '"' && escape == 0) {
      endPiece();
      inString = !inString;
      inTail = false;
      stringsRead += inString ? 1 : 0;
    } else if (inString) {
      if (length >= Model.PIECE_CHARS && escape == 0) {
        endPiece();
        inTail = true;
      }
      length++;
      escape =
          switch (escape) {
            case 0 -> next == '\\' ? AFTER_BACKSLASH : 0;
            case AFTER_BACKSLASH -> next == 'u' ? 4 : 0;
            default -> escape - 1;
          };
      if (inTail) {
        piece.append(next);
      }
    }
    return !inTail;
  }

  private void endPiece() throws IOException {
    if (inTail) {
      String plain = new JsonReader(new StringReader("\"" + piece + "\"")).nextString();
      tails.computeIfAbsent(stringsRead, unused -> new ArrayList<>()).add(plain);
      piece.setLength(0);
    }
    length = 0;
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
