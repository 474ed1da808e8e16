package io.stele.hbase.internal.table;

import com.google.protobuf.RpcChannel;
import io.stele.hbase.region.Region;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.hadoop.hbase.client.ServiceCaller;

/** Loads the code for coprocessor endpoints that fits the application's client, plain or shaded. */
public interface Endpoints {
  Endpoints INSTANCE = RelocatingLoader.create("ProtobufEndpoints", Endpoints.class);

  /** Returns a table that serves endpoints too. */
  SteleTable table(Region region, CallSettings settings);

  /** Makes one call in this thread, and has its outcome complete the future. */
  <S, R> void call(
      Region region,
      byte[] row,
      Function<RpcChannel, S> stubMaker,
      ServiceCaller<S, R> caller,
      CompletableFuture<R> future);
}
