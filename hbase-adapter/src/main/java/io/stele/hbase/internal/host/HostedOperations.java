package io.stele.hbase.internal.host;

import io.stele.engine.TabletInfo;
import io.stele.engine.access.Role;
import io.stele.hbase.internal.layout.ClientFeatures;
import io.stele.hbase.internal.layout.OperationChecks;
import io.stele.hbase.internal.layout.Retries;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.internal.layout.TableLayout;
import io.stele.hbase.internal.read.FilterCopier;
import io.stele.hbase.internal.read.ScanRange;
import io.stele.hbase.region.ClientLimits;
import io.stele.hbase.region.Condition;
import io.stele.hbase.region.ListWriter;
import io.stele.hbase.region.RowOperations;
import io.stele.hbase.region.ServedScanner;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.NotServingRegionException;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.QueryMetrics;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Takes clients' calls to the regions of hosted tables, with the hooks that only those calls run.
 */
record HostedOperations(StoreHost host) implements RowOperations {
  @FunctionalInterface
  interface RegionCall<T> {
    T on(HostedRegion region) throws IOException;
  }

  /** Runs a call in an open region, which stays so until the call ends. It may run it again. */
  <T> T call(
      TableHandle client,
      Role role,
      Function<HostedTable.Opened, HostedRegion> where,
      RegionCall<T> call)
      throws IOException {
    long start = System.nanoTime();
    for (int attempts = 1; ; attempts++) {
      try {
        return attempt(client, role, where, call);
      } catch (IOException e) {
        awaitRetry(client, attempts, start, e);
      }
    }
  }

  /** Throws a failure, unless the client wants another attempt, for which it then waits. */
  void awaitRetry(TableHandle client, int attempts, long start, IOException failure)
      throws IOException {
    Retries retries = client.retries();
    if (retries == null
        || !Retries.isPassing(failure)
        || !host.store().hosting().isHosted(client.name().getNameAsString())
        // The table's regions cannot open or close while this thread is in one of them.
        || (failure instanceof NotServingRegionException && host.table(client.name()).isInside())) {
      throw failure;
    }
    retries.await(attempts, start, failure, client.deadline().closing());
  }

  <T> T attempt(
      TableHandle client,
      Role role,
      Function<HostedTable.Opened, HostedRegion> where,
      RegionCall<T> call)
      throws IOException {
    return HostedCall.run(
        host.store().directory(),
        client,
        () -> {
          HostedCall.require(client, role);
          HostedRegion region = host.table(client.name()).enter(where);
          try {
            PhoenixSupport.checkCaller(region, client);
            return call.on(region);
          } finally {
            region.gate.exit();
          }
        });
  }

  private <T> T call(TableHandle client, Role role, byte[] row, RegionCall<T> call)
      throws IOException {
    return call(client, role, table -> table.regionOf(row), call);
  }

  @Override
  public Result get(TableHandle client, Get given, boolean existenceOnly) throws IOException {
    return call(
        client,
        Role.READER,
        given.getRow(),
        region -> {
          Get get = received(client, given).setCheckExistenceOnly(existenceOnly);
          return existenceOnly
              ? Result.create((Cell[]) null, exists(client, region, get), false)
              : read(client, region, get);
        });
  }

  @Override
  public Result getInList(TableHandle client, Get given) throws IOException {
    return call(
        client,
        Role.READER,
        given.getRow(),
        region -> read(client, region, received(client, given)));
  }

  private static Result read(TableHandle client, HostedRegion region, Get get) throws IOException {
    TableLayout layout = region.table.handle.layout();
    for (byte[] family : get.familySet()) {
      layout.family(family);
    }
    Result found = region.get(get);
    Result sent =
        get.isCheckExistenceOnly()
            ? Result.create((Cell[]) null, found.getExists(), false)
            : Results.asSent(found, client);
    if (ClientFeatures.QUERY_METRICS && get.isQueryMetricsEnabled()) {
      sent.setMetrics(
          new QueryMetrics(
              found.isEmpty()
                  ? 0
                  : Stream.of(found.rawCells()).mapToLong(Cell::getSerializedSize).sum()));
    }
    return sent;
  }

  private static Get received(TableHandle client, Get given) throws IOException {
    OperationChecks.checkAttributes(given);
    Filter filter = given.getFilter();
    return new Get(given)
        .setFilter(filter == null ? null : FilterCopier.fresh(filter, client::deadline));
  }

  private static boolean exists(TableHandle client, HostedRegion region, Get get)
      throws IOException {
    Boolean given =
        region
            .observers()
            .answer(false, (observer, context, so) -> observer.preExists(context, get, so));
    return given != null
        ? given
        : region
            .observers()
            .pass(
                read(client, region, get).getExists(),
                (observer, context, so) -> observer.postExists(context, get, so));
  }

  @Override
  public ResultScanner scan(TableHandle client, Scan scan, ClientLimits limits, Duration lease)
      throws IOException {
    return new HostedResultScanner(this, client, scan, limits, lease);
  }

  /** Opens a scan in the region where it starts. */
  ObservedScan openFirst(TableHandle client, Scan scan, long bytesPerCall, Duration lease)
      throws IOException {
    return call(
        client,
        Role.READER,
        table ->
            table
                .regions()
                .get(ScanRange.of(scan).firstTablet(table.info().tablets(), scan.isReversed())),
        region -> new ObservedScan(region, client, scan, bytesPerCall, lease));
  }

  @Override
  public ServedScanner scan(
      TableHandle client, Scan scan, TabletInfo tablet, long bytesPerCall, Duration lease)
      throws IOException {
    return call(
        client,
        Role.READER,
        tablet.from(),
        region -> {
          if (region.tablet().id() != tablet.id()) {
            throw new NotServingRegionException("The scan's region has been split or merged");
          }
          return new ObservedScan(region, client, scan, bytesPerCall, lease);
        });
  }

  @Override
  public @Nullable List<Cell> mutate(
      TableHandle client,
      @Nullable Condition condition,
      List<Mutation> given,
      boolean single,
      byte @Nullable [] id)
      throws IOException {
    if (given.isEmpty()) {
      // HBase judges no condition then.
      return call(client, Role.WRITER, HConstants.EMPTY_START_ROW, region -> List.of());
    }
    CheckAndMutateResult outcome =
        call(
            client,
            Role.WRITER,
            given.get(0).getRow(),
            region -> {
              List<Mutation> mutations = received(client, given);
              WriteAttempt write = new WriteAttempt(id);
              if (condition != null) {
                return write.run(
                    () -> checkAndMutate(region, received(client, condition), mutations, write));
              }
              return new CheckAndMutateResult(
                  true,
                  single
                      ? region.writes.single(mutations.get(0), write)
                      : region.writes.all(mutations, write));
            });
    Result result = outcome.getResult();
    return !outcome.isSuccess()
        ? null
        : result == null || result.isEmpty()
            ? List.of()
            : Results.asSent(result, client).listCells();
  }

  private static CheckAndMutateResult checkAndMutate(
      HostedRegion region, Condition condition, List<Mutation> mutations, WriteAttempt write)
      throws IOException {
    CheckAndMutate check =
        RegionWrites.toCheck(
            condition, mutations.size() == 1 ? mutations.get(0) : RowMutations.of(mutations));
    CheckAndMutateResult given =
        region
            .observers()
            .answer(
                new CheckAndMutateResult(false, null),
                (observer, context, so) -> observer.preCheckAndMutate(context, check, so));
    return given != null
        ? given
        : region
            .observers()
            .pass(
                region.writes.checkAndMutate(check, write),
                (observer, context, so) -> observer.postCheckAndMutate(context, check, so));
  }

  /** As in HBase, the rows must lie in one region. */
  @Override
  public boolean mutateRows(TableHandle client, List<Condition> given, List<Mutation> mutations)
      throws IOException {
    List<byte[]> rows =
        Stream.concat(
                mutations.stream().map(Mutation::getRow),
                given.stream().map(condition -> condition.get().getRow()))
            .toList();
    return call(
        client,
        Role.WRITER,
        rows.isEmpty() ? HConstants.EMPTY_START_ROW : rows.get(0),
        region -> {
          List<Condition> conditions = new ArrayList<>();
          for (Condition condition : given) {
            conditions.add(received(client, condition));
          }
          for (byte[] row : rows) {
            if (!region.getRegionInfo().containsRow(row)) {
              throw new DoNotRetryIOException(
                  "Requested row out of range '%s': in a table with coprocessors, all rows of the call must lie in one region"
                      .formatted(Bytes.toStringBinary(row)));
            }
          }
          return region.writes.allIf(conditions, received(client, mutations), rows);
        });
  }

  private static List<Mutation> received(TableHandle client, List<Mutation> given)
      throws IOException {
    List<Mutation> copies = new ArrayList<>(given.size());
    for (Mutation mutation : given) {
      copies.add(Mutations.received(mutation, client.layout()));
    }
    return copies;
  }

  private static Condition received(TableHandle client, Condition given) throws IOException {
    return new Condition(received(client, given.get()), given.operator(), given.value());
  }

  @Override
  public ListWriter listWriter(
      TableHandle client, boolean separateCalls, ListWriter.Outcomes outcomes) {
    return new HostedListWriter(this, client, separateCalls, outcomes);
  }

  /** A reader may call an endpoint, which can then write to its region only for a writer. */
  @Override
  public byte[] callEndpoint(
      TableHandle client, byte[] row, String service, String method, byte[] request)
      throws IOException {
    return call(
        client,
        Role.READER,
        row,
        region -> region.hooks().callEndpoint(region, service, method, request));
  }
}
