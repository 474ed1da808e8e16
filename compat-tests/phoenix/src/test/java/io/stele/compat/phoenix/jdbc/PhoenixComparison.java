package io.stele.compat.phoenix.jdbc;

import io.stele.compat.ChildProcess;
import io.stele.compat.Deployment;
import io.stele.compat.Site;
import io.stele.compat.StandaloneHBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.hbase.thirdparty.com.google.common.io.MoreFiles;
import org.apache.hbase.thirdparty.com.google.common.io.RecursiveDeleteOption;

/** Runs {@link SqlWorkload} on Stele and on a real HBase, for {@code benchmarks/run phoenix}. */
public final class PhoenixComparison {
  private static final String ROWS = "1000000";
  private static final String ROUND_MILLIS = "2000";

  private PhoenixComparison() {}

  public static void main(String[] arguments) throws Exception {
    Path directory = Files.createTempDirectory("stele-phoenix");
    try {
      Map<String, Double> stele;
      try (Deployment store = Deployment.embedded(directory.resolve("store"))) {
        stele = measure(directory.resolve("embedded"), store.settings());
      }
      Map<String, Double> hbase;
      try (StandaloneHBase server =
          StandaloneHBase.start(
              directory.resolve("hbase"), Map.of(), Application.classPath(directory))) {
        hbase = measure(directory.resolve("client"), server.address());
      }
      System.out.println("| Work | Stele | HBase | × HBase |\n|---|---:|---:|---:|");
      stele.forEach(
          (work, seconds) ->
              System.out.printf(
                  Locale.ROOT,
                  "| %s | %s | %s | %.1f |%n",
                  work,
                  show(seconds),
                  show(hbase.get(work)),
                  hbase.get(work) / seconds));
    } finally {
      MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }

  private static String show(double seconds) {
    return seconds < 0.01
        ? String.format(Locale.ROOT, "%,.0f a second", 1 / seconds)
        : String.format(Locale.ROOT, "%.2f s", seconds);
  }

  private static Map<String, Double> measure(Path directory, Map<String, String> site)
      throws IOException, InterruptedException {
    Site.write(directory, site);
    ChildProcess.Outcome outcome =
        ChildProcess.run(
            ChildProcess.java(
                Application.classPath(directory),
                List.of(
                    "-Xmx2g",
                    "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
                    "--add-opens=java.base/java.nio=ALL-UNNAMED",
                    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                    SqlWorkload.class.getName(),
                    ROWS,
                    ROUND_MILLIS)),
            Duration.ofMinutes(15));
    if (outcome.status() != 0) {
      throw new IOException("The workload failed: " + outcome.err());
    }
    Map<String, Double> seconds = new LinkedHashMap<>();
    outcome
        .out()
        .lines()
        .map(line -> line.split("=", 2))
        .filter(parts -> parts.length == 2)
        .forEach(parts -> seconds.put(parts[0], Double.parseDouble(parts[1])));
    return seconds;
  }
}
