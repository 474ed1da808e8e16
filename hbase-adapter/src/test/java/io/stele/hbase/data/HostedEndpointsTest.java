package io.stele.hbase.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.RpcCallback;
import com.google.protobuf.RpcController;
import com.google.protobuf.Service;
import com.google.protobuf.ServiceException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.ServiceCaller;
import org.apache.hadoop.hbase.coprocessor.EndpointObserver;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.exceptions.UnknownProtocolException;
import org.apache.hadoop.hbase.ipc.CoprocessorRpcUtils;
import org.apache.hadoop.hbase.ipc.ServerRpcController;
import org.apache.hadoop.hbase.protobuf.generated.AuthenticationProtos.AuthenticationService;
import org.apache.hadoop.hbase.protobuf.generated.AuthenticationProtos.WhoAmIRequest;
import org.apache.hadoop.hbase.protobuf.generated.RowProcessorProtos.ProcessRequest;
import org.apache.hadoop.hbase.protobuf.generated.RowProcessorProtos.ProcessResponse;
import org.apache.hadoop.hbase.protobuf.generated.RowProcessorProtos.RowProcessorService;
import org.apache.hadoop.hbase.regionserver.Region;
import org.apache.hadoop.hbase.regionserver.RegionScanner;
import org.apache.hadoop.hbase.security.AccessDeniedException;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An application's own endpoint. It borrows the messages of one of HBase's services. */
class HostedEndpointsTest extends TableCase {
  /** Lists its region's rows. It fails if they include the one that the request names. */
  private static class Listing extends RowProcessorService {
    private final Region region;

    Listing(RegionCoprocessorEnvironment environment) {
      region = environment.getRegion();
    }

    @Override
    public void process(
        RpcController controller, ProcessRequest request, RpcCallback<ProcessResponse> done) {
      StringBuilder rows = new StringBuilder();
      try (RegionScanner scanner = region.getScanner(new Scan())) {
        List<Cell> cells = new ArrayList<>();
        while (scanner.next(cells)) {}
        cells.forEach(cell -> rows.append(Bytes.toString(CellUtil.cloneRow(cell))));
        if (rows.indexOf(request.getRowProcessorClassName()) >= 0) {
          throw new AccessDeniedException("Not " + request.getRowProcessorClassName());
        }
      } catch (IOException e) {
        CoprocessorRpcUtils.setControllerException(controller, e);
      }
      done.run(
          ProcessResponse.newBuilder()
              .setRowProcessorResult(ByteString.copyFromUtf8(rows.toString()))
              .build());
    }
  }

  private static final class ObservedListing extends Listing implements EndpointObserver {
    ObservedListing(RegionCoprocessorEnvironment environment) {
      super(environment);
    }

    @Override
    public Message preEndpointInvocation(
        ObserverContext<RegionCoprocessorEnvironment> context,
        Service service,
        String method,
        Message sent) {
      return without("-");
    }

    @Override
    public void postEndpointInvocation(
        ObserverContext<RegionCoprocessorEnvironment> context,
        Service service,
        String method,
        Message request,
        Message.Builder response) {
      ProcessResponse.Builder rows = (ProcessResponse.Builder) response;
      rows.setRowProcessorResult(
          rows.getRowProcessorResult().concat(ByteString.copyFromUtf8(" by " + method)));
    }
  }

  private static ProcessRequest without(String row) {
    return ProcessRequest.newBuilder().setRowProcessorClassName(row).build();
  }

  private static String text(ProcessResponse response) {
    return response.getRowProcessorResult().toStringUtf8();
  }

  private String call(byte[] row, String without) throws ServiceException {
    return text(
        RowProcessorService.newBlockingStub(table.coprocessorService(row))
            .process(null, without(without)));
  }

  @BeforeEach
  void fill() throws IOException {
    table = create(builder -> Scripted.add(builder, Listing::new), "c", "m");
    write("a/f:q", "b/f:q", "c/f:q", "r/f:q", "s/f:q");
  }

  @Test
  void aCallReachesTheRegionOfItsRow() throws ServiceException {
    assertThat(call(R, "-")).isEqualTo("rs");
    assertThat(call(b("b"), "-")).isEqualTo("ab");
    assertThatThrownBy(() -> call(R, "s")).hasCauseInstanceOf(AccessDeniedException.class);
  }

  @Test
  void aRangeCallsEachOfItsRegions() throws Throwable {
    Map<byte[], String> answers =
        table.coprocessorService(
            RowProcessorService.class,
            b("b"),
            b("c"),
            stub -> {
              CoprocessorRpcUtils.BlockingRpcCallback<ProcessResponse> answer =
                  new CoprocessorRpcUtils.BlockingRpcCallback<>();
              stub.process(new ServerRpcController(), without("-"), answer);
              return text(answer.get());
            });
    assertThat(answers.values()).containsExactly("ab", "c");
  }

  @Test
  void aBatchReportsTheRegionThatFailedAndAnswersForTheOthers() {
    List<String> answers = new CopyOnWriteArrayList<>();
    assertThatThrownBy(
            () ->
                table.batchCoprocessorService(
                    RowProcessorService.getDescriptor().findMethodByName("Process"),
                    without("c"),
                    null,
                    null,
                    ProcessResponse.getDefaultInstance(),
                    (region, row, answer) -> answers.add(text(answer))))
        .isInstanceOfSatisfying(
            RetriesExhaustedWithDetailsException.class,
            failure ->
                assertThat(failure.getCauses())
                    .singleElement()
                    .isInstanceOf(AccessDeniedException.class));
    assertThat(answers).containsExactlyInAnyOrder("ab", "rs");
  }

  @Test
  void theAsyncTableCallsOneRegionOrMany() throws Exception {
    ServiceCaller<RowProcessorService.Stub, ProcessResponse> caller =
        (stub, controller, done) -> stub.process(controller, without("c"), done);
    try (AsyncConnection async = ConnectionFactory.createAsyncConnection(conf).get()) {
      AsyncTable<?> raw = async.getTable(table.getName());
      assertThat(text(raw.coprocessorService(RowProcessorService::newStub, caller, R).get()))
          .isEqualTo("rs");
      List<String> answers = new CopyOnWriteArrayList<>();
      CompletableFuture<Void> done = new CompletableFuture<>();
      raw.coprocessorService(
              RowProcessorService::newStub,
              caller,
              new AsyncTable.CoprocessorCallback<ProcessResponse>() {
                @Override
                public void onRegionComplete(RegionInfo region, ProcessResponse response) {
                  answers.add(text(response));
                }

                @Override
                public void onRegionError(RegionInfo region, Throwable error) {
                  answers.add(error.getClass().getSimpleName());
                }

                @Override
                public void onComplete() {
                  done.complete(null);
                }

                @Override
                public void onError(Throwable error) {
                  done.completeExceptionally(error);
                }
              })
          .execute();
      done.get(1, TimeUnit.MINUTES);
      assertThat(answers).containsExactlyInAnyOrder("ab", "AccessDeniedException", "rs");
    }
  }

  @Test
  void anObserverReplacesTheRequestAndChangesTheResponse() throws Exception {
    table = create(builder -> Scripted.add(builder, ObservedListing::new));
    write("r/f:q");
    assertThat(call(R, "r")).isEqualTo("r by Process");
  }

  @Test
  void aServiceThatTheTableLacksIsRefusedByName() {
    assertThatThrownBy(
            () ->
                AuthenticationService.newBlockingStub(table.coprocessorService(R))
                    .whoAmI(null, WhoAmIRequest.getDefaultInstance()))
        .cause()
        .isInstanceOf(UnknownProtocolException.class)
        .hasMessageContaining("AuthenticationService");
  }
}
