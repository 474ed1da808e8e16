package io.stele.gateways.internal.call;

import static java.util.Objects.requireNonNullElse;

import io.stele.engine.access.Role;
import io.stele.engine.access.TableAccess;
import io.stele.engine.support.CallMemory;
import io.stele.hbase.region.Region;
import io.stele.server.spi.MemoryPool.Reservation;
import io.stele.server.spi.ScannerRegistry;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotEnabledException;
import org.apache.hadoop.hbase.UnknownScannerException;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.jspecify.annotations.Nullable;

/**
 * A scan of a whole table that lasts through several calls. These protocols do not number their
 * calls, so after one that fails, or whose answer is lost, the scanner refuses to go on. It would
 * otherwise leave rows out, unnoticed.
 */
public abstract class GatewayScanner extends ScannerRegistry.Entry {
  /**
   * It lets go of its view after one lease, and takes a new one where it stood. It stays for
   * longer, because these clients cannot open another by themselves, as HBase's Java client does.
   */
  private static final int LEASES = 10;

  private final ScannerRegistry registry;
  private final Region region;
  private final Executor closer;
  private final @Nullable TableAccess access;
  private final Reservation requestRoom;

  /** Guards the fields below it. Those who end the scanner never wait for it. */
  private final ReentrantLock lock = new ReentrantLock();

  private final ResultScanner results;

  /** What was read of one result, but not taken yet. */
  private List<Cell> rest = List.of();

  private @Nullable Reservation restRoom;
  private @Nullable GatewayCall lastCall;
  private volatile boolean ended;

  /** Checks the caller's role and limit. The scanner must be {@linkplain #register registered}. */
  protected GatewayScanner(GatewayCall call, TableName table, Scan scan) throws IOException {
    super(owner(call, table), call.terms().scanners().lease().multipliedBy(LEASES));
    registry = call.terms().scanners();
    region = call.rows(table);
    closer = registry.closerOf(region);
    access = currentAccess(call, region);
    registry.checkRoom(owner(call, table));
    // With one result at a time, each is counted against the call that reads it.
    results = region.scan(scan.setCaching(1).setNeedCursorResult(true), registry.lease());
    requestRoom = call.terms().dispatcher().keepOpen(call.requestBytes());
  }

  private static ScannerRegistry.Owner owner(GatewayCall call, TableName table) {
    return new ScannerRegistry.Owner(call.caller().user(), TableName.isMetaTableName(table));
  }

  /** Throws unless the table can be read now. {@code hbase:meta} is open to all. */
  private static @Nullable TableAccess currentAccess(GatewayCall call, Region region)
      throws IOException {
    if (TableName.isMetaTableName(region.name())) {
      return null;
    }
    TableAccess now = call.caller().access(Role.READER, region.name().getNameAsString());
    if (!region.info().enabled()) {
      throw new TableNotEnabledException(region.name() + " is disabled.");
    }
    return now;
  }

  /** Gives it an id of so many bits. That is random, so that none outlives a restart. */
  public final void register(GatewayCall call, int idBits) {
    registry.add(this, () -> UUID.randomUUID().getLeastSignificantBits() & ((1L << idBits) - 1));
    call.onLoss(this::drop);
  }

  public final TableName table() {
    return region.name();
  }

  /** Runs work that calls {@link #peek} and {@link #take}, if the caller still has its role. */
  public final <T> T use(GatewayCall call, CallMemory.Work<T> work) throws IOException {
    call.memory().lock(lock);
    try {
      beginUse();
      call.onLoss(this::afterLoss);
      // A client that has given up may ask again before its first call finds out.
      if (lastCall != null && lastCall.isAbandoned()) {
        ended = true;
      }
      lastCall = call;
      if (ended) {
        throw new UnknownScannerException(
            "An earlier call of this scanner has failed. Open another after the last row that you got.");
      }
      TableAccess now = currentAccess(call, region);
      if (access != null && now != null && !access.showsAs(now)) {
        throw new UnknownScannerException(
            "The scanner's authorized view has changed. Open another.");
      }
      T outcome = work.run();
      if (!rest.isEmpty() && restRoom == null) {
        restRoom = call.terms().dispatcher().keepOpen(heapOf(rest));
      }
      return outcome;
    } finally {
      endUse();
      lock.unlock();
      if (ended) {
        end();
      }
    }
  }

  /** Returns the next cells, which are of one row, or none at the scan's end. */
  public final List<Cell> peek(GatewayCall call) throws IOException {
    while (rest.isEmpty()) {
      Result result =
          call.memory().readOn(() -> requireNonNullElse(results.next(), Result.EMPTY_RESULT));
      if (!result.isCursor()) {
        rest = result.isEmpty() ? List.of() : result.listCells();
        call.memory().add(heapOf(rest));
        break;
      }
      if (ended || !call.isWanted()) {
        throw new UnknownScannerException("The scanner was closed, or the server is stopping");
      }
    }
    return rest;
  }

  /** Returns the first so many cells that {@link #peek} has shown, and moves past them. */
  public final List<Cell> take(int count) {
    List<Cell> taken = rest.subList(0, count);
    if (count < rest.size()) {
      rest = rest.subList(count, rest.size());
    } else {
      forgetRest();
    }
    return taken;
  }

  private void forgetRest() {
    rest = List.of();
    if (restRoom != null) {
      restRoom.close();
    }
    restRoom = null;
  }

  private static long heapOf(List<Cell> cells) {
    return cells.stream().mapToLong(Cell::heapSize).sum();
  }

  /** Ends the scan. Its id stays, so that the client can close it and is told why it has ended. */
  protected void afterLoss() {
    end();
  }

  private void end() {
    ended = true;
    // A call that has the lock comes here when it is done.
    if (lock.tryLock()) {
      try {
        closer.execute(results::close);
        forgetRest();
        lastCall = null;
      } finally {
        lock.unlock();
      }
    }
  }

  @Override
  public final void drop() {
    registry.remove(this);
    requestRoom.close();
    end();
  }
}
