package io.stele.compat.phoenix;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The jars that Phoenix adds to the class path of HBase or of the {@code stele} command. */
public final class PhoenixJars {
  private PhoenixJars() {}

  public static String classPath() throws IOException {
    return Files.readString(Path.of("target", "phoenix.classpath"));
  }
}
