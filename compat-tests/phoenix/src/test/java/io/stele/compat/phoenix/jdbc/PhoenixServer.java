package io.stele.compat.phoenix.jdbc;

import io.stele.compat.Deployment;
import io.stele.compat.phoenix.PhoenixJars;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** The {@code stele serve} that the manual gives for Phoenix. */
final class PhoenixServer {
  private PhoenixServer() {}

  static ProcessBuilder command(Path store, Map<String, String> settings) throws IOException {
    ProcessBuilder serve =
        Deployment.command(
            store,
            "serve",
            "--allow-coprocessor",
            "org.apache.phoenix.*",
            "--allow-coprocessor",
            "org.apache.hadoop.hbase.regionserver.IndexHalfStoreFileReaderGenerator",
            "--allow-filter",
            "org.apache.phoenix.*");
    settings.forEach((key, value) -> serve.command().add("-D" + key + "=" + value));
    serve.environment().put("STELE_CLASSPATH", PhoenixJars.classPath());
    return serve;
  }
}
