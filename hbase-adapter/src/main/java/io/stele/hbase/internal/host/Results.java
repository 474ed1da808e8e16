package io.stele.hbase.internal.host;

import io.stele.hbase.internal.read.KeyValues;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.KeyValueUtil;
import org.apache.hadoop.hbase.client.Result;

/** Prepares what coprocessors answer for a client. */
final class Results {
  private Results() {}

  /**
   * Returns a result whose cells are {@link KeyValue}s, as after RPC. Hooks may go on using a cell
   * of their own making, so all but those just read from the store are copied.
   */
  static Result asSent(Result result) {
    Cell[] cells = result.rawCells();
    if (cells == null) {
      return result;
    }
    Cell[] sent = new Cell[cells.length];
    for (int i = 0; i < sent.length; i++) {
      sent[i] = KeyValues.isFresh(cells[i]) ? cells[i] : KeyValueUtil.copyToNewKeyValue(cells[i]);
    }
    return Result.create(sent, null, false, result.mayHaveMoreCellsInRow());
  }
}
