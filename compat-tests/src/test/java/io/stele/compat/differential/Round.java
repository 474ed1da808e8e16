package io.stele.compat.differential;

import java.io.IOException;
import java.util.UUID;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;

/** Some thousands of calls on a new table. A round depends only on the seed and its number. */
final class Round {
  static final int CALLS = 2500;

  private static final int FIRST_PUTS = 40;

  private final long seed;
  private final int number;
  private final Tally tally;
  private final Dice dice;
  private final Transcript transcript = new Transcript();

  Round(long seed, int number, Tally tally) {
    this.seed = seed;
    this.number = number;
    this.tally = tally;
    this.dice = new Dice(seed, number);
  }

  /** Makes the calls, and throws an {@link AssertionError} at the first difference. */
  void play(Connection hbaseConnection, Connection embeddedConnection, Connection servedConnection)
      throws IOException, InterruptedException {
    TableName name = TableName.valueOf("t" + UUID.randomUUID());
    try (Side hbase = Side.create(hbaseConnection, name, dice);
        Side embedded = Side.create(embeddedConnection, name, dice);
        Side served = Side.create(servedConnection, name, dice)) {
      RandomCalls calls = new RandomCalls(dice);
      boolean mayCompact = Avoided.allowsCompaction(dice);
      for (int step = 0; step < CALLS; step++) {
        Call call = step < FIRST_PUTS ? calls.put(dice.row()) : calls.next();
        mayCompact &=
            !Avoided.leavesScannerOpen(call, compare(step, call, hbase, embedded, served));
        if (dice.below(CALLS / 3) == 0 && mayCompact) {
          hbase.compact();
          embedded.compact();
          served.compact();
          tally.count("major compactions");
        }
      }
    }
  }

  /** Returns HBase's outcome. */
  private Object compare(int step, Call call, Side hbase, Side embedded, Side served)
      throws InterruptedException {
    if (call.writes()) {
      transcript.beginWrite(step);
    }
    Object expected = call.outcome(hbase.table());
    Object actual = call.outcome(embedded.table());
    Object overRpc = call.outcome(served.table());
    if (call.writes()) {
      transcript.endWrite();
    }
    expect(step, call, expected, "embedded", actual);
    expect(step, call, expected, "over RPC", overRpc);
    tally.count(call, actual, embedded.table());
    return expected;
  }

  private void expect(int step, Call call, Object expected, String how, Object actual) {
    String hbaseAnswer = transcript.of(Avoided.blur(call, expected));
    String steleAnswer = transcript.of(Avoided.blur(call, actual));
    if (!hbaseAnswer.equals(steleAnswer)) {
      throw new AssertionError(
          """
          Seed %d, round %d, step %d: the answers differ, %s
          families: %s
          splits: %s
          call: %s %s
          HBase: %s
          Stele: %s"""
              .formatted(
                  seed,
                  number,
                  step,
                  how,
                  dice.families.stream().map(f -> f.toStringCustomizedValues()).toList(),
                  transcript.of(dice.splits),
                  call.method(),
                  transcript.of(call.argument()),
                  hbaseAnswer,
                  steleAnswer),
          actual instanceof Throwable thrown ? thrown : null);
    }
  }
}
