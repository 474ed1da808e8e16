package io.stele.hbase.internal.async;

import com.google.protobuf.RpcChannel;
import io.stele.hbase.internal.layout.ClientFeatures;
import io.stele.hbase.internal.table.CallSettings;
import io.stele.hbase.internal.table.ClientChecks;
import io.stele.hbase.internal.table.ConditionDraft;
import io.stele.hbase.region.ClientLimits;
import io.stele.hbase.region.Condition;
import io.stele.hbase.region.Region;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AdvancedScanResultConsumer;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.AsyncTableRegionLocator;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.ScanResultConsumerBase;
import org.apache.hadoop.hbase.client.ServiceCaller;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.filter.Filter;
import org.jspecify.annotations.Nullable;

/** Both kinds of {@link AsyncTable}, which differ in their threads and their scan consumers. */
@SuppressWarnings("deprecation") // Applications still call the older methods.
final class SteleAsyncTable<C extends ScanResultConsumerBase> implements AsyncTable<C> {
  private final Region region;
  private final CallSettings settings;
  private final Executor executor;
  private final Function<C, AdvancedScanResultConsumer> consumers;

  SteleAsyncTable(
      Region region,
      CallSettings settings,
      Executor executor,
      Function<C, AdvancedScanResultConsumer> consumers) {
    this.region = settings.retrying(region);
    this.settings = settings;
    this.executor = executor;
    this.consumers = consumers;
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
  public CompletableFuture<TableDescriptor> getDescriptor() {
    return Workers.call(executor, region::descriptor);
  }

  @Override
  public AsyncTableRegionLocator getRegionLocator() {
    return new SteleAsyncRegionLocator(region.session(), region.name(), executor);
  }

  @Override
  public CompletableFuture<Result> get(Get get) {
    Region timed = settings.forGet(region, get);
    return Workers.call(executor(hasFilter(get)), () -> timed.get(get));
  }

  @Override
  public List<CompletableFuture<Result>> get(List<Get> gets) {
    return batch(gets);
  }

  @Override
  public CompletableFuture<@Nullable Void> put(Put put) {
    return write(put);
  }

  @Override
  public List<CompletableFuture<@Nullable Void>> put(List<Put> puts) {
    return this.<@Nullable Void>runAll(puts, outcome -> null);
  }

  @Override
  public CompletableFuture<@Nullable Void> delete(Delete delete) {
    return write(delete);
  }

  @Override
  public List<CompletableFuture<@Nullable Void>> delete(List<Delete> deletes) {
    return this.<@Nullable Void>runAll(deletes, outcome -> null);
  }

  private CompletableFuture<@Nullable Void> write(Mutation mutation) {
    validate(mutation);
    return Workers.<@Nullable Void>call(
        executor(false),
        () -> {
          region.mutate(mutation);
          return null;
        });
  }

  @Override
  public CompletableFuture<Result> append(Append append) {
    ClientChecks.validateDelta(append);
    return Workers.call(executor(false), () -> region.mutate(append));
  }

  @Override
  public CompletableFuture<Result> increment(Increment increment) {
    ClientChecks.validateDelta(increment);
    return Workers.call(executor(false), () -> region.mutate(increment));
  }

  @Override
  public CompletableFuture<@Nullable Result> mutateRow(RowMutations mutations) {
    validate(mutations);
    return Workers.<@Nullable Result>call(
        executor(false),
        () -> {
          Result result = region.mutateRow(mutations);
          // Before 2.4, the future is one of Void.
          return ClientFeatures.CHECK_AND_MUTATE ? result : null;
        });
  }

  @Override
  public AsyncTable.CheckAndMutateBuilder checkAndMutate(byte[] row, byte[] family) {
    return new AsyncCheckBuilder(this, new ConditionDraft(row, family));
  }

  @Override
  public AsyncTable.CheckAndMutateWithFilterBuilder checkAndMutate(byte[] row, Filter filter) {
    return AsyncCheckBuilder.WithFilter.of(this, new ConditionDraft(row, filter));
  }

  @Override
  public CompletableFuture<CheckAndMutateResult> checkAndMutate(CheckAndMutate check) {
    validate(check);
    Region timed = settings.forCheck(region);
    return Workers.call(executor(check.hasFilter()), () -> timed.checkAndMutate(check));
  }

  @Override
  public List<CompletableFuture<CheckAndMutateResult>> checkAndMutate(List<CheckAndMutate> checks) {
    return batch(checks);
  }

  CompletableFuture<Boolean> check(ConditionDraft draft, Row action) {
    validate(action);
    try {
      Condition condition = draft.build();
      Region timed = settings.forCheck(region);
      return Workers.call(
          executor(hasFilter(condition.get())), () -> timed.mutateIf(condition, action) != null);
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  @SuppressWarnings("unchecked") // HBase's signature leaves the type to the caller.
  public <T> List<CompletableFuture<T>> batch(List<? extends Row> actions) {
    return runAll(actions, outcome -> (T) outcome);
  }

  private <T extends @Nullable Object> List<CompletableFuture<T>> runAll(
      List<? extends Row> given, Function<Object, T> result) {
    List<Row> actions = List.copyOf(given);
    actions.forEach(this::validate);
    List<CompletableFuture<T>> futures = new ArrayList<>(actions.size());
    actions.forEach(action -> futures.add(new CompletableFuture<>()));
    Consumer<Throwable> failAll = e -> futures.forEach(future -> future.completeExceptionally(e));
    Region timed = settings.forList(region, actions);
    Workers.start(
        executor(actions.stream().anyMatch(SteleAsyncTable::hasFilter)),
        () -> {
          try {
            Iterator<Object> outcomes = timed.batch(actions, false).iterator();
            futures.forEach(future -> Workers.settle(future, outcomes.next(), result));
          } catch (Throwable e) {
            failAll.accept(e);
          }
        },
        failAll::accept);
    return new ArrayList<>(futures);
  }

  private Executor executor(boolean filtered) {
    return Workers.forCalls(executor, region, filtered);
  }

  private static boolean hasFilter(Row action) {
    return action instanceof Get get
        ? get.getFilter() != null
        : ClientFeatures.CHECK_AND_MUTATE
            && action instanceof CheckAndMutate check
            && check.hasFilter();
  }

  private void validate(Row action) {
    if (action instanceof Put put) {
      ClientChecks.validate(put, region.session().limits().maxCellBytes());
    } else if (action instanceof RowMutations mutations) {
      mutations.getMutations().forEach(this::validate);
    } else if (ClientFeatures.CHECK_AND_MUTATE && action instanceof CheckAndMutate check) {
      validate(check.getAction());
    }
  }

  @Override
  public void scan(Scan scan, C consumer) {
    ClientLimits limits = region.session().limits();
    ScanFeed.start(
        getScanner(scan),
        limits.resultsPerCall(scan),
        limits.bytesPerCall(scan),
        consumers.apply(consumer),
        executor(scan.hasFilter()));
  }

  @Override
  public ResultScanner getScanner(Scan scan) {
    try {
      return settings.forScans(region).scan(scan, settings.scanTimeout);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public CompletableFuture<List<Result>> scanAll(Scan scan) {
    ResultScanner scanner = getScanner(scan);
    return Workers.call(
        executor(scan.hasFilter()),
        () -> {
          try (scanner) {
            List<Result> results = new ArrayList<>();
            for (Result result = scanner.next(); result != null; result = scanner.next()) {
              if (!result.isCursor()) {
                results.add(result);
              }
            }
            return results;
          }
        });
  }

  @Override
  public <S, R> CompletableFuture<R> coprocessorService(
      Function<RpcChannel, S> stubMaker, ServiceCaller<S, R> caller, byte[] row) {
    return this.<S, R>endpoints(stubMaker).call(caller, row);
  }

  @Override
  public <S, R> AsyncTable.CoprocessorServiceBuilder<S, R> coprocessorService(
      Function<RpcChannel, S> stubMaker,
      ServiceCaller<S, R> caller,
      AsyncTable.CoprocessorCallback<R> callback) {
    return this.<S, R>endpoints(stubMaker).inRegions(caller, callback);
  }

  @Override
  public <S, R> AsyncTable.CoprocessorServiceBuilder<S, R> coprocessorService(
      Function<RpcChannel, S> stubMaker,
      ServiceCaller<S, R> caller,
      AsyncTable.PartialResultCoprocessorCallback<S, R> callback) {
    return this.<S, R>endpoints(stubMaker).inRegionsInParts(caller, callback);
  }

  private <S, R> AsyncEndpoints<S, R> endpoints(Function<RpcChannel, S> stubMaker) {
    return new AsyncEndpoints<>(settings.forEndpoints(region), executor(false), stubMaker);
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
  public long getWriteRpcTimeout(TimeUnit unit) {
    return unit.convert(settings.writeRpcTimeout);
  }

  @Override
  public long getOperationTimeout(TimeUnit unit) {
    return unit.convert(settings.operationTimeout);
  }

  @Override
  public long getScanTimeout(TimeUnit unit) {
    return unit.convert(settings.scanTimeout);
  }

  @Override
  public Map<String, byte[]> getRequestAttributes() {
    return settings.attributes();
  }
}
