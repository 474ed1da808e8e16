package io.stele.compat.kills;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Checks that the calls on a counter which only ever goes up by one are linearizable. */
final class CounterHistory {
  /**
   * A call that returned.
   *
   * @param kind whether it {@code made} the value, {@code saw} it, or found that the counter had
   *     reached or {@code passed} it
   */
  record Call(String kind, long value, long start, long end) {}

  private CounterHistory() {}

  /**
   * Checks calls against the last value. Each killed process may have made one value that it never
   * reported.
   */
  static void check(List<Call> calls, long last, int kills) {
    List<Call> made = calls.stream().filter(call -> call.kind.equals("made")).toList();
    assertThat(made.stream().map(Call::value).distinct().count())
        .as("values that were made once")
        .isEqualTo(made.size());
    assertThat(last - made.size()).as("values that nobody reported").isBetween(0L, (long) kills);

    // Each value is made, then seen. No call may have ended before one that comes earlier in that
    // order began.
    List<Call> ordered = new ArrayList<>(calls);
    ordered.sort(
        Comparator.comparingLong(Call::value)
            .thenComparing(call -> !call.kind.equals("made"))
            .thenComparingLong(Call::start));
    Call latest = null;
    for (Call call : ordered) {
      assertThat(call.value).isLessThanOrEqualTo(last);
      if (latest != null && call.end - latest.start < 0) {
        throw new AssertionError(call + " ended before " + latest + " began");
      }
      if (!call.kind.equals("passed") && (latest == null || call.start - latest.start > 0)) {
        latest = call;
      }
    }
  }
}
