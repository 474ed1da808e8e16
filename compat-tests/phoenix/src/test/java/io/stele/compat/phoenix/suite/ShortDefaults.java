package io.stele.compat.phoenix.suite;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Hadoop's files of settings without their prose, for the head of the class path. Phoenix parses
 * them all several times for each region that opens, which took half of the tests' time.
 */
final class ShortDefaults {
  private static final String PROSE =
      "(?s)<!--.*?-->|<description>.*?</description>|(?<=>)\\s+(?=<)";

  private ShortDefaults() {}

  static void write(Path directory) throws IOException {
    for (String project : List.of("core", "hdfs", "hdfs-rbf", "mapred", "yarn", "hbase")) {
      for (String name : List.of(project + "-default.xml", project + "-site.xml")) {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name)) {
          // A file that is absent would be sought in every jar.
          String text = in == null ? "<configuration/>" : new String(in.readAllBytes(), UTF_8);
          Files.writeString(directory.resolve(name), text.replaceAll(PROSE, ""));
        }
      }
    }
  }
}
