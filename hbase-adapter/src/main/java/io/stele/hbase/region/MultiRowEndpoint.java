package io.stele.hbase.region;

import io.stele.hbase.internal.layout.TableHandle;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos;
import org.apache.hbase.thirdparty.com.google.protobuf.ByteString;
import org.apache.hbase.thirdparty.com.google.protobuf.UnknownFieldSet;

/**
 * HBase's {@code MultiRowMutationEndpoint}. It works on bytes, since the classes of its messages
 * exist only for an older protobuf, whose package differs from client to client. In a table without
 * coprocessors the rows may lie in any tablets, which the application cannot keep from splitting.
 */
final class MultiRowEndpoint {
  private static final int MUTATIONS_FIELD = 1;
  private static final int CONDITIONS_FIELD = 5;
  private static final int PROCESSED_FIELD = 1;

  private MultiRowEndpoint() {}

  static byte[] call(
      RowOperations rows, TableHandle target, byte[] request, Region.ConditionParser parser)
      throws IOException {
    UnknownFieldSet fields = UnknownFieldSet.parseFrom(request);
    List<Mutation> mutations = new ArrayList<>();
    for (ByteString each : fields.getField(MUTATIONS_FIELD).getLengthDelimitedList()) {
      mutations.add(ProtobufUtil.toMutation(ClientProtos.MutationProto.parseFrom(each)));
    }
    List<Condition> conditions = new ArrayList<>();
    for (ByteString each : fields.getField(CONDITIONS_FIELD).getLengthDelimitedList()) {
      conditions.add(parser.parse(ClientProtos.Condition.parseFrom(each)).forEndpoint());
    }
    boolean processed = rows.mutateRows(target, conditions, mutations);
    return UnknownFieldSet.newBuilder()
        .addField(
            PROCESSED_FIELD,
            UnknownFieldSet.Field.newBuilder().addVarint(processed ? 1 : 0).build())
        .build()
        .toByteArray();
  }
}
