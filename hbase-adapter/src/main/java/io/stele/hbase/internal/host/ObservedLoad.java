package io.stele.hbase.internal.host;

import io.stele.engine.access.Role;
import io.stele.hbase.internal.host.ObserverChain.Hook;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.region.LoadHooks;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.coprocessor.BulkLoadObserver;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;

/** Calls the hooks of bulk loads into one table. */
record ObservedLoad(HostedOperations calls, TableHandle client) implements LoadHooks {
  @Override
  public void prepare(byte[] row) throws IOException {
    run(row, RegionCoprocessor::getBulkLoadObserver, BulkLoadObserver::prePrepareBulkLoad);
  }

  @Override
  public void beforeFiles(byte[] row, List<Pair<byte[], String>> files) throws IOException {
    run(row, RegionCoprocessor::getRegionObserver, (o, c) -> o.preBulkLoadHFile(c, files));
  }

  /** The store keeps no HFiles, so the final paths are the given ones, which are still there. */
  @Override
  public void afterFiles(byte[] row, List<Pair<byte[], String>> files, boolean loaded)
      throws IOException {
    Map<byte[], List<Path>> paths = new TreeMap<>(Bytes.BYTES_COMPARATOR);
    for (Pair<byte[], String> file : files) {
      paths
          .computeIfAbsent(file.getFirst(), family -> new ArrayList<>())
          .add(new Path(file.getSecond()));
    }
    run(
        row,
        RegionCoprocessor::getRegionObserver,
        (o, c) -> o.postBulkLoadHFile(c, files, loaded ? paths : null));
  }

  @Override
  public void cleanUp(byte[] row) throws IOException {
    run(row, RegionCoprocessor::getBulkLoadObserver, BulkLoadObserver::preCleanupBulkLoad);
  }

  private <O> void run(
      byte[] row,
      Function<RegionCoprocessor, Optional<O>> kind,
      Hook<O, RegionCoprocessorEnvironment> hook)
      throws IOException {
    calls.call(
        client,
        Role.WRITER,
        table -> table.regionOf(row),
        region -> {
          ObserverChain<O, RegionCoprocessorEnvironment> observers =
              ObserverChain.of(region.hooks().environments, kind);
          observers.run(hook);
          return region;
        });
  }
}
