package io.stele.engine.internal.log;

import io.stele.engine.Batch;
import io.stele.engine.CellKind;
import io.stele.engine.Edit;
import io.stele.engine.Limits;
import io.stele.engine.internal.cell.CellCodec;
import io.stele.engine.internal.cell.Entry;
import io.stele.engine.internal.io.Checksums;
import io.stele.engine.internal.io.Decoder;
import io.stele.engine.internal.io.Encoder;
import io.stele.engine.internal.memtable.LoggedRun;
import io.stele.engine.internal.memtable.Memtable;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One atomic write, as it stands in the log. It holds <em>runs</em>: neighbouring edits of one row
 * and family. A run's log position is the sequence of its cells.
 */
public final class LogRecord {
  /** The length and the checksum, which covers all that follows it. */
  static final int FRAME_BYTES = 8;

  /** The frame, the position, the commit time, the cipher and the origin. */
  static final int HEADER_BYTES = FRAME_BYTES + 18;

  static final int MIN_BYTES = HEADER_BYTES + 1;
  static final int MAX_BYTES = Limits.BATCH_BYTES + (1 << 28);

  private static final int NO_CIPHER = 0;
  private static final int ORIGIN_USER = 0;

  /** The most that a cell's head and two lengths take, and likewise a run's head. */
  private static final int HEAD_BYTES = 32;

  private final byte[] bytes;

  LogRecord(byte[] bytes) {
    this.bytes = bytes;
  }

  /**
   * Returns the record, or null if the bytes are not a whole record written at {@code position}.
   */
  static @Nullable LogRecord verified(byte[] bytes, long position) {
    boolean whole =
        Decoder.i32(bytes, Integer.BYTES) == Checksums.of(bytes, FRAME_BYTES, bytes.length)
            && Decoder.i64(bytes, FRAME_BYTES) == position;
    try {
      LogRecord record = new LogRecord(bytes);
      if (whole) {
        record.forEachRun((familyId, row, run) -> {});
      }
      return whole ? record : null;
    } catch (IndexOutOfBoundsException | IllegalArgumentException senseless) {
      return null;
    }
  }

  /**
   * Returns a record of no runs, which takes the place of lost ones. It has at least {@link
   * #MIN_BYTES}.
   */
  static LogRecord filler(long position, int length, long commitTime) {
    Encoder out = header(new Encoder(length), position, commitTime);
    // The tag is all the rest. Its length may be spelled in more bytes than it needs.
    int lengthBytes = Math.min(5, length - HEADER_BYTES);
    int tagBytes = length - HEADER_BYTES - lengthBytes;
    for (int i = 0; i < lengthBytes; i++) {
      out.u8((tagBytes >>> (7 * i) & 0x7F) | (i + 1 < lengthBytes ? 0x80 : 0));
    }
    return sealed(out.raw(new byte[tagBytes], 0, tagBytes));
  }

  private static Encoder header(Encoder out, long position, long commitTime) {
    return out.i64(0).i64(position).i64(commitTime).u8(NO_CIPHER).u8(ORIGIN_USER);
  }

  private static LogRecord sealed(Encoder out) {
    out.setI32(0, out.size());
    out.setI32(Integer.BYTES, Checksums.of(out.array(), FRAME_BYTES, out.size()));
    return new LogRecord(out.toArray());
  }

  /**
   * Encodes a batch.
   *
   * @param familyIds the family of each edit
   * @param scratch reused between calls, to spare a large allocation
   */
  public static LogRecord encode(
      Batch batch, long[] familyIds, long position, long commitTime, Encoder scratch) {
    List<Edit> edits = batch.edits();
    Encoder out = withRoom(scratch, batch);
    header(out, position, commitTime).text(batch.tag());
    CellCodec codec = new CellCodec();
    for (int from = 0; from < edits.size(); ) {
      int to = endOfRun(edits, familyIds, from);
      out.varint(familyIds[from]).bytes(edits.get(from).row()).varint(to - from);
      codec.reset(commitTime, 0);
      for (; from < to; from++) {
        Edit edit = edits.get(from);
        long stated = edit.stampedByStore() ? commitTime : edit.timestamp();
        codec.write(out, edit, edit.kind().isErase() ? Entry.ERASE_TIMESTAMP : stated);
      }
    }
    return sealed(out);
  }

  /** Returns an empty encoder that the batch will not outgrow, so that scratch stays small. */
  private static Encoder withRoom(Encoder scratch, Batch batch) {
    long most = HEADER_BYTES + HEAD_BYTES + 3L * batch.tag().length();
    byte[] row = null;
    String family = null;
    for (Edit edit : batch.edits()) {
      long cellBytes = (long) edit.qualifier().length + edit.value().length;
      Limits.checkCell(cellBytes);
      most += 2L * HEAD_BYTES + cellBytes;
      if (edit.kind() != CellKind.PUT
          || !Arrays.equals(edit.row(), row)
          || !edit.family().equals(family)) {
        most += 2L * edit.row().length;
      }
      row = edit.row();
      family = edit.family();
    }
    Limits.checkBatch(most);
    scratch.clear();
    return most <= scratch.array().length ? scratch : new Encoder((int) most);
  }

  /** A run has one kind, so that the order of a put and an erase shows in their sequences. */
  private static int endOfRun(List<Edit> edits, long[] familyIds, int from) {
    Edit first = edits.get(from);
    int to = from + 1;
    // Two erases of one column differ only in their values, so each needs a sequence of its own.
    while (to < edits.size()
        && !first.kind().isErase()
        && familyIds[to] == familyIds[from]
        && edits.get(to).kind() == first.kind()
        && Arrays.equals(edits.get(to).row(), first.row())) {
      to++;
    }
    return to;
  }

  byte[] bytes() {
    return bytes;
  }

  public long position() {
    return Decoder.i64(bytes, FRAME_BYTES);
  }

  /** Returns the position of the record that follows. */
  public long end() {
    return position() + bytes.length;
  }

  public long commitTime() {
    return Decoder.i64(bytes, FRAME_BYTES + Long.BYTES);
  }

  /** Adds the record's cells to a memtable. */
  public void applyTo(Memtable memtable) {
    forEachRun(memtable::add);
  }

  @FunctionalInterface
  private interface RunSink {
    void add(long familyId, byte[] row, LoggedRun run);
  }

  private void forEachRun(RunSink sink) {
    long position = position();
    long commitTime = commitTime();
    Decoder in = new Decoder(bytes, HEADER_BYTES);
    in.skip(in.count());
    while (in.position() < bytes.length) {
      int start = in.position();
      long familyId = in.varint();
      byte[] row = in.bytes();
      int count = in.count();
      int offset = in.position();
      for (int i = 0; i < count; i++) {
        CellCodec.skip(in);
      }
      sink.add(
          familyId,
          row,
          new LoggedRun(bytes, in.position() - start, offset, count, commitTime, position + start));
    }
  }
}
