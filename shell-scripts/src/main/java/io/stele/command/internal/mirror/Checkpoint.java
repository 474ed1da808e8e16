package io.stele.command.internal.mirror;

import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.gson.Gson;
import org.jspecify.annotations.Nullable;

/**
 * How far a copy has come. It is kept on the target, and written after the cells that it stands
 * for.
 *
 * @param source the id of the source's store
 * @param token where the change stream goes on
 * @param time every change that was committed before it has been applied
 * @param passed the last row of an unfinished pass over the table, as the HBase shell writes it
 * @param rows how many rows that pass has brought over
 * @param fence the latest timestamp of a delete marker that the mirror has read or written
 */
record Checkpoint(
    String source, String token, long time, @Nullable String passed, long rows, long fence) {
  private static final Gson JSON = new Gson();

  static Checkpoint parse(byte[] json) {
    return JSON.fromJson(Bytes.toString(json), Checkpoint.class);
  }

  byte[] toBytes() {
    return Bytes.toBytes(JSON.toJson(this));
  }

  /** A time of 0, from a reader that knows none yet, leaves the old one. */
  Checkpoint at(String token, long time) {
    return new Checkpoint(source, token, time == 0 ? this.time : time, passed, rows, fence);
  }

  Checkpoint withNewPass() {
    return new Checkpoint(source, token, time, "", 0, fence);
  }

  /** Moves the pass on to a row, or ends it if that is null. */
  Checkpoint past(byte @Nullable [] row, long moreRows) {
    return new Checkpoint(
        source,
        token,
        time,
        row == null ? null : Bytes.toStringBinary(row),
        rows + moreRows,
        fence);
  }

  Checkpoint withFence(long timestamp) {
    return new Checkpoint(source, token, time, passed, rows, timestamp);
  }
}
