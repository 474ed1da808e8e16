package io.stele.testing;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.regionserver.HRegion;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.regionserver.RSRpcServices;
import org.apache.hadoop.hbase.shaded.protobuf.ResponseConverter;
import org.apache.hadoop.hbase.shaded.protobuf.generated.AdminProtos.GetOnlineRegionRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.AdminProtos.GetOnlineRegionResponse;
import org.apache.hbase.thirdparty.com.google.protobuf.RpcController;
import org.jspecify.annotations.Nullable;

/** The calls of an {@link HRegionServer} that {@link Admin} can answer. */
record RegionServerStandIn(HBaseTestingUtility utility, RunningServer server) {
  public ServerName getServerName() {
    return server.name();
  }

  public Configuration getConfiguration() {
    return utility.getConfiguration();
  }

  /** The work of the server's thread. */
  public void run() {
    server.awaitStop();
  }

  public boolean isStopped() {
    return server.isStopped();
  }

  public boolean isStopping() {
    return isStopped();
  }

  /** Nothing aborts a Stele server, not even a coprocessor. */
  public boolean isAborted() {
    return false;
  }

  public RSRpcServices getRSRpcServices() {
    return StandIn.of(RSRpcServices.class, new RpcServices(utility, server.name()));
  }

  record RpcServices(HBaseTestingUtility utility, ServerName name) {
    public GetOnlineRegionResponse getOnlineRegion(
        RpcController unusedController, GetOnlineRegionRequest unusedRequest) throws IOException {
      return ResponseConverter.buildGetOnlineRegionResponse(utility.getAdmin().getRegions(name));
    }
  }

  public List<HRegion> getRegions() throws IOException {
    return regions(region -> true);
  }

  public List<HRegion> getRegions(TableName table) throws IOException {
    return regions(region -> region.getTable().equals(table));
  }

  public @Nullable HRegion getRegion(String encodedName) throws IOException {
    return only(region -> region.getEncodedName().equals(encodedName));
  }

  public @Nullable HRegion getOnlineRegion(byte[] regionName) throws IOException {
    return only(region -> Arrays.equals(region.getRegionName(), regionName));
  }

  private @Nullable HRegion only(Predicate<RegionInfo> wanted) throws IOException {
    return regions(wanted).stream().findAny().orElse(null);
  }

  private List<HRegion> regions(Predicate<RegionInfo> wanted) throws IOException {
    return utility.getAdmin().getRegions(server.name()).stream()
        .filter(wanted)
        .map(region -> StandIn.of(HRegion.class, new RegionStandIn(utility, server, region)))
        .toList();
  }
}
