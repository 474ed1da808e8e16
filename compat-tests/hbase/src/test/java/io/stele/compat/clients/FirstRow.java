package io.stele.compat.clients;

import com.google.protobuf.ByteString;
import com.google.protobuf.RpcCallback;
import com.google.protobuf.RpcController;
import com.google.protobuf.Service;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.CoprocessorEnvironment;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.protobuf.generated.RowProcessorProtos.ProcessRequest;
import org.apache.hadoop.hbase.protobuf.generated.RowProcessorProtos.ProcessResponse;
import org.apache.hadoop.hbase.protobuf.generated.RowProcessorProtos.RowProcessorService;
import org.apache.hadoop.hbase.regionserver.Region;
import org.apache.hadoop.hbase.regionserver.RegionScanner;

/** An endpoint that names its region's first row. It borrows the messages of one of HBase's. */
public final class FirstRow extends RowProcessorService implements RegionCoprocessor {
  private Region region;

  @Override
  @SuppressWarnings("rawtypes") // HBase's signature.
  public void start(CoprocessorEnvironment environment) {
    region = ((RegionCoprocessorEnvironment) environment).getRegion();
  }

  @Override
  public Iterable<Service> getServices() {
    return List.of(this);
  }

  @Override
  public void process(
      RpcController controller, ProcessRequest request, RpcCallback<ProcessResponse> done) {
    List<Cell> cells = new ArrayList<>();
    try (RegionScanner scanner = region.getScanner(new Scan())) {
      scanner.next(cells);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    done.run(
        ProcessResponse.newBuilder()
            .setRowProcessorResult(ByteString.copyFrom(CellUtil.cloneRow(cells.get(0))))
            .build());
  }
}
