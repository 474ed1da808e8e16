package io.stele.server.spi;

import io.stele.hbase.region.ServedCall;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hbase.RegionTooBusyException;
import org.apache.hbase.thirdparty.com.google.common.collect.ConcurrentHashMultiset;
import org.apache.hbase.thirdparty.com.google.common.collect.Multiset;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a table whose coprocessors hang from taking the threads of the others. A call that stays in
 * coprocessors is <em>stuck</em>, and its lane gets another thread in its place. A table with too
 * many stuck calls takes no more. Calls that end quickly queue as all others do, however many.
 */
final class CoprocessorWatch {
  private static final long STUCK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final int mostStuck;
  private final Set<WatchedCall> inside = ConcurrentHashMap.newKeySet();
  private final Multiset<String> stuck = ConcurrentHashMultiset.create();

  CoprocessorWatch(int mostStuck) {
    this.mostStuck = mostStuck;
  }

  ServedCall watch(CallAccount account, @Nullable String user) {
    return new WatchedCall(account, user);
  }

  /** Replaces the threads of the calls that have become stuck. */
  void relieve() {
    inside.forEach(WatchedCall::relieve);
  }

  private final class WatchedCall extends ServedCall {
    private final CallAccount account;

    // Guarded by this.
    private String owner = "";
    private long since;
    private @Nullable Handlers relieved;

    WatchedCall(CallAccount account, @Nullable String user) {
      super(user);
      this.account = account;
    }

    @Override
    protected synchronized void checkRoom(String wanted) throws IOException {
      account.handlers();
      owner = wanted;
      if (stuck.count(wanted) >= mostStuck) {
        throw new RegionTooBusyException(
            "%d calls or more are slow in the coprocessors of %s. Try again later."
                .formatted(mostStuck, wanted));
      }
    }

    @Override
    protected synchronized void enteredCoprocessors() {
      since = System.nanoTime();
      inside.add(this);
    }

    synchronized void relieve() {
      if (relieved == null && inside.contains(this) && System.nanoTime() - since > STUCK_NANOS) {
        try {
          Handlers lane = account.handlers();
          stuck.add(owner);
          relieved = lane;
          lane.blocking();
        } catch (CallAccount.MustWait onNetworkThread) {
          // It is never admitted there.
        }
      }
    }

    @Override
    protected synchronized void leftCoprocessors() {
      inside.remove(this);
      if (relieved != null) {
        relieved.unblocked();
        relieved = null;
        stuck.remove(owner);
      }
    }
  }
}
