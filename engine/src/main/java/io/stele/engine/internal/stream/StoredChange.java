package io.stele.engine.internal.stream;

import io.stele.engine.internal.catalog.Mark;
import io.stele.engine.internal.cell.CellCodec;
import io.stele.engine.internal.cell.Entry;
import io.stele.engine.internal.io.Decoder;
import io.stele.engine.internal.io.Encoder;
import io.stele.engine.internal.log.Origin;
import java.util.ArrayList;
import java.util.List;

/**
 * A change as a stream stores it. A compaction's have position and time 0, since they are written
 * before they have a place.
 *
 * @param row empty if the origin is {@link Origin#LOST}
 */
record StoredChange(
    long position, long index, long time, Origin origin, String tag, byte[] row, List<Part> cells) {
  /** One of its cells. */
  record Part(long familyId, Entry cell) {}

  StoredChange committedAt(long commitTime) {
    return new StoredChange(position, index, commitTime, origin, tag, row, cells);
  }

  Mark logged() {
    return new Mark(position, Mark.LOGGED, index);
  }

  @SuppressWarnings("EnumOrdinal") // The ordinals are the format.
  void writeTo(Encoder out) {
    out.varint(position)
        .varint(index)
        .varint(time)
        .u8(origin.ordinal())
        .text(tag)
        .bytes(row)
        .varint(cells.size());
    CellCodec codec = new CellCodec();
    codec.reset(time, 0);
    for (Part part : cells) {
      codec.write(out.varint(part.familyId), part.cell, 0);
    }
  }

  static StoredChange read(Decoder in) {
    StoredChange change =
        new StoredChange(
            in.varint(),
            in.varint(),
            in.varint(),
            Origin.values()[in.u8()],
            in.text(),
            in.bytes(),
            new ArrayList<>());
    CellCodec codec = new CellCodec();
    codec.reset(change.time, 0);
    for (int left = in.count(); left > 0; left--) {
      change.cells.add(new Part(in.varint(), codec.read(in, change.row)));
    }
    return change;
  }
}
