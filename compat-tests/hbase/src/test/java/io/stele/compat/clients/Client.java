package io.stele.compat.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.stele.compat.ChildProcess;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The HBase client that the pom has put on this JVM's class path, with none of Stele's library. */
record Client(String jar, String classPath) {
  private static final Path STELE_JARS = Path.of("../../shell-scripts/target/lib/application");

  /** Returns a client that an embedded store serves. */
  static Client ofThisRun() {
    return ofThisRun("hbase-.*client-2\\.[2-9]\\..*");
  }

  /** Returns the client, and skips the test unless its jar's name matches. */
  static Client ofThisRun(String pattern) {
    String jar = System.getProperty("client", "");
    assumeTrue(jar.matches(pattern), "-Dit.test reaches the runs on all clients");
    String classPath = System.getProperty("java.class.path");
    assertThat(List.of(classPath.split(File.pathSeparator, -1)))
        .map(entry -> Path.of(entry).getFileName().toString())
        .filteredOn(
            name ->
                name.matches(
                    "(asynchbase|hbase-(shaded-)?client|hbase-shaded-mapreduce|hbase-server|stele-(hbase|server|engine)).*"))
        .containsExactly(jar + ".jar");
    return new Client(jar, classPath);
  }

  /** Runs a class or a source file on this client and the jars that an application adds. */
  ChildProcess.Outcome runEmbedded(String program, Path store) throws Exception {
    return ChildProcess.run(
        ChildProcess.java(
            classPath + File.pathSeparator + STELE_JARS + File.separator + "*",
            List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", program, store.toString())),
        Duration.ofMinutes(5));
  }

  String version() {
    return jar.substring(jar.lastIndexOf('-') + 1);
  }

  /** Checks that a program has got to its end, on this client's version. */
  void assertDone(ChildProcess.Outcome outcome) {
    assertThat(outcome.status()).as(outcome.err()).isZero();
    assertThat(outcome.out().lines()).endsWith("Done on " + version());
  }
}
