package io.stele.server.internal.hbase;

import static java.util.Objects.requireNonNullElse;

import io.stele.hbase.region.Condition;
import io.stele.hbase.region.Region;
import io.stele.server.internal.rpc.Call;
import io.stele.server.internal.rpc.MessageSizes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellScanner;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.exceptions.UnknownProtocolException;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.CoprocessorServiceRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.CoprocessorServiceResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.GetRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.GetResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutateRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutateResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.MutationProto;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos.NameBytesPair;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.protobuf.ByteString;
import org.apache.hbase.thirdparty.com.google.protobuf.Descriptors.Descriptor;
import org.jspecify.annotations.Nullable;

/** The calls that read or write single rows. */
record RowCalls(OpenRegions regions, FilterAllowList classes) {
  /** The mutations and the conditions of the multi-row endpoint. */
  private static final Map<Integer, Descriptor> MULTI_ROW_REQUEST =
      Map.of(1, MutationProto.getDescriptor(), 5, ClientProtos.Condition.getDescriptor());

  GetResponse get(Call call, GetRequest request) throws IOException {
    return GetResponse.newBuilder()
        .setResult(call.pack(get(call, regions.find(request.getRegion()), request.getGet(), false)))
        .build();
  }

  @SuppressWarnings("deprecation") // Clients of HBase 1 find regions so.
  Result get(Call call, OpenRegion region, ClientProtos.Get proto, boolean inList)
      throws IOException {
    if (proto.getClosestRowBefore()) {
      throw new UnknownProtocolException(
          "As in HBase 2, closest_row_before is gone. Use a reversed scan.");
    }
    if (proto.hasFilter()) {
      classes.check(proto.getFilter(), call.memory());
    }
    return call.memory()
        .read(
            () ->
                inList
                    ? region.rows(call).getInList(ProtobufUtil.toGet(proto))
                    : region.rows(call).get(ProtobufUtil.toGet(proto)));
  }

  MutateResponse mutate(Call call, MutateRequest request) throws IOException {
    OpenRegion region = regions.find(request.getRegion());
    Result result =
        apply(
            call,
            region,
            request.hasCondition() ? request.getCondition() : null,
            List.of(mutation(call, request.getMutation())),
            false,
            request.getNonceGroup(),
            request.getMutation().getNonce());
    MutateResponse.Builder response = MutateResponse.newBuilder().setProcessed(result != null);
    return (result != null && (isDelta(request.getMutation()) || !result.isEmpty())
            ? response.setResult(call.pack(result))
            : response)
        .build();
  }

  static boolean isDelta(MutationProto proto) {
    return proto.getMutateType() == MutationProto.MutationType.INCREMENT
        || proto.getMutateType() == MutationProto.MutationType.APPEND;
  }

  /** Reads a mutation. It takes all of its cells from the block, even if it is then refused. */
  static Mutation mutation(Call call, MutationProto proto) throws IOException {
    List<Cell> own = new ArrayList<>();
    while (own.size() < proto.getAssociatedCellCount() && call.cells().advance()) {
      own.add(call.cells().current());
    }
    call.memory().add(repeatedKeyBytes(proto));
    CellScanner cells = CellUtil.createCellScanner(own.iterator());
    return switch (proto.getMutateType()) {
      case PUT -> ProtobufUtil.toPut(proto, cells);
      case DELETE -> ProtobufUtil.toDelete(proto, cells);
      case INCREMENT -> ProtobufUtil.toIncrement(proto, cells);
      case APPEND -> ProtobufUtil.toAppend(proto, cells);
    };
  }

  /** A message names its row and family once, but each of its cells gets a copy. */
  private static long repeatedKeyBytes(MutationProto proto) {
    long bytes = 0;
    for (MutationProto.ColumnValue family : proto.getColumnValueList()) {
      bytes +=
          (long) family.getQualifierValueCount()
              * (proto.getRow().size() + family.getFamily().size());
    }
    return bytes;
  }

  /** Applies mutations all or none, and once for each nonce. Returns null if the check fails. */
  @Nullable Result apply(
      Call call,
      OpenRegion region,
      ClientProtos.@Nullable Condition check,
      List<Mutation> mutations,
      boolean asRow,
      long nonceGroup,
      long nonce)
      throws IOException {
    Condition condition = check == null ? null : condition(call, check);
    byte[] id = nonce == HConstants.NO_NONCE ? null : id(call, nonceGroup, nonce);
    return call.memory()
        .update(
            () ->
                Optional.ofNullable(
                    asRow
                        ? region.rows(call).mutateRow(condition, mutations, id)
                        : region.rows(call).mutate(condition, mutations, id)))
        .orElse(null);
  }

  /** One user's nonce never brings up another's answer. */
  private static byte[] id(Call call, long nonceGroup, long nonce) {
    return Bytes.add(
        Bytes.toBytes(nonceGroup),
        Bytes.toBytes(nonce),
        Bytes.toBytes("hbase " + requireNonNullElse(call.caller().user(), "")));
  }

  private Condition condition(Call call, ClientProtos.Condition proto) throws IOException {
    classes.check(proto, call.memory());
    return Condition.of(proto);
  }

  CoprocessorServiceResponse execService(Call call, CoprocessorServiceRequest request)
      throws IOException {
    return CoprocessorServiceResponse.newBuilder()
        .setRegion(request.getRegion())
        .setValue(execService(call, regions.find(request.getRegion()), request.getCall()))
        .build();
  }

  NameBytesPair execService(
      Call call, OpenRegion region, ClientProtos.CoprocessorServiceCall service)
      throws IOException {
    long decoded =
        Region.isMultiRow(service.getServiceName())
            ? MessageSizes.of(MULTI_ROW_REQUEST, service.getRequest())
            : service.getRequest().size();
    call.memory().decode(decoded, service.getRequest().size());
    byte[] response =
        call.memory()
            .update(
                () ->
                    region
                        .rows(call)
                        .callEndpoint(
                            region.tablet().from(),
                            service.getServiceName(),
                            service.getMethodName(),
                            service.getRequest().toByteArray(),
                            proto -> condition(call, proto)));
    return NameBytesPair.newBuilder()
        .setName(service.getMethodName() + "Response")
        .setValue(ByteString.copyFrom(response))
        .build();
  }
}
