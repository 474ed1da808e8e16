package io.stele.coprocessors;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** How a row deletion policy reads a time from a cell. Units are never guessed. */
public enum TimeSource {
  /** ISO-8601 text: a date, or a date and a time, in UTC unless it has an offset. */
  TEXT,
  /** Seconds since the epoch, in 8 big-endian bytes. */
  TIMESTAMP_SECONDS,
  /** Milliseconds since the epoch, in 8 big-endian bytes. */
  TIMESTAMP_MILLIS,
  /** Microseconds since the epoch, in 8 big-endian bytes. */
  TIMESTAMP_MICROS,
  /** The cell's own timestamp. */
  WRITE_TIME;

  private static final int LONGEST_TEXT = 64;

  // What Instant prints, with 0 for any digit.
  private static final String SECONDS_FORM = "0000-00-00T00:00:00Z";
  private static final String MILLIS_FORM = "0000-00-00T00:00:00.000Z";

  private static final DateTimeFormatter ISO_8601 =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .optionalStart()
          .appendLiteral('T')
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .optionalStart()
          .parseLenient()
          .appendOffset("+HH", "Z")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  /** Returns a cell's time in milliseconds since the epoch, unless it cannot be read. */
  OptionalLong millis(long timestamp, int valueLength, Supplier<byte[]> value) {
    if (this == WRITE_TIME) {
      return OptionalLong.of(timestamp);
    }
    if (this == TEXT) {
      return valueLength > LONGEST_TEXT ? OptionalLong.empty() : parse(value.get());
    }
    if (valueLength != Long.BYTES) {
      return OptionalLong.empty();
    }
    long number = ByteBuffer.wrap(value.get()).getLong();
    return OptionalLong.of(
        switch (this) {
          // The conversion saturates where a product would wrap around into the past.
          case TIMESTAMP_SECONDS -> TimeUnit.SECONDS.toMillis(number);
          case TIMESTAMP_MICROS -> Math.floorDiv(number, 1000);
          default -> number;
        });
  }

  private static OptionalLong parse(byte[] text) {
    try {
      if (fits(text, SECONDS_FORM) || fits(text, MILLIS_FORM)) {
        // The formatter would take half of a sweep's time.
        LocalDateTime time =
            LocalDateTime.of(
                number(text, 0, 4),
                number(text, 5, 7),
                number(text, 8, 10),
                number(text, 11, 13),
                number(text, 14, 16),
                number(text, 17, 19));
        return OptionalLong.of(
            time.toEpochSecond(ZoneOffset.UTC) * 1000 + number(text, 20, text.length - 1));
      }
      // SQL and RFC 3339 put a space between the date and the time.
      TemporalAccessor parsed = ISO_8601.parse(new String(text, UTF_8).strip().replace(' ', 'T'));
      LocalTime time =
          Objects.requireNonNullElse(parsed.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT);
      ZoneOffset offset =
          Objects.requireNonNullElse(parsed.query(TemporalQueries.offset()), ZoneOffset.UTC);
      return OptionalLong.of(LocalDate.from(parsed).atTime(time).toInstant(offset).toEpochMilli());
    } catch (DateTimeException | ArithmeticException unreadable) {
      return OptionalLong.empty();
    }
  }

  private static boolean fits(byte[] text, String form) {
    boolean fits = text.length == form.length();
    for (int i = 0; fits && i < text.length; i++) {
      fits = form.charAt(i) == '0' ? text[i] >= '0' && text[i] <= '9' : text[i] == form.charAt(i);
    }
    return fits;
  }

  private static int number(byte[] digits, int from, int to) {
    int number = 0;
    for (int i = from; i < to; i++) {
      number = number * 10 + digits[i] - '0';
    }
    return number;
  }
}
