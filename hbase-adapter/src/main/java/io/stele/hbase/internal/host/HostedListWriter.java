package io.stele.hbase.internal.host;

import io.stele.engine.access.Role;
import io.stele.hbase.internal.layout.TableHandle;
import io.stele.hbase.region.ListWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.util.Bytes;

/** Gives each region its part of a list as one batch, sorted by row, as a region server does. */
final class HostedListWriter implements ListWriter {
  /** A longer list goes in parts, each of which fits in a log record under any heap. */
  private static final long BATCH_BYTES = 4 << 20;

  private record Action(int position, Mutation mutation) {}

  private final HostedOperations operations;
  private final TableHandle client;
  private final boolean separateCalls;
  private final Outcomes outcomes;

  private final List<Action> waiting = new ArrayList<>();
  private long waitingBytes;

  /** Only kept for separate calls, which must not share a timestamp in one row. */
  private final Set<ByteBuffer> rows = new HashSet<>();

  HostedListWriter(
      HostedOperations operations, TableHandle client, boolean separateCalls, Outcomes outcomes) {
    this.operations = operations;
    this.client = client;
    this.separateCalls = separateCalls;
    this.outcomes = outcomes;
  }

  @Override
  public boolean add(int position, Mutation given) throws IOException {
    if (Mutations.isDelta(given)) {
      return false;
    }
    HostedCall.require(client, Role.WRITER);
    Mutation mutation = Mutations.received(given, client.layout());
    ByteBuffer row = ByteBuffer.wrap(mutation.getRow());
    long bytes = mutation.heapSize();
    if (waitingBytes + bytes > BATCH_BYTES || rows.contains(row)) {
      writeWaiting();
    }
    if (separateCalls) {
      rows.add(row);
    }
    waiting.add(new Action(position, mutation));
    waitingBytes += bytes;
    return true;
  }

  @Override
  public void writeWaiting() {
    waiting.sort(Comparator.comparing(action -> action.mutation.getRow(), Bytes.BYTES_COMPARATOR));
    for (int from = 0; from < waiting.size(); ) {
      from += writeFirstRegion(waiting.subList(from, waiting.size()));
    }
    waiting.clear();
    waitingBytes = 0;
    rows.clear();
  }

  /** Writes the actions that lie in the first one's region, and returns how many they are. */
  private int writeFirstRegion(List<Action> actions) {
    byte[] first = actions.get(0).mutation.getRow();
    try {
      return operations.call(
          client, Role.WRITER, table -> table.regionOf(first), region -> write(region, actions));
    } catch (IOException e) {
      actions.forEach(action -> outcomes.set(action.position, e));
      return actions.size();
    }
  }

  private int write(HostedRegion region, List<Action> actions) {
    Mutation[] own =
        actions.stream()
            .map(Action::mutation)
            .takeWhile(mutation -> region.getRegionInfo().containsRow(mutation.getRow()))
            .toArray(Mutation[]::new);
    try {
      ObservedBatch batch = region.writes.each(own);
      for (int i = 0; i < own.length; i++) {
        outcomes.set(actions.get(i).position, batch.failure(i));
      }
    } catch (IOException e) {
      actions.subList(0, own.length).forEach(action -> outcomes.set(action.position, e));
    }
    return own.length;
  }
}
