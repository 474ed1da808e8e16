package io.stele.coprocessors;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stele.engine.Cell;
import io.stele.engine.RowRule;
import io.stele.engine.internal.text.Unit;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Spanner's row deletion policy: a row is due when the time in one of its columns, plus some days,
 * is in the past.
 *
 * @param column the qualifier, whose bytes are this text in UTF-8
 */
public record RowDeletionPolicy(TimeSource source, String family, String column, int days)
    implements RowRule {
  /** The longest interval, about 10,000 years. */
  public static final int MAX_DAYS = 3_652_500;

  /** Checks the interval. */
  public RowDeletionPolicy {
    if (days < 0 || days > MAX_DAYS) {
      throw new IllegalArgumentException("An interval has 0 to " + MAX_DAYS + " days, not " + days);
    }
  }

  /**
   * Reads {@code OLDER_THAN(f:q, INTERVAL 30 DAY)}, {@code TTL INTERVAL '30 days' ON f:q} or {@code
   * never}, which gives no policy. Anything else throws a {@link PolicySyntaxException}.
   */
  public static Optional<RowDeletionPolicy> parse(String text) {
    return RowPolicyText.parse(text);
  }

  @Override
  public byte[] qualifier() {
    return column.getBytes(UTF_8);
  }

  @Override
  public Verdict judge(Cell newest, long time) {
    return judge(source.millis(newest.timestamp(), newest.valueLength(), newest::value), time);
  }

  /** Judges a row by the timestamp and the value of the newest cell in its column. */
  public Verdict judge(long timestamp, byte[] value, long time) {
    return judge(source.millis(timestamp, value.length, () -> value), time);
  }

  private Verdict judge(OptionalLong millis, long time) {
    if (millis.isEmpty()) {
      return Verdict.UNREADABLE;
    }
    return millis.getAsLong() < time - days * Unit.DAY.millis ? Verdict.DELETE : Verdict.KEEP;
  }

  /** Returns the policy in the {@code OLDER_THAN} form, which {@link #parse} reads back. */
  @Override
  public String toString() {
    return RowPolicyText.format(this);
  }
}
