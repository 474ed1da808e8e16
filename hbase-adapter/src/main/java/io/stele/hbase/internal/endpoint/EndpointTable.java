package io.stele.hbase.internal.endpoint;

import com.google.protobuf.Descriptors.MethodDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.Service;
import io.stele.hbase.internal.table.CallSettings;
import io.stele.hbase.internal.table.ClientChecks;
import io.stele.hbase.internal.table.SteleTable;
import io.stele.hbase.region.Region;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.hbase.client.RegionCoprocessorServiceExec;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.coprocessor.Batch;
import org.apache.hadoop.hbase.ipc.CoprocessorRpcChannel;
import org.apache.hadoop.hbase.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/** A table, with its calls to endpoints. */
@SuppressWarnings("deprecation") // HBase 2 has no other way to call an endpoint.
final class EndpointTable extends SteleTable {
  private final Region region;
  private final CallSettings settings;

  EndpointTable(Region region, CallSettings settings) {
    super(region, settings);
    this.region = settings.retrying(region);
    this.settings = settings;
  }

  private EndpointChannel channel(byte[] row) {
    return new EndpointChannel(settings.forEndpoints(region), row);
  }

  @Override
  public CoprocessorRpcChannel coprocessorService(byte[] row) {
    return channel(row);
  }

  @Override
  public <T extends Service, R> Map<byte[], R> coprocessorService(
      Class<T> service, byte[] start, byte[] end, Batch.Call<T, R> call) throws Throwable {
    Map<byte[], R> results = new TreeMap<>(Bytes.BYTES_COMPARATOR);
    coprocessorService(
        service, start, end, call, (where, row, result) -> results.put(where, result));
    return results;
  }

  @Override
  public <T extends Service, R> void coprocessorService(
      Class<T> service, byte[] start, byte[] end, Batch.Call<T, R> call, Batch.Callback<R> callback)
      throws Throwable {
    List<Failure> failures =
        inEachRegion(
            start,
            end,
            row -> call.call(ProtobufUtil.newServiceStub(service, channel(row))),
            callback);
    if (!failures.isEmpty()) {
      throw failures.get(0).cause;
    }
  }

  @Override
  public <R extends Message> Map<byte[], R> batchCoprocessorService(
      MethodDescriptor method, Message request, byte[] start, byte[] end, R prototype)
      throws Throwable {
    Map<byte[], R> results = new TreeMap<>(Bytes.BYTES_COMPARATOR);
    batchCoprocessorService(
        method, request, start, end, prototype, (where, row, result) -> results.put(where, result));
    return results;
  }

  @Override
  @SuppressWarnings("unchecked") // A response has its prototype's class.
  public <R extends Message> void batchCoprocessorService(
      MethodDescriptor method,
      Message request,
      byte[] start,
      byte[] end,
      R prototype,
      Batch.Callback<R> callback)
      throws Throwable {
    List<Failure> failures =
        inEachRegion(
            start, end, row -> (R) channel(row).call(method, request, prototype), callback);
    IOException failure =
        ClientChecks.failure(
            failures.stream()
                .map(
                    each ->
                        new RegionCoprocessorServiceExec(
                            each.region.getRegionName(), each.row, method, request))
                .toList(),
            failures.stream().map(Failure::cause).toList());
    if (failure != null) {
      throw failure;
    }
  }

  private interface RowCall<R> {
    R at(byte[] row) throws Exception;
  }

  private record Failure(RegionInfo region, byte[] row, Exception cause) {}

  /** As in HBase, a failure in one region does not keep the call from the others. */
  private <R> List<Failure> inEachRegion(
      byte @Nullable [] start,
      byte @Nullable [] end,
      RowCall<R> call,
      Batch.@Nullable Callback<R> callback)
      throws IOException {
    List<Failure> failures = new ArrayList<>();
    for (RegionInfo where : getRegionLocator().regionsBetween(start, end, true)) {
      byte[] row = start != null && where.containsRow(start) ? start : where.getStartKey();
      try {
        R result = call.at(row);
        if (callback != null) {
          callback.update(where.getRegionName(), row, result);
        }
      } catch (Exception e) {
        failures.add(new Failure(where, row, e));
      }
    }
    return failures;
  }
}
