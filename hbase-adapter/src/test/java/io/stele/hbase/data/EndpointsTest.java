package io.stele.hbase.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ServiceException;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.ServiceCaller;
import org.apache.hadoop.hbase.exceptions.UnknownProtocolException;
import org.apache.hadoop.hbase.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.protobuf.generated.AuthenticationProtos.AuthenticationService;
import org.apache.hadoop.hbase.protobuf.generated.AuthenticationProtos.WhoAmIRequest;
import org.apache.hadoop.hbase.protobuf.generated.ClientProtos.MutationProto.MutationType;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MultiRowMutationService;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MutateRowsRequest;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.MutateRowsResponse;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.junit.jupiter.api.Test;

/** Coprocessor endpoints, through both kinds of table. */
class EndpointsTest extends TableCase {
  static MutateRowsRequest.Builder request(String... cells) throws IOException {
    MutateRowsRequest.Builder request = MutateRowsRequest.newBuilder();
    for (String cell : cells) {
      request.addMutationRequest(ProtobufUtil.toMutation(MutationType.PUT, put(cell)));
    }
    return request;
  }

  private boolean send(MutateRowsRequest.Builder request) throws ServiceException {
    return MultiRowMutationService.newBlockingStub(table.coprocessorService(R))
        .mutateRows(null, request.build())
        .getProcessed();
  }

  @Test
  void rowsInSeveralTabletsChangeTogetherOrNotAtAll() throws Exception {
    table = create(builder -> builder, "m");
    assertThatThrownBy(() -> send(request("a/f:q", "z/x:q")))
        .hasCauseInstanceOf(NoSuchColumnFamilyException.class);
    MutateRowsRequest.Builder guarded =
        request("a/f:q", "z/f:q")
            .addCondition(ProtobufUtil.toCondition(R, F, Q, CompareOperator.EQUAL, b("go"), null));
    assertThat(send(guarded)).isFalse();
    assertThat(rows(new Scan())).isEmpty();
    write("r/f:q=go");
    assertThat(send(guarded)).isTrue();
    assertThat(rows(new Scan())).containsExactly("a", "r", "z");
  }

  @Test
  void rangeCallsEachRegion() throws Throwable {
    table = create(builder -> builder, "b", "c", "d");
    Map<byte[], MutateRowsResponse> responses =
        table.batchCoprocessorService(
            MultiRowMutationService.getDescriptor().findMethodByName("MutateRows"),
            request("r/g:q").build(),
            b("b"),
            b("c"),
            MutateRowsResponse.getDefaultInstance());
    assertThat(responses).hasSize(2);
    assertThat(values()).hasSize(2);
  }

  @Test
  void otherServicesAreRefusedByName() {
    assertThatThrownBy(
            () ->
                AuthenticationService.newBlockingStub(table.coprocessorService(R))
                    .whoAmI(null, WhoAmIRequest.getDefaultInstance()))
        .cause()
        .isInstanceOf(UnknownProtocolException.class)
        .hasMessageContaining("AuthenticationService");
  }

  @Test
  void asyncTableCallsTheEndpoint() throws Exception {
    table = create(builder -> builder, "b", "c");
    try (AsyncConnection async = ConnectionFactory.createAsyncConnection(conf).get()) {
      AsyncTable<?> raw = async.getTable(table.getName());
      assertThatThrownBy(
              raw.coprocessorService(MultiRowMutationService::newStub, caller("r/x:q"), R)::get)
          .hasCauseInstanceOf(NoSuchColumnFamilyException.class);

      CompletableFuture<Integer> done = new CompletableFuture<>();
      AtomicInteger regions = new AtomicInteger();
      AsyncTable.CoprocessorCallback<MutateRowsResponse> callback =
          new AsyncTable.CoprocessorCallback<>() {
            @Override
            public void onRegionComplete(RegionInfo region, MutateRowsResponse response) {
              regions.incrementAndGet();
            }

            @Override
            public void onRegionError(RegionInfo region, Throwable error) {
              onError(error);
            }

            @Override
            public void onComplete() {
              done.complete(regions.get());
            }

            @Override
            public void onError(Throwable error) {
              done.completeExceptionally(error);
            }
          };
      raw.coprocessorService(MultiRowMutationService::newStub, caller("r/g:q"), callback)
          .toRow(b("c"))
          .execute();
      assertThat(done.get(1, TimeUnit.MINUTES)).isEqualTo(2);
      assertThat(values()).hasSize(2);
    }
  }

  private static ServiceCaller<MultiRowMutationService.Stub, MutateRowsResponse> caller(String cell)
      throws IOException {
    MutateRowsRequest request = request(cell).build();
    return (stub, controller, done) -> stub.mutateRows(controller, request, done);
  }
}
