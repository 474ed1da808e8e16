package io.stele.command.internal.tables;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stele.engine.Tally;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.util.Bytes;

/** Bytes, amounts and times as people read them. */
final class Display {
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  private Display() {}

  static Optional<String> utf8(byte[] bytes) {
    try {
      return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    } catch (CharacterCodingException binary) {
      return Optional.empty();
    }
  }

  /**
   * Returns text as it is, and anything else with {@code \xNN} escapes, as the HBase shell does.
   */
  static String bytes(byte[] bytes) {
    return utf8(bytes)
        .map(text -> text.replace("\\", "\\x5C"))
        .orElseGet(() -> Bytes.toStringBinary(bytes));
  }

  static String oneLine(String text) {
    return UNPRINTABLE
        .matcher(text)
        .replaceAll(
            found -> Matcher.quoteReplacement(Bytes.toStringBinary(found.group().getBytes(UTF_8))));
  }

  static String count(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  static String tally(Tally tally) {
    return "%s in %s, %s"
        .formatted(
            count(tally.cells(), "cell"), count(tally.rows(), "row"), count(tally.bytes(), "byte"));
  }

  /** An HBase timestamp may be too large for a long of microseconds. */
  static BigInteger micros(long millis) {
    return BigInteger.valueOf(millis).multiply(BigInteger.valueOf(1000));
  }

  static String time(long millis) {
    return Instant.ofEpochMilli(millis).toString();
  }
}
