package io.stele.hbase.region;

import io.stele.engine.TabletInfo;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.internal.read.Gets;
import io.stele.hbase.internal.read.SteleScanner;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.exceptions.UnknownProtocolException;
import org.jspecify.annotations.Nullable;

/** The operations on a table without coprocessors. They take no row lock. */
enum PlainOperations implements RowOperations {
  INSTANCE;

  @Override
  public Result get(TableHandle target, Get get, boolean existenceOnly) throws IOException {
    return Gets.get(target, get, existenceOnly);
  }

  @Override
  public ResultScanner scan(TableHandle target, Scan scan, ClientLimits limits, Duration lease)
      throws IOException {
    return new SteleScanner(
        target,
        scan,
        limits.resultsPerCall(scan),
        limits.bytesPerCall(scan),
        lease,
        limits.readRpcTimeout());
  }

  @Override
  public ServedScanner scan(
      TableHandle target, Scan scan, TabletInfo tablet, long bytesPerCall, Duration lease)
      throws IOException {
    return new TabletScanner(target, scan, tablet, bytesPerCall, lease);
  }

  @Override
  public @Nullable List<Cell> mutate(
      TableHandle target,
      @Nullable Condition condition,
      List<Mutation> mutations,
      boolean single,
      byte @Nullable [] id)
      throws IOException {
    return new AtomicWrite(target, condition == null ? List.of() : List.of(condition), mutations)
        .apply(id);
  }

  @Override
  public boolean mutateRows(
      TableHandle target, List<Condition> conditions, List<Mutation> mutations) throws IOException {
    return new AtomicWrite(target, conditions, mutations).apply(null) != null;
  }

  @Override
  public ListWriter listWriter(
      TableHandle target, boolean separateCalls, ListWriter.Outcomes outcomes) {
    return new BatchPacker(target, separateCalls, outcomes);
  }

  @Override
  public byte[] callEndpoint(
      TableHandle target, byte[] row, String service, String method, byte[] request)
      throws IOException {
    throw new UnknownProtocolException(
        "No registered coprocessor service found for %.100s in table %s"
            .formatted(service, target.name()));
  }
}
