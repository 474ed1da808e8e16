package io.stele.compat;

import io.stele.compat.ChildProcess.Outcome;
import java.io.IOException;
import java.util.List;

/** A way to run {@code stele} commands in a working directory. */
public interface Commands {
  Outcome run(String... arguments) throws IOException, InterruptedException;

  /** Runs a command that must succeed with nothing on standard error, and returns its output. */
  default String output(String... arguments) throws IOException, InterruptedException {
    return outputOf(List.of(arguments), run(arguments));
  }

  static String outputOf(List<String> command, Outcome outcome) {
    if (outcome.status() != 0 || !outcome.err().isEmpty()) {
      throw new AssertionError(command + " did not succeed quietly: " + outcome);
    }
    return outcome.out();
  }
}
