package io.stele.compat.scaling;

import io.stele.Stele;
import io.stele.compat.Site;
import io.stele.engine.Store;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.hadoop.hbase.TableName;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedPoliciesIT extends PolicyContract {
  private Store store;

  @BeforeAll
  void open(@TempDir Path directory) throws IOException {
    side = Tables.at(Site.embedded(directory));
    store = Stele.open(directory);
  }

  @AfterAll
  void close() throws IOException {
    side.close();
    store.close();
  }

  @Override
  void sweep(TableName table) throws IOException {
    store.maintenance().sweep(table.getNameAsString());
  }
}
