package io.stele.compat.manual;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.wal.WALEdit;

/** Adds the time of the write to each put, and refuses one without an owner. */
public class Stamper implements RegionCoprocessor, RegionObserver {
  static final byte[] D = toBytes("d");

  @Override
  public Optional<RegionObserver> getRegionObserver() {
    return Optional.of(this);
  }

  @Override
  public void prePut(ObserverContext<RegionCoprocessorEnvironment> context, Put put, WALEdit edit)
      throws IOException {
    if (!put.has(D, toBytes("owner"))) {
      throw new DoNotRetryIOException("A document needs an owner");
    }
    put.addColumn(D, toBytes("written"), toBytes(Instant.now().toString()));
  }
}
