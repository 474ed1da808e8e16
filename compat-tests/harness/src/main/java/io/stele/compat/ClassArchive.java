package io.stele.compat;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A class-data archive, from which each launch of the command maps classes that are already parsed
 * and verified. A JVM ignores an archive that does not fit its jars.
 */
final class ClassArchive {
  /** On two cores, the optimizing compiler takes half of a short run. */
  static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  private static final Path LIB = Checkout.launcher().resolveSibling("target/lib");
  private static final Path COMMAND_JAR = LIB.resolve("stele-command.jar");
  private static final Path COMMAND_ARCHIVE = LIB.resolveSibling("command.jsa");

  /** A run of a few tests would not win back what the archive costs. */
  private static final int LAUNCHES_WITHOUT = 10;

  private static int launches;

  private ClassArchive() {}

  private static void write(Path archive, Path list, String jars)
      throws IOException, InterruptedException {
    Path partial = Path.of(archive + ".partial");
    run(
        ChildProcess.java(
            jars,
            List.of(
                "-Xshare:dump",
                "-XX:+UseSerialGC",
                "-XX:SharedClassListFile=" + list,
                "-XX:SharedArchiveFile=" + partial)));
    Files.move(partial, archive, ATOMIC_MOVE);
  }

  /** Returns {@code STELE_OPTS} for one more launch of this checkout's script. */
  static synchronized String commandOptions() {
    // The script splits its options at blanks.
    if (COMMAND_ARCHIVE.toString().contains(" ")) {
      return QUICK_JVM;
    }
    if (++launches > LAUNCHES_WITHOUT && !isCurrent()) {
      try (FileChannel lock = FileChannel.open(Path.of(COMMAND_ARCHIVE + ".lock"), CREATE, WRITE)) {
        if (lock.tryLock() != null && !isCurrent()) {
          archiveCommand();
        }
      } catch (IOException | InterruptedException e) {
        throw new IllegalStateException("Cannot write " + COMMAND_ARCHIVE, e);
      }
    }
    return isCurrent() ? QUICK_JVM + " -XX:SharedArchiveFile=" + COMMAND_ARCHIVE : QUICK_JVM;
  }

  private static boolean isCurrent() {
    return COMMAND_ARCHIVE.toFile().lastModified() > COMMAND_JAR.toFile().lastModified();
  }

  /** Archives what a table command, a job and a server load. */
  private static void archiveCommand() throws IOException, InterruptedException {
    Path work = Files.createTempDirectory(LIB.getParent(), "archive");
    Files.writeString(work.resolve("rows"), "r\tv\n");
    run(listed(work, "createtable", "t", "families=f"));
    run(
        listed(
            work, "mapreduce", "importtsv", "-Dimporttsv.columns=HBASE_ROW_KEY,f:q", "t", "rows"));
    Files.writeString(work.resolve("script"), "put 't', 's', 'f:q', 'v'\nscan 't'\nexit\n");
    try (Served server = new Served(listed(work, "serve"))) {
      run(listed(work, "shell", "-n", "--server", "localhost:" + server.port(), "script"));
      server.process().terminate();
      server.process().finish(Launcher.LIMIT);
    }
    Set<String> classes = new LinkedHashSet<>();
    for (String command : List.of("createtable", "mapreduce", "serve", "shell")) {
      // Later JVMs number the lines of each list, and add classes that other loaders read.
      Files.readAllLines(work.resolve(command)).stream()
          .filter(line -> !line.contains(" source: "))
          .forEach(line -> classes.add(line.replaceFirst(" id: .*", "")));
    }
    write(
        COMMAND_ARCHIVE,
        Files.write(work.resolve("classes"), classes),
        "%s:%s/application/*:%s/tools/*".formatted(COMMAND_JAR, LIB, LIB));
    try (Stream<Path> files = Files.walk(work)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    }
  }

  private static ProcessBuilder listed(Path work, String... words) {
    ProcessBuilder command = new ProcessBuilder(Checkout.launcher().toString());
    command.command().addAll(List.of(words));
    command.environment().keySet().removeIf(name -> name.startsWith("STELE_"));
    command.environment().put("STELE_OPTS", QUICK_JVM + " -XX:DumpLoadedClassList=" + words[0]);
    command.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return command.directory(work.toFile());
  }

  private static void run(ProcessBuilder command) throws IOException, InterruptedException {
    ChildProcess.Outcome outcome = ChildProcess.run(command, Launcher.LIMIT);
    if (outcome.status() != 0) {
      throw new IOException(command.command() + " failed: " + outcome);
    }
  }
}
