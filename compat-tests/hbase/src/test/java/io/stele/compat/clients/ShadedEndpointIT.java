package io.stele.compat.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.stele.compat.ChildProcess;
import io.stele.compat.ChildProcess.Outcome;
import io.stele.compat.Deployment;
import io.stele.compat.Served;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link EndpointCaller} on a jar that has moved protobuf to another package. */
@Tag("slow")
class ShadedEndpointIT {
  private static final Path SOURCES = Path.of("src/test/java/io/stele/compat/clients");
  private static final String CALLER = SOURCES.resolve("EndpointCaller.java").toString();
  private static final String[] ALL_ANSWERS = {
    "wrote plain", "wrote hosted", "one z", "batch [a, z]", "async a"
  };

  @TempDir Path directory;

  @Test
  void aClientCallsAServersEndpointAndIsToldWhatItLacksToRunItself() throws Exception {
    Client client = Client.ofThisRun("hbase-shaded-client-2.*");
    Path store = directory.resolve("store");
    ProcessBuilder serve =
        Deployment.command(
            store, "serve", "--allow-coprocessor", "io.stele.compat.clients.FirstRow");
    serve
        .environment()
        .put("STELE_CLASSPATH", Path.of("target/test-classes").toAbsolutePath().toString());
    try (Served server = new Served(serve)) {
      Outcome served =
          ChildProcess.run(
              ChildProcess.quickJava(
                  client.classPath(), List.of(CALLER, Integer.toString(server.zooKeeperPort()))),
              Duration.ofMinutes(5));
      client.assertDone(served);
      assertThat(served.out().lines()).startsWith(ALL_ANSWERS);
    }
    Outcome embedded = client.runEmbedded(CALLER, store);
    client.assertDone(embedded);
    assertThat(embedded.out())
        .matches("wrote plain\nrefused: .*org.apache.hbase:hbase-server.*\nDone.*\n");
  }

  @Test
  void aShadedJarWithTheServersClassesRunsTheEndpointEmbedded() throws Exception {
    Client stock = Client.ofThisRun("hbase-shaded-mapreduce-.*");
    Path source = directory.resolve("FirstRow.java");
    Files.writeString(
        source,
        Files.readString(SOURCES.resolve("FirstRow.java"))
            .replace("com.google.protobuf", "org.apache.hadoop.hbase.shaded.com.google.protobuf"));
    Path classes = directory.resolve("classes");
    assertThat(
            ToolProvider.findFirst("javac")
                .orElseThrow()
                .run(
                    System.out,
                    System.err,
                    "-proc:none",
                    "-cp",
                    stock.classPath(),
                    "-d",
                    classes.toString(),
                    source.toString()))
        .isZero();
    Client client = new Client(stock.jar(), classes + File.pathSeparator + stock.classPath());
    Outcome outcome = client.runEmbedded(CALLER, directory.resolve("store"));
    client.assertDone(outcome);
    assertThat(outcome.out().lines()).startsWith(ALL_ANSWERS);
  }
}
