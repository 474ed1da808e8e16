package io.stele.hbase.internal.endpoint;

import com.google.protobuf.Descriptors.MethodDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.Service;
import io.stele.hbase.internal.host.ObserverChain;
import io.stele.hbase.internal.host.RegionServices;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.hbase.Coprocessor;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.coprocessor.EndpointObserver;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.exceptions.UnknownProtocolException;
import org.apache.hadoop.hbase.ipc.CoprocessorRpcUtils;
import org.apache.hadoop.hbase.ipc.ServerRpcController;

/** Calls the protobuf services of a region's coprocessors. The host loads it by name. */
public final class ProtobufServices implements RegionServices {
  /** Filled before the region serves. */
  private final Map<String, Service> byName = new HashMap<>();

  public ProtobufServices() {}

  @Override
  public void register(Coprocessor coprocessor) {
    for (Service service : coprocessor.getServices()) {
      byName.putIfAbsent(
          CoprocessorRpcUtils.getServiceName(service.getDescriptorForType()), service);
      // A list names even one of HBase's own services with its package.
      byName.putIfAbsent(service.getDescriptorForType().getFullName(), service);
    }
  }

  @Override
  public byte[] call(
      RegionInfo region,
      String serviceName,
      String methodName,
      byte[] encoded,
      ObserverChain<EndpointObserver, RegionCoprocessorEnvironment> observers)
      throws IOException {
    Service service = byName.get(serviceName);
    if (service == null) {
      throw new UnknownProtocolException(
          "No registered coprocessor service found for %.100s in region %s"
              .formatted(serviceName, region.getRegionNameAsString()));
    }
    MethodDescriptor method =
        CoprocessorRpcUtils.getMethodDescriptor(methodName, service.getDescriptorForType());
    Message request =
        observers.<Message>pass(
            service.getRequestPrototype(method).newBuilderForType().mergeFrom(encoded).build(),
            (observer, context, sent) ->
                observer.preEndpointInvocation(context, service, methodName, sent));

    ServerRpcController controller = new ServerRpcController();
    Message.Builder response = service.getResponsePrototype(method).newBuilderForType();
    service.callMethod(
        method,
        controller,
        request,
        answer -> {
          if (answer != null) {
            response.mergeFrom(answer);
          }
        });
    observers.run(
        (observer, context) ->
            observer.postEndpointInvocation(context, service, methodName, request, response));
    IOException failure = CoprocessorRpcUtils.getControllerException(controller);
    if (failure != null) {
      throw failure;
    }
    return response.build().toByteArray();
  }
}
