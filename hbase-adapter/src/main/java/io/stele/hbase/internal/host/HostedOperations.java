package io.stele.hbase.internal.host;

import io.stele.engine.TabletInfo;
import io.stele.engine.access.Role;
import io.stele.hbase.internal.layout.OperationChecks;
import io.stele.hbase.internal.layout.TableHandle;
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
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.NotServingRegionException;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.Filter;
import org.jspecify.annotations.Nullable;

/**
 * Takes clients' calls to the regions of hosted tables, with the hooks that only those calls run.
 */
record HostedOperations(StoreHost host) implements RowOperations {
  @FunctionalInterface
  interface RegionCall<T> {
    T on(HostedRegion region) throws IOException;
  }

  /** Runs a call in an open region, which stays so until the call ends. */
  <T> T call(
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
          OperationChecks.checkAttributes(given);
          Get get = new Get(given).setCheckExistenceOnly(existenceOnly);
          get.setFilter(copy(given, client));
          return existenceOnly
              ? Result.create((Cell[]) null, exists(region, get), false)
              : Results.asSent(region.get(get));
        });
  }

  private static @Nullable Filter copy(Get get, TableHandle client) throws IOException {
    return get.getFilter() == null ? null : FilterCopier.fresh(get.getFilter(), client::deadline);
  }

  private static boolean exists(HostedRegion region, Get get) throws IOException {
    Boolean given =
        region
            .observers()
            .answer(false, (observer, context, so) -> observer.preExists(context, get, so));
    return given != null
        ? given
        : region
            .observers()
            .pass(
                !region.get(get, true).isEmpty(),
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
      TableHandle client, @Nullable Condition condition, List<Mutation> given, byte @Nullable [] id)
      throws IOException {
    if (given.isEmpty()) {
      return List.of();
    }
    CheckAndMutateResult outcome =
        call(
            client,
            Role.WRITER,
            given.get(0).getRow(),
            region -> {
              List<Mutation> mutations = received(client, given);
              if (condition != null) {
                return checkAndMutate(region, received(client, condition), mutations, id);
              }
              return new CheckAndMutateResult(
                  true,
                  mutations.size() == 1
                      ? region.writes.single(mutations.get(0), id)
                      : region.writes.all(mutations, id));
            });
    Result result = outcome.getResult();
    return !outcome.isSuccess()
        ? null
        : result == null || result.isEmpty() ? List.of() : Results.asSent(result).listCells();
  }

  private static CheckAndMutateResult checkAndMutate(
      HostedRegion region, Condition condition, List<Mutation> mutations, byte @Nullable [] id)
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
                region.writes.checkAndMutate(check, id),
                (observer, context, so) -> observer.postCheckAndMutate(context, check, so));
  }

  /** As in HBase, the rows must lie in one region. */
  @Override
  public boolean mutateRows(TableHandle client, List<Condition> given, List<Mutation> mutations)
      throws IOException {
    List<Condition> conditions = new ArrayList<>();
    for (Condition condition : given) {
      conditions.add(received(client, condition));
    }
    List<byte[]> rows = conditions.stream().map(condition -> condition.get().getRow()).toList();
    if (mutations.isEmpty() && rows.isEmpty()) {
      return true;
    }
    return call(
        client,
        Role.WRITER,
        mutations.isEmpty() ? rows.get(0) : mutations.get(0).getRow(),
        region -> region.writes.allIf(conditions, received(client, mutations), rows));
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
    return new Condition(
        new Get(given.get()).setFilter(copy(given.get(), client)), given.operator(), given.value());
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
