package io.stele.hbase.internal.table;

import io.stele.hbase.region.Condition;
import io.stele.hbase.region.Region;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.HTableDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.ImmutableHTableDescriptor;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.coprocessor.Batch;
import org.apache.hadoop.hbase.filter.CompareFilter;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * HBase's {@link Table}. It holds nothing, so it works on after {@link #close}, as HBase's does.
 * {@link Endpoints} adds the calls that name protobuf's types.
 */
@SuppressWarnings("deprecation") // Applications still call the older methods.
public abstract class SteleTable implements Table {
  private static final Logger LOG = LoggerFactory.getLogger(SteleTable.class);

  private final Region region;
  private final CallSettings settings;

  protected SteleTable(Region region, CallSettings settings) {
    this.region = settings.retrying(region);
    this.settings = settings;
  }

  @Override
  public TableName getName() {
    return region.name();
  }

  @Override
  public Configuration getConfiguration() {
    return region.session().configuration();
  }

  @Override
  public TableDescriptor getDescriptor() throws IOException {
    return region.descriptor();
  }

  @Override
  public HTableDescriptor getTableDescriptor() throws IOException {
    return new ImmutableHTableDescriptor(getDescriptor());
  }

  @Override
  public SteleRegionLocator getRegionLocator() {
    return new SteleRegionLocator(region.session(), region.name());
  }

  @Override
  public Result get(Get get) throws IOException {
    return settings.forGet(region, get).get(get);
  }

  @Override
  public Result[] get(List<Get> gets) throws IOException {
    return gets.size() == 1
        ? new Result[] {get(gets.get(0))}
        : runAll(gets, Result.class).toArray(new Result[0]);
  }

  @Override
  public boolean exists(Get get) throws IOException {
    return settings.forGet(region, get).exists(get);
  }

  @Override
  public boolean[] exists(List<Get> gets) throws IOException {
    Result[] results =
        get(gets.stream().map(get -> new Get(get).setCheckExistenceOnly(true)).toList());
    boolean[] found = new boolean[results.length];
    for (int i = 0; i < found.length; i++) {
      found[i] = results[i].getExists();
    }
    return found;
  }

  @Override
  public ResultScanner getScanner(Scan scan) throws IOException {
    return settings.forScans(region).scan(scan, settings.scanTimeout);
  }

  @Override
  public ResultScanner getScanner(byte[] family) throws IOException {
    return getScanner(new Scan().addFamily(family));
  }

  @Override
  public ResultScanner getScanner(byte[] family, byte[] qualifier) throws IOException {
    return getScanner(new Scan().addColumn(family, qualifier));
  }

  @Override
  public void put(Put put) throws IOException {
    validate(put);
    region.mutate(put);
  }

  @Override
  public void put(List<Put> puts) throws IOException {
    puts.forEach(this::validate);
    report(puts, region.batch(puts, false));
  }

  @Override
  public void delete(Delete delete) throws IOException {
    region.mutate(delete);
  }

  /** Leaves only the deletes that failed in the list, as HBase does. */
  @Override
  public void delete(List<Delete> deletes) throws IOException {
    List<Object> outcomes = region.batch(deletes, false);
    IOException failure = ClientChecks.failure(deletes, outcomes);
    for (int i = outcomes.size() - 1; i >= 0; i--) {
      if (outcomes.get(i) instanceof Result) {
        deletes.remove(i);
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  @Override
  public Result append(Append append) throws IOException {
    ClientChecks.validateDelta(append);
    return region.mutate(append);
  }

  @Override
  public Result increment(Increment increment) throws IOException {
    ClientChecks.validateDelta(increment);
    return region.mutate(increment);
  }

  @Override
  public long incrementColumnValue(byte[] row, byte[] family, byte[] qualifier, long amount)
      throws IOException {
    return incrementColumnValue(row, family, qualifier, amount, Durability.SYNC_WAL);
  }

  @Override
  public long incrementColumnValue(
      byte[] row, byte[] family, byte[] qualifier, long amount, Durability durability)
      throws IOException {
    if (row == null || family == null) {
      throw new IOException(
          "Invalid arguments to incrementColumnValue",
          new NullPointerException(row == null ? "row is null" : "family is null"));
    }
    Increment increment = new Increment(row).addColumn(family, qualifier, amount);
    return Bytes.toLong(increment(increment.setDurability(durability)).value());
  }

  @Override
  public Result mutateRow(RowMutations mutations) throws IOException {
    checkPutsHaveCells(mutations.getMutations());
    try {
      return region.mutateRow(mutations);
    } catch (IOException e) {
      throw failureOfEach(mutations, e);
    }
  }

  @Override
  public void batch(List<? extends Row> actions, Object @Nullable [] results) throws IOException {
    batchCallback(actions, results, null);
  }

  @Override
  public <R> void batchCallback(
      List<? extends Row> actions,
      Object @Nullable [] results,
      Batch.@Nullable Callback<R> callback)
      throws IOException {
    if (results != null && results.length != actions.size()) {
      throw new IllegalArgumentException(
          "There are " + actions.size() + " actions, but room for " + results.length + " results");
    }
    checkPutsHaveCells(actions);
    List<Object> outcomes = settings.forList(region, actions).batch(actions, false);
    if (results != null) {
      outcomes.toArray(results);
    }
    if (callback != null) {
      Iterator<Object> outcome = outcomes.iterator();
      for (Row action : actions) {
        notify(callback, action.getRow(), outcome.next());
      }
    }
    report(actions, outcomes);
  }

  @SuppressWarnings("unchecked") // HBase's signature leaves the type to the caller.
  private <R> void notify(Batch.Callback<R> callback, byte[] row, Object outcome)
      throws IOException {
    if (outcome instanceof Throwable) {
      return;
    }
    byte[] where = getRegionLocator().getRegionLocation(row).getRegion().getRegionName();
    try {
      callback.update(where, row, (R) outcome);
    } catch (RuntimeException e) {
      LOG.error("A batch's callback failed; the batch is not affected", e);
    }
  }

  private <T> List<T> runAll(List<? extends Row> actions, Class<T> type) throws IOException {
    List<Object> outcomes = settings.forList(region, actions).batch(actions, false);
    report(actions, outcomes);
    List<T> results = new ArrayList<>(outcomes.size());
    outcomes.forEach(outcome -> results.add(type.cast(outcome)));
    return results;
  }

  private static void report(List<? extends Row> actions, List<Object> outcomes)
      throws IOException {
    IOException failure = ClientChecks.failure(actions, outcomes);
    if (failure != null) {
      throw failure;
    }
  }

  /** HBase sends a row's mutations as a list, and so reports their failure as a list's. */
  private static IOException failureOfEach(RowMutations mutations, IOException cause) {
    List<Mutation> all = mutations.getMutations();
    IOException failure = ClientChecks.failure(all, Collections.nCopies(all.size(), cause));
    return failure != null ? failure : cause;
  }

  private void validate(Put put) {
    ClientChecks.validate(put, region.session().limits().maxCellBytes());
  }

  private static void checkPutsHaveCells(List<? extends Row> actions) {
    for (Row action : actions) {
      if (action instanceof Put put) {
        ClientChecks.validate(put, 0);
      }
    }
  }

  /** Makes a conditional write, with the checks and the exceptions of HBase's client. */
  private <T> T write(Row action, ConditionalWrite<T> write) throws IOException {
    if (action instanceof RowMutations mutations) {
      checkPutsHaveCells(mutations.getMutations());
      try {
        return write.on(settings.forCheck(region));
      } catch (IOException e) {
        throw failureOfEach(mutations, e);
      }
    }
    if (action instanceof Put put) {
      validate(put);
    }
    return write.on(settings.forCheck(region));
  }

  private interface ConditionalWrite<T> {
    T on(Region region) throws IOException;
  }

  boolean check(Condition condition, Row action) throws IOException {
    return write(action, timed -> timed.mutateIf(condition, action) != null);
  }

  private boolean check(
      byte[] row, byte[] family, byte[] qualifier, String operator, byte[] value, Row action)
      throws IOException {
    Condition condition =
        Condition.of(row, family, qualifier, CompareOperator.valueOf(operator), value, null);
    // These oldest forms alone do not validate their put.
    return action instanceof Put
        ? region.mutateIf(condition, action) != null
        : check(condition, action);
  }

  @Override
  public CheckAndMutateResult checkAndMutate(CheckAndMutate check) throws IOException {
    Condition condition = Condition.of(check);
    Row action = check.getAction();
    return write(action, timed -> timed.checkAndMutate(condition, action));
  }

  @Override
  public List<CheckAndMutateResult> checkAndMutate(List<CheckAndMutate> checks) throws IOException {
    return checks.size() == 1
        ? List.of(checkAndMutate(checks.get(0)))
        : runAll(checks, CheckAndMutateResult.class);
  }

  @Override
  public Table.CheckAndMutateBuilder checkAndMutate(byte[] row, byte[] family) {
    return new CheckBuilder(this, new ConditionDraft(row, family));
  }

  @Override
  public Table.CheckAndMutateWithFilterBuilder checkAndMutate(byte[] row, Filter filter) {
    return CheckBuilder.WithFilter.of(this, new ConditionDraft(row, filter));
  }

  // The next two repeat defaults of HBase 2.6, which older clients lack.

  @Override
  public boolean checkAndPut(byte[] row, byte[] family, byte[] qualifier, byte[] value, Put put)
      throws IOException {
    return checkAndPut(row, family, qualifier, CompareOperator.EQUAL, value, put);
  }

  @Override
  public boolean checkAndDelete(
      byte[] row, byte[] family, byte[] qualifier, byte[] value, Delete delete) throws IOException {
    return checkAndDelete(row, family, qualifier, CompareOperator.EQUAL, value, delete);
  }

  @Override
  public boolean checkAndPut(
      byte[] row,
      byte[] family,
      byte[] qualifier,
      CompareFilter.CompareOp op,
      byte[] value,
      Put put)
      throws IOException {
    return check(row, family, qualifier, op.name(), value, put);
  }

  @Override
  public boolean checkAndPut(
      byte[] row, byte[] family, byte[] qualifier, CompareOperator op, byte[] value, Put put)
      throws IOException {
    return check(row, family, qualifier, op.name(), value, put);
  }

  @Override
  public boolean checkAndDelete(
      byte[] row,
      byte[] family,
      byte[] qualifier,
      CompareFilter.CompareOp op,
      byte[] value,
      Delete delete)
      throws IOException {
    return check(row, family, qualifier, op.name(), value, delete);
  }

  @Override
  public boolean checkAndDelete(
      byte[] row, byte[] family, byte[] qualifier, CompareOperator op, byte[] value, Delete delete)
      throws IOException {
    return check(row, family, qualifier, op.name(), value, delete);
  }

  @Override
  public boolean checkAndMutate(
      byte[] row,
      byte[] family,
      byte[] qualifier,
      CompareFilter.CompareOp op,
      byte[] value,
      RowMutations mutations)
      throws IOException {
    return check(row, family, qualifier, op.name(), value, mutations);
  }

  @Override
  public boolean checkAndMutate(
      byte[] row,
      byte[] family,
      byte[] qualifier,
      CompareOperator op,
      byte[] value,
      RowMutations mutations)
      throws IOException {
    return check(row, family, qualifier, op.name(), value, mutations);
  }

  @Override
  public long getRpcTimeout(TimeUnit unit) {
    return unit.convert(settings.rpcTimeout);
  }

  @Override
  public long getReadRpcTimeout(TimeUnit unit) {
    return unit.convert(settings.readRpcTimeout);
  }

  @Override
  public void setReadRpcTimeout(int millis) {
    settings.readRpcTimeout = Duration.ofMillis(millis);
  }

  @Override
  public long getWriteRpcTimeout(TimeUnit unit) {
    return unit.convert(settings.writeRpcTimeout);
  }

  @Override
  public void setWriteRpcTimeout(int millis) {
    settings.writeRpcTimeout = Duration.ofMillis(millis);
  }

  @Override
  public long getOperationTimeout(TimeUnit unit) {
    return unit.convert(settings.operationTimeout);
  }

  @Override
  public void setOperationTimeout(int millis) {
    settings.operationTimeout = Duration.ofMillis(millis);
  }

  @Override
  public Map<String, byte[]> getRequestAttributes() {
    return settings.attributes();
  }

  @Override
  public void close() {}

  @Override
  public String toString() {
    return region.name().getNameAsString();
  }
}
