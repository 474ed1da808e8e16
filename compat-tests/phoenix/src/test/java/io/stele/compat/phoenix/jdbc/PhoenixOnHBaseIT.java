package io.stele.compat.phoenix.jdbc;

import io.stele.compat.StandaloneHBase;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Shows that the answers which {@link PhoenixOnSteleIT} expects are those of a real HBase. */
@EnabledIfSystemProperty(named = "stele.long", matches = ".*")
class PhoenixOnHBaseIT {
  private static final Map<String, String> CODEC =
      Map.of(
          "hbase.regionserver.wal.codec",
          "org.apache.hadoop.hbase.regionserver.wal.IndexedWALEditCodec");

  @Test
  void theScriptHasTheAnswersOfHBase(@TempDir Path directory) throws Exception {
    try (StandaloneHBase hbase =
            StandaloneHBase.start(
                directory.resolve("hbase"),
                ShopScript.site(CODEC),
                Application.classPath(directory));
        Application application =
            new Application(directory.resolve("application"), ShopScript.site(hbase.address()))) {
      ShopScript.check(application, "fill", "ask", "split", "ask", "compact", "ask");
    }
  }
}
