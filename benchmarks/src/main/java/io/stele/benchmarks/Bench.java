package io.stele.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** What every benchmark command has: a place for its data, and one for its results. */
final class Bench {
  @Spec(Spec.Target.MIXEE)
  @SuppressWarnings("NullAway.Init") // picocli sets it
  private CommandSpec spec;

  @Option(names = "--dir", description = "Where the data goes until the run ends.")
  private Path parent = Path.of(System.getProperty("java.io.tmpdir"));

  CommandLine commandLine() {
    return spec.commandLine();
  }

  Scratch scratch() throws IOException {
    return Scratch.under(parent);
  }

  String machine() throws IOException {
    return "Machine: " + Machine.describe(parent) + ".";
  }

  /** Prints a row of a table of results. */
  @SuppressWarnings("AnnotateFormatMethod")
  void print(String title, String format, Object... figures) {
    commandLine()
        .getOut()
        .println("| " + title + " | " + String.format(Locale.ROOT, format, figures) + " |");
  }
}
