package io.stele.hbase.internal.host;

import java.io.IOException;
import org.apache.hadoop.hbase.Coprocessor;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.coprocessor.EndpointObserver;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;

/** The endpoints of one region. It works on bytes, since protobuf's package differs by client. */
public interface RegionServices {
  /** Adds a coprocessor's services. Of two with one name, the first stays. */
  void register(Coprocessor coprocessor);

  byte[] call(
      RegionInfo region,
      String service,
      String method,
      byte[] request,
      ObserverChain<EndpointObserver, RegionCoprocessorEnvironment> observers)
      throws IOException;
}
