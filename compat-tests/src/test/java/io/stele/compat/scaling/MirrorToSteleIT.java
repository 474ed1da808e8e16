package io.stele.compat.scaling;

import static io.stele.compat.scaling.Tables.table;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.stele.command.internal.mirror.Mirror;
import io.stele.command.internal.mirror.TargetSite;
import io.stele.compat.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.hbase.TableName;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MirrorToSteleIT extends MirrorContract {
  @BeforeAll
  void open(@TempDir Path directory) throws IOException {
    connect(directory, Site.embedded(directory.resolve("target")));
  }

  @AfterAll
  void close() throws IOException {
    disconnect();
  }

  @Test
  void aStoreIsNotMirroredToItself(@TempDir Path directory) throws IOException {
    here.create(table("self", "never"));
    Mirror mirror =
        new Mirror(
            store,
            "self",
            TargetSite.read(Site.write(directory, Site.embedded(store.directory()))));
    assertThatIOException().isThrownBy(mirror::verify).withMessageContaining("this store itself");
  }

  @Test
  void aSiteFileMustNameATarget(@TempDir Path directory) throws IOException {
    Path site = Site.write(directory, Map.of("hbase.client.pause", "1"));
    assertThatIOException()
        .isThrownBy(() -> TargetSite.read(site))
        .withMessageContaining("names no target");
    assertThatIOException()
        .isThrownBy(() -> TargetSite.read(directory))
        .withMessageContaining("is not a file");
    Files.writeString(site, "hbase.zookeeper.quorum=localhost");
    assertThatIOException()
        .isThrownBy(() -> TargetSite.read(site))
        .withMessageContaining("is not an hbase-site.xml");
  }

  @Test
  void aCopyThatIsRolledBackIsNoCopyAnyMore() throws Exception {
    TableName name = here.create(table("restored", "never"));
    here.put(name, "early", 1, "v");
    catchUp(name);
    there.admin().snapshot("s", name);
    here.put(name, "late", 1, "v");
    catchUp(name);
    there.admin().disableTable(name);
    there.admin().restoreSnapshot("s");
    there.admin().enableTable(name);
    assertThatIOException()
        .isThrownBy(() -> catchUp(name))
        .withMessageContaining("is no copy of this one");
  }
}
