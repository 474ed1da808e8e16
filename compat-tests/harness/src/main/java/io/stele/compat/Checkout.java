package io.stele.compat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What the build has made in the checkout that these classes come from. */
public final class Checkout {
  /** The classes are a jar or a directory in the module's {@code target}. */
  static final Path ROOT =
      Path.of(
              URI.create(
                  Checkout.class.getProtectionDomain().getCodeSource().getLocation().toString()))
          .resolveSibling("../../..")
          .normalize();

  private Checkout() {}

  /** Returns the {@code stele} script. */
  public static Path launcher() {
    return ROOT.resolve("shell-scripts/stele");
  }

  /** Returns the jar of coprocessors for an HBase cluster. */
  public static Path clusterJar() throws IOException {
    try (Stream<Path> files = Files.list(ROOT.resolve("coprocessors/target"))) {
      return files
          .filter(file -> file.toString().endsWith("-hbase.jar"))
          .findFirst()
          .orElseThrow(() -> new IOException("Package the coprocessors first"));
    }
  }
}
