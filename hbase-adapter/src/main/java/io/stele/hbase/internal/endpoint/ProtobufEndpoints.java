package io.stele.hbase.internal.endpoint;

import com.google.protobuf.RpcChannel;
import io.stele.hbase.internal.table.CallSettings;
import io.stele.hbase.internal.table.Endpoints;
import io.stele.hbase.internal.table.SteleTable;
import io.stele.hbase.region.Region;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.hadoop.hbase.client.ClientCoprocessorRpcController;
import org.apache.hadoop.hbase.client.ServiceCaller;

/** This package's entrance, which {@link Endpoints#INSTANCE} loads by name. */
public final class ProtobufEndpoints implements Endpoints {
  public ProtobufEndpoints() {}

  @Override
  public SteleTable table(Region region, CallSettings settings) {
    return new EndpointTable(region, settings);
  }

  @Override
  public <S, R> void call(
      Region region,
      byte[] row,
      Function<RpcChannel, S> stubMaker,
      ServiceCaller<S, R> caller,
      CompletableFuture<R> future) {
    ClientCoprocessorRpcController controller = new ClientCoprocessorRpcController();
    caller.call(
        stubMaker.apply(new EndpointChannel(region, row)),
        controller,
        response -> {
          if (controller.failed()) {
            future.completeExceptionally(controller.getFailed());
          } else {
            future.complete(response);
          }
        });
  }
}
