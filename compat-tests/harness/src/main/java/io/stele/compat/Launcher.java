package io.stele.compat;

import io.stele.compat.ChildProcess.Outcome;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The real {@code stele} script, run in a working directory. */
public record Launcher(Path script, Path workingDirectory) implements Commands {
  public static final Path CHECKOUT = Checkout.ROOT;

  public static final Duration LIMIT = Duration.ofMinutes(5);

  /** The class path of the programs that tests hand to {@code stele run}. */
  public static final String PROGRAMS =
      CHECKOUT.resolve("compat-tests/target/test-classes").toString();

  public Launcher(Path workingDirectory) {
    this(Checkout.launcher(), workingDirectory);
  }

  /** Returns the class path of Google's Bigtable client, and of the test programs that use it. */
  static String bigtableClassPath() throws IOException {
    Path target = CHECKOUT.resolve("bigtable/target");
    return target.resolve("test-classes")
        + File.pathSeparator
        + Files.readString(target.resolve("test.classpath"));
  }

  public ProcessBuilder command(String... arguments) {
    List<String> words = new ArrayList<>(List.of(script.toString()));
    words.addAll(List.of(arguments));
    ProcessBuilder command = new ProcessBuilder(words).directory(workingDirectory.toFile());
    command.environment().keySet().removeIf(name -> name.startsWith("STELE_"));
    command
        .environment()
        .put(
            "STELE_OPTS",
            script.equals(Checkout.launcher())
                ? ClassArchive.commandOptions()
                : ClassArchive.QUICK_JVM);
    command.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return command;
  }

  @Override
  public Outcome run(String... arguments) throws IOException, InterruptedException {
    return ChildProcess.run(command(arguments), LIMIT);
  }

  /** Like {@link #output(String...)}, for a command that the caller has adjusted. */
  public static String output(ProcessBuilder command) throws IOException, InterruptedException {
    return Commands.outputOf(command.command(), ChildProcess.run(command, LIMIT));
  }

  /** Runs commands that must succeed in {@code stele shell -n}, and returns its output. */
  public String shell(String commands) throws IOException, InterruptedException {
    Path input = Files.writeString(Files.createTempFile("stele-shell", ".rb"), commands);
    try {
      return output(command("shell", "-n").redirectInput(input.toFile()));
    } finally {
      Files.delete(input);
    }
  }
}
