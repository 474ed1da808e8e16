package io.stele.benchmarks;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Floor}'s rows, in memory off the heap. Each lies in a slot of its own as finished
 * {@code KeyValue}s and a checksum. All rows, and all cells, have one size.
 */
final class FloorRows implements Closeable {
  private static final int CHUNK_SLOTS = 1 << 14;
  private static final int MOST_CHUNKS = 1 << 14;

  private final FileChannel memory;
  private final ByteBuffer[] chunks = new ByteBuffer[MOST_CHUNKS];
  private final Object[] locks = Stream.generate(Object::new).limit(1024).toArray();

  /** The ids below this are their own slots. */
  private final long dense;

  private final Map<Long, Long> otherSlots = new ConcurrentHashMap<>();
  private final int cells;
  private final int cellBytes;
  private final int qualifierOffset;
  private final int valueOffset;
  private final int checksumOffset;
  private final int slotBytes;

  /** Makes room for rows like a sample. */
  FloorRows(Path path, long dense, List<Cell> sample) throws IOException {
    memory = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
    this.dense = dense;
    KeyValue first = (KeyValue) sample.get(0);
    cells = sample.size();
    cellBytes = first.getLength();
    qualifierOffset = first.getQualifierOffset();
    valueOffset = first.getValueOffset();
    checksumOffset = cells * cellBytes;
    slotBytes = checksumOffset + Integer.BYTES;
  }

  synchronized void insert(long id, List<Cell> row) throws IOException {
    long slot = id < dense ? id : otherSlots.getOrDefault(id, dense + otherSlots.size());
    int chunk = (int) (slot / CHUNK_SLOTS);
    if (chunks[chunk] == null) {
      // A private map is never written back.
      long bytes = (long) CHUNK_SLOTS * slotBytes;
      chunks[chunk] = memory.map(FileChannel.MapMode.PRIVATE, chunk * bytes, bytes);
    }
    byte[] bytes = new byte[slotBytes];
    for (int i = 0; i < cells; i++) {
      place(row.get(i), i, bytes);
    }
    write(slot, bytes);
    if (id >= dense) {
      otherSlots.put(id, slot);
    }
  }

  /** Replaces one cell of a row that is there. */
  void update(long id, int index, Cell cell) {
    long slot = slotOf(id);
    synchronized (lockOf(slot)) {
      byte[] bytes = copy(slot);
      place(cell, index, bytes);
      write(slot, bytes);
    }
  }

  @Nullable Result get(long id) throws IOException {
    long slot = slotOf(id);
    if (slot < 0) {
      return null;
    }
    byte[] bytes = copy(slot);
    if (Bytes.toInt(bytes, checksumOffset) != checksum(bytes)) {
      // It was being updated.
      synchronized (lockOf(slot)) {
        bytes = copy(slot);
      }
      if (Bytes.toInt(bytes, checksumOffset) != checksum(bytes)) {
        throw SampleRows.wrong(id);
      }
    }
    Cell[] row = new Cell[cells];
    for (int i = 0; i < cells; i++) {
      row[i] = new SlotCell(bytes, i * cellBytes);
    }
    return Result.create(row);
  }

  private long slotOf(long id) {
    return id < dense ? id : otherSlots.getOrDefault(id, -1L);
  }

  private Object lockOf(long slot) {
    return locks[(int) (slot % locks.length)];
  }

  private void place(Cell cell, int index, byte[] bytes) {
    System.arraycopy(((KeyValue) cell).getBuffer(), 0, bytes, index * cellBytes, cellBytes);
  }

  private byte[] copy(long slot) {
    byte[] bytes = new byte[slotBytes];
    chunks[(int) (slot / CHUNK_SLOTS)].get((int) (slot % CHUNK_SLOTS) * slotBytes, bytes);
    return bytes;
  }

  private void write(long slot, byte[] bytes) {
    Bytes.putInt(bytes, checksumOffset, checksum(bytes));
    chunks[(int) (slot / CHUNK_SLOTS)].put((int) (slot % CHUNK_SLOTS) * slotBytes, bytes);
  }

  private int checksum(byte[] bytes) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, checksumOffset);
    return (int) crc.getValue();
  }

  @Override
  public void close() throws IOException {
    memory.close();
  }

  /** A cell that is not parsed, since its layout is known. */
  private final class SlotCell extends KeyValue {
    SlotCell(byte[] row, int start) {
      bytes = row;
      offset = start;
      length = cellBytes;
    }

    @Override
    public int getQualifierOffset() {
      return offset + qualifierOffset;
    }

    @Override
    public int getQualifierLength() {
      return valueOffset - TIMESTAMP_TYPE_SIZE - qualifierOffset;
    }

    @Override
    public int getValueOffset() {
      return offset + valueOffset;
    }

    @Override
    public int getValueLength() {
      return cellBytes - valueOffset;
    }
  }
}
