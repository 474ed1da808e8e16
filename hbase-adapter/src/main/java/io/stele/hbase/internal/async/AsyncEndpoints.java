package io.stele.hbase.internal.async;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.RpcChannel;
import io.stele.engine.Read;
import io.stele.hbase.internal.layout.Daemons;
import io.stele.hbase.internal.table.Endpoints;
import io.stele.hbase.internal.table.SteleRegionLocator;
import io.stele.hbase.region.Region;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.ServiceCaller;

/** Calls to {@link Endpoints} with futures and callbacks. */
final class AsyncEndpoints<S, R> {
  private final Region region;
  private final Executor executor;
  private final Function<RpcChannel, S> stubMaker;

  /** A further call to the same region. */
  private record Sequel<S, R>(ServiceCaller<S, R> caller, Duration delay) {}

  AsyncEndpoints(Region region, Executor executor, Function<RpcChannel, S> stubMaker) {
    this.region = region;
    this.executor = executor;
    this.stubMaker = stubMaker;
  }

  CompletableFuture<R> call(ServiceCaller<S, R> caller, byte[] row) {
    CompletableFuture<R> future = new CompletableFuture<>();
    Workers.start(
        executor,
        () -> {
          try {
            Endpoints.INSTANCE.call(region, row, stubMaker, caller, future);
          } catch (Throwable e) {
            future.completeExceptionally(e);
          }
        },
        future::completeExceptionally);
    return future;
  }

  AsyncTable.CoprocessorServiceBuilder<S, R> inRegions(
      ServiceCaller<S, R> caller, AsyncTable.CoprocessorCallback<R> callback) {
    return new RangeCall(caller, callback, (response, each) -> Optional.empty());
  }

  AsyncTable.CoprocessorServiceBuilder<S, R> inRegionsInParts(
      ServiceCaller<S, R> caller, AsyncTable.PartialResultCoprocessorCallback<S, R> callback) {
    return new RangeCall(
        caller,
        callback,
        (response, each) ->
            Optional.ofNullable(callback.getNextCallable(response, each))
                .map(next -> new Sequel<>(next, callback.getWaitInterval(response, each))));
  }

  private final class RangeCall implements AsyncTable.CoprocessorServiceBuilder<S, R> {
    private final ServiceCaller<S, R> first;
    private final AsyncTable.CoprocessorCallback<R> callback;
    private final BiFunction<R, RegionInfo, Optional<Sequel<S, R>>> sequels;
    private byte[] start = HConstants.EMPTY_START_ROW;
    private byte[] end = HConstants.EMPTY_END_ROW;
    private boolean withEnd;

    RangeCall(
        ServiceCaller<S, R> first,
        AsyncTable.CoprocessorCallback<R> callback,
        BiFunction<R, RegionInfo, Optional<Sequel<S, R>>> sequels) {
      this.first = first;
      this.callback = callback;
      this.sequels = sequels;
    }

    @Override
    public RangeCall fromRow(byte[] row, boolean inclusive) {
      start = inclusive ? requireNonNull(row) : Read.after(row);
      return this;
    }

    @Override
    public RangeCall toRow(byte[] row, boolean inclusive) {
      end = requireNonNull(row);
      withEnd = inclusive;
      return this;
    }

    @Override
    public void execute() {
      List<RegionInfo> regions;
      try {
        regions =
            new SteleRegionLocator(region.session(), region.name())
                .regionsBetween(start, end, withEnd);
      } catch (IOException e) {
        callback.onError(e);
        return;
      }
      CompletableFuture<?>[] calls =
          regions.stream().map(each -> callIn(each, first)).toArray(CompletableFuture<?>[]::new);
      CompletableFuture<?> unused =
          CompletableFuture.allOf(calls)
              .whenComplete(
                  (none, error) -> {
                    if (error == null) {
                      callback.onComplete();
                    } else {
                      callback.onError(error);
                    }
                  });
    }

    /** Fails only if the callback does: an endpoint's failure goes to the callback. */
    private CompletableFuture<Boolean> callIn(RegionInfo each, ServiceCaller<S, R> caller) {
      return call(caller, each.getStartKey())
          .<Optional<Sequel<S, R>>>handle(
              (response, error) -> {
                if (error != null) {
                  callback.onRegionError(each, error);
                  return Optional.empty();
                }
                callback.onRegionComplete(each, response);
                return sequels.apply(response, each);
              })
          .thenCompose(
              sequel ->
                  sequel.isEmpty()
                      ? CompletableFuture.completedFuture(true)
                      : whenDue(sequel.get()).thenCompose(next -> callIn(each, next.caller())));
    }

    /** The JDK's own timer never ends, and would keep the class loader that started it. */
    private CompletableFuture<Sequel<S, R>> whenDue(Sequel<S, R> sequel) {
      CompletableFuture<Sequel<S, R>> due = new CompletableFuture<>();
      Future<?> unused = Daemons.after(sequel.delay(), () -> due.complete(sequel));
      return due;
    }
  }
}
