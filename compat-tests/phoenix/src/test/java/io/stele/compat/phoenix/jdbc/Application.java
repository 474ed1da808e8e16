package io.stele.compat.phoenix.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.stele.compat.ChildProcess;
import io.stele.compat.Site;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A running {@link SqlProgram}. Only its {@code hbase-site.xml} says where the data is. */
final class Application implements AutoCloseable {
  static final Duration LIMIT = Duration.ofMinutes(5);

  private final ChildProcess process;
  private int turns;
  private int answered;

  Application(Path directory, Map<String, String> site) throws IOException {
    Site.write(directory, site);
    process =
        ChildProcess.start(
            ChildProcess.quickJava(
                    classPath(directory),
                    List.of("-Duser.timezone=UTC", SqlProgram.class.getName()))
                .directory(directory.toFile()));
  }

  /** Returns a directory and this JVM's class path, less the settings of Phoenix's own tests. */
  static String classPath(Path first) {
    return Stream.concat(
            Stream.of(first.toString()),
            Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !entry.endsWith("-tests.jar") && !entry.contains("hbase-testing")))
        .collect(joining(File.pathSeparator));
  }

  /** Returns the answer to each line. */
  List<String> ask(List<String> lines) throws IOException, InterruptedException {
    for (String line : lines) {
      send(line);
    }
    String end = "end of turn " + ++turns + ".";
    send("!echo " + end);
    process.awaitOutput(SqlProgram.ANSWER + end, LIMIT);
    List<String> answers = printed(SqlProgram.ANSWER).skip(answered).limit(lines.size()).toList();
    answered += lines.size() + 1;
    return answers;
  }

  String ask(String line) throws IOException, InterruptedException {
    return ask(List.of(line)).get(0);
  }

  /** Starts writes that never end, and returns once so many have been committed. */
  void churn(int commits) throws IOException, InterruptedException {
    send("!churn");
    process.awaitOutput(SqlProgram.COMMITTED + commits + "\n", LIMIT);
  }

  /** Ends the program as {@code kill -9} does, and returns how many commits it had reported. */
  long kill() throws IOException {
    process.kill();
    return printed(SqlProgram.COMMITTED).count();
  }

  /** Lets the program end in good order, and returns its exit status. */
  int finish() throws IOException, InterruptedException {
    return process.finish(LIMIT).status();
  }

  private Stream<String> printed(String prefix) throws IOException {
    return process
        .output()
        .lines()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()));
  }

  private void send(String line) throws IOException {
    process.input().write((line + "\n").getBytes(UTF_8));
    process.input().flush();
  }

  @Override
  public void close() throws IOException {
    process.close();
  }
}
