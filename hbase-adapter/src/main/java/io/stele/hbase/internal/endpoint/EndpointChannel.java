package io.stele.hbase.internal.endpoint;

import com.google.protobuf.Descriptors.MethodDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.RpcCallback;
import com.google.protobuf.RpcController;
import com.google.protobuf.ServiceException;
import io.stele.hbase.region.Condition;
import io.stele.hbase.region.Region;
import java.io.IOException;
import org.apache.hadoop.hbase.client.ClientCoprocessorRpcController;
import org.apache.hadoop.hbase.ipc.CoprocessorRpcChannel;
import org.apache.hadoop.hbase.ipc.CoprocessorRpcUtils;
import org.jspecify.annotations.Nullable;

/** Serves the calls to the endpoints of a row's region, in the caller's thread. */
@SuppressWarnings("deprecation") // HBase 2 has no other channel type.
final class EndpointChannel implements CoprocessorRpcChannel {
  private final Region region;
  private final byte[] row;

  EndpointChannel(Region region, byte[] row) {
    this.row = row;
    this.region = region;
  }

  @Override
  public void callMethod(
      MethodDescriptor method,
      RpcController controller,
      Message request,
      Message prototype,
      RpcCallback<@Nullable Message> done) {
    Message response = null;
    try {
      response = call(method, request, prototype);
    } catch (IOException e) {
      if (controller instanceof ClientCoprocessorRpcController client) {
        client.setFailed(e);
      } else {
        CoprocessorRpcUtils.setControllerException(controller, e);
      }
    }
    done.run(response);
  }

  @Override
  public Message callBlockingMethod(
      MethodDescriptor method, RpcController controller, Message request, Message prototype)
      throws ServiceException {
    try {
      return call(method, request, prototype);
    } catch (IOException e) {
      throw new ServiceException("Error calling method " + method.getFullName(), e);
    }
  }

  Message call(MethodDescriptor method, Message request, Message prototype) throws IOException {
    byte[] response =
        region.callEndpoint(
            row,
            CoprocessorRpcUtils.getServiceName(method.getService()),
            method.getName(),
            request.toByteArray(),
            Condition::of);
    return prototype.newBuilderForType().mergeFrom(response).build();
  }
}
