package io.stele.engine.internal.maintenance;

import io.stele.engine.SchemaException;
import io.stele.engine.TableHost;
import io.stele.engine.TableInfo;
import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.catalog.StoredTable;
import io.stele.engine.internal.process.LockFile;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The tables that this process hosts. */
public final class Claims {
  private final LockFile lockFile;
  private final Map<Long, Claim> byTableId = new ConcurrentHashMap<>();

  public Claims(LockFile lockFile) {
    this.lockFile = lockFile;
  }

  synchronized Claim take(TableInfo table, TableHost host, long floor) throws IOException {
    long holder =
        byTableId.containsKey(table.id())
            ? ProcessHandle.current().pid()
            : lockFile.claim(table.id());
    if (holder != 0) {
      throw hostedBy(holder, table);
    }
    Claim claim = new Claim(table, host, floor);
    byTableId.put(table.id(), claim);
    return claim;
  }

  public synchronized void release(Claim claim) throws IOException {
    claim.end();
    try {
      if (byTableId.remove(claim.tableId(), claim)) {
        lockFile.unclaim(claim.tableId());
      }
    } catch (ClosedChannelException storeClosed) {
      // That has released all locks.
    }
  }

  /** Returns the claim of a hosted table, or throws and says who has it. */
  public Claim require(Catalog catalog, StoredTable table) throws IOException {
    Claim claim = of(table);
    if (claim != null) {
      return claim;
    }
    long holder = lockFile.claimant(table.info().id());
    throw holder == 0
        ? catalog.coprocessorsOf(table).refusal(table.name())
        : hostedBy(holder, table.info());
  }

  private static SchemaException hostedBy(long pid, TableInfo table) {
    return new SchemaException(
        SchemaException.Reason.HOSTED,
        ("Process %d runs the coprocessors of table '%s', and only one process can. Close the store"
                + " there, or run that process as a server ('stele serve') and connect to it.")
            .formatted(pid, table.schema().name()));
  }

  @Nullable Claim of(StoredTable table) {
    return byTableId.get(table.info().id());
  }

  List<Claim> all() {
    return List.copyOf(byTableId.values());
  }

  /** Returns whether another process hosts a table, or that cannot be told. */
  boolean isElsewhere(StoredTable table) {
    try {
      return lockFile.claimant(table.info().id()) != 0;
    } catch (IOException e) {
      return true;
    }
  }
}
