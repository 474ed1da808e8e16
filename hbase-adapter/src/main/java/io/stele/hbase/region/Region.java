package io.stele.hbase.region;

import static java.util.Objects.requireNonNull;

import io.stele.engine.TableInfo;
import io.stele.engine.TabletInfo;
import io.stele.engine.access.Caller;
import io.stele.hbase.internal.layout.Deadline;
import io.stele.hbase.internal.layout.Retries;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.internal.schema.Descriptors;
import io.stele.hbase.internal.schema.HBaseErrors;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.NotServingRegionException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos;
import org.jspecify.annotations.Nullable;

/**
 * HBase's meaning of each operation on a table's rows. The embedded client and the RPC server both
 * come through here. One object serves all of a table's tablets, since only a scan can tell them
 * apart. The table need not exist. Cheap to make, and thread-safe.
 */
public final class Region {
  /** Reads a condition that a client sent. A server first checks the classes that it names. */
  @FunctionalInterface
  public interface ConditionParser {
    Condition parse(ClientProtos.Condition proto) throws IOException;
  }

  private final Session session;
  private final TableHandle target;

  Region(Session session, TableHandle target) {
    this.session = session;
    this.target = target;
  }

  /** Returns the same table, with only what a caller may read and write. */
  public Region as(Caller caller) {
    return new Region(session, target.as(caller));
  }

  /**
   * Returns the same table for a call that starts now. Its filters and conditions end when either
   * time is up. Zero is no limit.
   *
   * @param call for all that is done through the result
   * @param action for each get or conditional write, and in a scan for each match of a pattern
   */
  public Region within(Duration call, Duration action) {
    long start = System.nanoTime();
    return new Region(
        session,
        target.within(
            () ->
                session.deadline(
                    Math.min(
                        Deadline.nanos(action),
                        Deadline.nanos(call) - (System.nanoTime() - start)))));
  }

  /** Returns the same table for an embedded client, which has no retries of its own. */
  public Region retrying(Supplier<Retries> retries) {
    return new Region(session, target.retrying(retries));
  }

  /** Returns whether calls run coprocessors. Where that cannot be told, a call says why. */
  public boolean isHosted() {
    try {
      return session.store().hosting().isHosted(name().getNameAsString());
    } catch (IOException e) {
      return false;
    }
  }

  public Session session() {
    return session;
  }

  public TableName name() {
    return target.name();
  }

  /** Returns the table as it is now, enabled or not. */
  public TableInfo info() throws IOException {
    try {
      return target.info();
    } catch (IOException e) {
      throw HBaseErrors.translate(e);
    }
  }

  public TableDescriptor descriptor() throws IOException {
    return session.master().describe(name(), () -> Descriptors.toDescriptor(info().schema()));
  }

  public Result get(Get get) throws IOException {
    return operations().get(target, get, get.isCheckExistenceOnly());
  }

  /** The same for a get that came in a list, where HBase calls no hook of an existence check. */
  public Result getInList(Get get) throws IOException {
    return operations().getInList(target, get);
  }

  public boolean exists(Get get) throws IOException {
    return operations().get(target, get, true).getExists();
  }

  /** Scans the whole table, lazily and on one view, for a client in this process. */
  public ResultScanner scan(Scan scan, Duration lease) throws IOException {
    return operations().scan(target, scan, session.limits(), lease);
  }

  /** Scans one tablet, call by call, for a client that does the rest. */
  public ServedScanner scan(Scan scan, TabletInfo tablet, long bytesPerCall, Duration lease)
      throws IOException {
    return operations().scan(target, scan, tablet, bytesPerCall, lease);
  }

  /** Applies one mutation. Returns the new cells of an increment or append, or else none. */
  public Result mutate(Mutation mutation) throws IOException {
    return requireNonNull(mutate(null, List.of(mutation), null));
  }

  /** Applies a row's mutations, all of which see the row as it was before. */
  public Result mutateRow(RowMutations mutations) throws IOException {
    Result result = requireNonNull(mutateRow(null, mutations.getMutations(), null));
    result.setExists(true);
    return result;
  }

  public CheckAndMutateResult checkAndMutate(CheckAndMutate check) throws IOException {
    return checkAndMutate(Condition.of(check), check.getAction());
  }

  /** Applies a {@link Mutation} or {@link RowMutations} if a condition on the same row holds. */
  public CheckAndMutateResult checkAndMutate(Condition condition, Row action) throws IOException {
    Result result = mutateIf(condition, action);
    boolean hasResult =
        result != null
            && (!result.isEmpty() || action instanceof Increment || action instanceof Append);
    return new CheckAndMutateResult(result != null, hasResult ? result : null);
  }

  /**
   * The same in types that every client has.
   *
   * @return the new cells of increments and appends, or null if the condition does not hold
   */
  public @Nullable Result mutateIf(Condition condition, Row action) throws IOException {
    condition.checkRowOf(action);
    return mutate(
        condition,
        action instanceof RowMutations row ? row.getMutations() : List.of((Mutation) action),
        null);
  }

  /**
   * Applies mutations all or none. The other writes are short forms of this and the next method.
   *
   * @param id if the mutations were applied under it before, they only give the same answer again
   * @return the new cells of increments and appends, or null if the condition does not hold
   */
  public @Nullable Result mutate(
      @Nullable Condition condition, List<Mutation> mutations, byte @Nullable [] id)
      throws IOException {
    return mutate(condition, mutations, mutations.size() == 1, id);
  }

  /** The same for a {@link RowMutations}, which has its row alone even if it holds just a put. */
  public @Nullable Result mutateRow(
      @Nullable Condition condition, List<Mutation> mutations, byte @Nullable [] id)
      throws IOException {
    return mutate(condition, mutations, false, id);
  }

  private @Nullable Result mutate(
      @Nullable Condition condition, List<Mutation> mutations, boolean single, byte @Nullable [] id)
      throws IOException {
    if (condition != null) {
      for (Mutation mutation : mutations) {
        condition.checkRowOf(mutation);
      }
    }
    while (true) {
      RowOperations operations = operations();
      try {
        List<Cell> cells = operations.mutate(target, condition, mutations, single, id);
        return cells == null ? null : Result.create(cells);
      } catch (IOException e) {
        if (!wasOvertaken(operations, e)) {
          throw e;
        }
      }
    }
  }

  /**
   * Returns whether a write was refused since the table has just got its first coprocessor, or lost
   * its last. It then wrote nothing, and must take the other way.
   */
  private boolean wasOvertaken(RowOperations used, Object outcome) {
    return used == PlainOperations.INSTANCE
        ? outcome instanceof DoNotRetryIOException && isHosted()
        : outcome instanceof NotServingRegionException && !isHosted();
  }

  /**
   * Runs actions, those of each row in their order. Each succeeds or fails alone.
   *
   * @param separateCalls whether two puts to one cell make two versions, as two calls would
   * @return for each action its {@link Result}, {@link CheckAndMutateResult} or {@link IOException}
   */
  public List<Object> batch(List<? extends Row> actions, boolean separateCalls) {
    RowOperations operations;
    try {
      operations = operations();
    } catch (IOException e) {
      return Collections.nCopies(actions.size(), e);
    }
    BatchRunner runner = new BatchRunner(this, actions.size());
    List<Object> outcomes =
        runner.run(actions, operations.listWriter(target, separateCalls, runner));
    int[] overtaken =
        IntStream.range(0, outcomes.size())
            .filter(i -> !runner.ranAlone(i) && wasOvertaken(operations, outcomes.get(i)))
            .toArray();
    if (overtaken.length > 0) {
      List<? extends Row> all = List.copyOf(actions);
      List<Object> again =
          batch(IntStream.of(overtaken).mapToObj(all::get).toList(), separateCalls);
      for (int i = 0; i < overtaken.length; i++) {
        outcomes.set(overtaken[i], again.get(i));
      }
    }
    return outcomes;
  }

  /**
   * Answers an encoded request to an endpoint, in the region of a row. Every table serves the
   * multi-row mutation.
   */
  public byte[] callEndpoint(
      byte[] row, String service, String method, byte[] request, ConditionParser parser)
      throws IOException {
    return isMultiRow(service)
        ? MultiRowEndpoint.call(operations(), target, request, parser)
        : operations().callEndpoint(target, row, service, method, request);
  }

  /** Returns whether a service is that of HBase's {@code MultiRowMutationEndpoint}. */
  public static boolean isMultiRow(String service) {
    return service.equals("MultiRowMutationService")
        || service.equals("hbase.pb.MultiRowMutationService");
  }

  private RowOperations operations() throws IOException {
    try {
      // A closed session fails where a table without coprocessors would.
      return !session.isClosed() && session.store().hosting().isHosted(name().getNameAsString())
          ? session.host().rows()
          : PlainOperations.INSTANCE;
    } catch (IOException e) {
      throw HBaseErrors.translate(e);
    }
  }
}
