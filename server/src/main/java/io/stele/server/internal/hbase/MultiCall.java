package io.stele.server.internal.hbase;

import static java.util.Objects.requireNonNull;

import io.stele.server.internal.rpc.Call;
import io.stele.server.internal.rpc.Frames;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.MultiActionResultTooLarge;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MultiRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MultiResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutationProto;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.RegionAction;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.RegionActionResult;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ResultOrException;
import org.jspecify.annotations.Nullable;

/** One call with many actions. Each succeeds or fails alone, unless its region's are atomic. */
final class MultiCall {
  /** Further gets wait for the client's next call. */
  private static final long MOST_RESPONSE_BYTES =
      Math.min(100 << 20, Runtime.getRuntime().maxMemory() / 64);

  private final RowCalls rows;
  private final Call call;
  private final MultiRequest request;

  // Puts and deletes that will share a write, and their answers.
  private final List<Mutation> pending = new ArrayList<>();
  private final List<ResultOrException.Builder> pendingAnswers = new ArrayList<>();

  MultiCall(RowCalls rows, Call call, MultiRequest request) {
    this.rows = rows;
    this.call = call;
    this.request = request;
  }

  @SuppressWarnings(
      "deprecation") // Clients before 2.4 have one condition and one verdict for the whole call.
  MultiResponse run() throws IOException {
    MultiResponse.Builder response = MultiResponse.newBuilder();
    for (RegionAction actions : request.getRegionActionList()) {
      ClientProtos.Condition condition =
          actions.hasCondition()
              ? actions.getCondition()
              : request.hasCondition() ? request.getCondition() : null;
      // First of all, since the cells of later regions follow these in the block.
      List<Object> mutations = actions.getActionList().stream().map(this::read).toList();
      try {
        OpenRegion region = rows.regions().find(actions.getRegion());
        if (condition != null || actions.getAtomic()) {
          RegionActionResult result = together(region, actions, condition, mutations);
          response.addRegionActionResult(result).setProcessed(result.getProcessed());
        } else {
          response.addRegionActionResult(oneByOne(region, actions, mutations));
        }
      } catch (IOException | RuntimeException e) {
        response.addRegionActionResult(
            RegionActionResult.newBuilder().setException(Frames.failure(call.report(e))));
      }
    }
    return response.build();
  }

  /** Returns an action's mutation, or why it cannot be read, or else the action itself. */
  private Object read(ClientProtos.Action action) {
    try {
      return action.hasMutation() ? RowCalls.mutation(call, action.getMutation()) : action;
    } catch (IOException | RuntimeException e) {
      return call.report(e);
    }
  }

  private static Mutation mutation(Object read) throws IOException {
    if (read instanceof Mutation mutation) {
      return mutation;
    }
    throw read instanceof IOException failure
        ? failure
        : new DoNotRetryIOException("Expected a mutation");
  }

  private RegionActionResult together(
      OpenRegion region,
      RegionAction actions,
      ClientProtos.@Nullable Condition condition,
      List<Object> read)
      throws IOException {
    List<Mutation> mutations = new ArrayList<>();
    for (Object each : read) {
      mutations.add(mutation(each));
    }
    long nonce =
        actions.getActionList().stream()
            .map(ClientProtos.Action::getMutation)
            .filter(RowCalls::isDelta)
            .mapToLong(MutationProto::getNonce)
            .findFirst()
            .orElse(HConstants.NO_NONCE);
    Result applied =
        rows.apply(call, region, condition, mutations, true, request.getNonceGroup(), nonce);
    RegionActionResult.Builder result =
        RegionActionResult.newBuilder().setProcessed(applied != null);
    // Clients do not number these actions, and expect their places. Those before 2.4 look at the
    // verdict only where there is no result.
    for (int i = 0; i < actions.getActionCount(); i++) {
      ResultOrException.Builder answer = result.addResultOrExceptionBuilder().setIndex(i);
      if (i == 0 && applied != null && !applied.isEmpty()) {
        answer.setResult(call.pack(applied));
      }
    }
    return result.build();
  }

  private RegionActionResult oneByOne(OpenRegion region, RegionAction actions, List<Object> read) {
    List<ResultOrException.Builder> answers = new ArrayList<>();
    for (int i = 0; i < read.size(); i++) {
      ClientProtos.Action action = actions.getAction(i);
      ResultOrException.Builder answer = ResultOrException.newBuilder().setIndex(action.getIndex());
      answers.add(answer);
      try {
        if (action.hasMutation() && !RowCalls.isDelta(action.getMutation())) {
          pending.add(mutation(read.get(i)));
          pendingAnswers.add(answer);
        } else {
          writePending(region);
          runAlone(region, action, read.get(i), answer);
        }
      } catch (IOException | RuntimeException e) {
        answer.setException(Frames.failure(call.report(e)));
      }
    }
    writePending(region);
    RegionActionResult.Builder result = RegionActionResult.newBuilder();
    answers.forEach(result::addResultOrException);
    return result.build();
  }

  private void runAlone(
      OpenRegion region, ClientProtos.Action action, Object read, ResultOrException.Builder answer)
      throws IOException {
    if (call.responseBytes() > MOST_RESPONSE_BYTES) {
      throw new MultiActionResultTooLarge(
          "The response has " + call.responseBytes() + " bytes already");
    }
    if (action.hasGet()) {
      answer.setResult(call.pack(rows.get(call, region, action.getGet(), true)));
    } else if (action.hasServiceCall()) {
      answer.setServiceResult(
          ClientProtos.CoprocessorServiceResult.newBuilder()
              .setValue(rows.execService(call, region, action.getServiceCall())));
    } else {
      long nonce = action.getMutation().getNonce();
      Result result =
          rows.apply(
              call, region, null, List.of(mutation(read)), false, request.getNonceGroup(), nonce);
      answer.setResult(call.pack(requireNonNull(result)));
    }
  }

  private void writePending(OpenRegion region) {
    Iterator<ResultOrException.Builder> answers = pendingAnswers.iterator();
    for (Object outcome : region.rows(call).batch(pending, false)) {
      ResultOrException.Builder answer = answers.next();
      try {
        if (outcome instanceof IOException failure) {
          throw failure;
        }
        // Only a hook gives a put or a delete a result.
        Result given = (Result) outcome;
        answer.setResult(
            given.isEmpty() ? ClientProtos.Result.getDefaultInstance() : call.pack(given));
      } catch (IOException e) {
        answer.setException(Frames.failure(call.report(e)));
      }
    }
    pending.clear();
    pendingAnswers.clear();
  }
}
