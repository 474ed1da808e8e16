package io.stele.hbase.data;

import com.google.protobuf.Service;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.hadoop.hbase.Coprocessor;
import org.apache.hadoop.hbase.CoprocessorEnvironment;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.CoprocessorDescriptor;
import org.apache.hadoop.hbase.client.CoprocessorDescriptorBuilder;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.coprocessor.EndpointObserver;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;

/**
 * A coprocessor whose observer and service a test supplies. A table can name a class once, so there
 * are three. The server of the contract tests runs in their JVM, and finds the same.
 */
public class Scripted implements RegionCoprocessor {
  /** Makes what one region's instance offers: an observer, a service or both. */
  interface Script {
    Object start(RegionCoprocessorEnvironment environment) throws IOException;
  }

  public static final class Second extends Scripted {}

  public static final class Third extends Scripted {}

  private static final List<Script> SCRIPTS = new CopyOnWriteArrayList<>();

  private Object part;

  static synchronized CoprocessorDescriptor of(
      Class<? extends Scripted> type, int priority, Script script) {
    SCRIPTS.add(script);
    return CoprocessorDescriptorBuilder.newBuilder(type.getName())
        .setPriority(priority)
        .setProperty("script", Integer.toString(SCRIPTS.size() - 1))
        .build();
  }

  /** Adds a script to a table's descriptor. */
  static TableDescriptorBuilder add(TableDescriptorBuilder table, Script script) {
    return add(table, of(Scripted.class, Coprocessor.PRIORITY_USER, script));
  }

  static TableDescriptorBuilder add(TableDescriptorBuilder table, CoprocessorDescriptor... all) {
    try {
      return table.setCoprocessors(List.of(all));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns a table with an observer that overrides no hook. */
  static TableDescriptorBuilder idle(TableName name) {
    return add(TableDescriptorBuilder.newBuilder(name), environment -> new RegionObserver() {});
  }

  @Override
  @SuppressWarnings("rawtypes") // HBase's signature.
  public void start(CoprocessorEnvironment environment) throws IOException {
    part =
        SCRIPTS
            .get(environment.getConfiguration().getInt("script", -1))
            .start((RegionCoprocessorEnvironment) environment);
  }

  @Override
  @SuppressWarnings("rawtypes") // HBase's signature.
  public void stop(CoprocessorEnvironment environment) throws IOException {
    if (part instanceof Closeable closeable) {
      closeable.close();
    }
  }

  @Override
  public Optional<RegionObserver> getRegionObserver() {
    return part instanceof RegionObserver observer ? Optional.of(observer) : Optional.empty();
  }

  @Override
  public Optional<EndpointObserver> getEndpointObserver() {
    return part instanceof EndpointObserver observer ? Optional.of(observer) : Optional.empty();
  }

  @Override
  public Iterable<Service> getServices() {
    return part instanceof Service service ? List.of(service) : List.of();
  }
}
