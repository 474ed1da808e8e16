package io.stele.engine.internal.cell;

import java.util.zip.CRC32C;

/** A checksum of cells in their order, to compare within one process. */
public final class CellDigest {
  private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

  private final CRC32C bytes = new CRC32C();
  private long numbers;
  private long cells;

  public void add(StoredCell cell, long sequence) {
    bytes.update(cell.row);
    bytes.update(cell.data, cell.qualifierOffset, cell.qualifierLength);
    bytes.update(cell.data, cell.valueOffset, cell.valueLength);
    bytes.update(cell.tags);
    mix(cell.qualifierLength);
    mix(cell.valueLength);
    mix(cell.timestamp);
    mix(cell.ttl);
    mix(cell.kind.hashCode());
    mix(sequence);
    cells++;
  }

  private void mix(long number) {
    numbers = (numbers + number) * MULTIPLIER;
  }

  public long cells() {
    return cells;
  }

  public boolean matches(CellDigest other) {
    return cells == other.cells
        && numbers == other.numbers
        && bytes.getValue() == other.bytes.getValue();
  }
}
