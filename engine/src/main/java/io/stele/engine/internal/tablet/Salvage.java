package io.stele.engine.internal.tablet;

import io.airlift.compress.MalformedInputException;
import io.stele.engine.Read;
import io.stele.engine.StoreException;
import io.stele.engine.internal.cell.CellSink;
import io.stele.engine.internal.cell.RowRange;
import io.stele.engine.internal.cell.StoredCell;
import io.stele.engine.internal.io.FileWindow;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The sound blocks of a tablet file. They are found by their checksums alone, so the index may be
 * lost.
 */
public final class Salvage implements Closeable {

  private final FileInfo info;
  private final FileWindow file;

  /** Where in the file each sound block lies, by its address. Found on demand. */
  private @Nullable SortedMap<Long, Long> offsets;

  public Salvage(Path path, FileInfo info) throws IOException {
    this(new FileWindow(path), info);
  }

  /** Takes the window over. */
  public Salvage(FileWindow file, FileInfo info) {
    this.file = file;
    this.info = info;
  }

  /** Reads every byte, and returns what is wrong with the file, if anything. */
  public Optional<String> finding() {
    if (!file.exists()) {
      return Optional.of("it is missing");
    }
    if (file.length() != info.length()) {
      return Optional.of("it has " + file.length() + " bytes instead of " + info.length());
    }
    return file.checksum() == info.checks().whole()
        ? Optional.empty()
        : Optional.of("it fails its checksum");
  }

  /** Returns the ranges in which rows have lost some or all of their cells, in order. */
  public List<RowRange> lostRows() throws IOException {
    List<RowRange> lost = new ArrayList<>();
    long expected = 0;
    byte[] from = info.bounds().from();
    for (long offset : offsets().values()) {
      Block block = found(offset);
      if (block.address() != expected) {
        lost.add(
            new RowRange(from, block.beganEarlier(0) ? Read.after(block.key(0)) : block.key(0)));
      }
      int last = block.rows() - 1;
      from = block.goesOn(last) ? block.key(last) : Read.after(block.key(last));
      expected = block.nextAddress();
    }
    if (expected != info.storedBytes()) {
      lost.add(new RowRange(from, info.bounds().to()));
    }
    return lost;
  }

  /** Hands over the cells of all sound blocks. */
  public void copyTo(CellSink sink) throws IOException {
    for (long offset : offsets().values()) {
      for (StoredCell cell : found(offset).allCells()) {
        sink.add(cell, cell.sequence());
      }
    }
  }

  private Block found(long offset) throws IOException {
    Block block = blockAt(offset);
    if (block == null) {
      throw new StoreException(
          "The disk gives different answers for file "
              + info.name()
              + ". Copy the store to another, and try there.");
    }
    return block;
  }

  private SortedMap<Long, Long> offsets() {
    if (offsets == null) {
      offsets = new TreeMap<>();
      for (long offset = 0; offset < file.length(); ) {
        Block block = blockAt(offset);
        if (block != null) {
          offsets.put(block.address(), offset);
        }
        offset += block == null ? 1 : block.nextAddress() - block.address();
      }
    }
    return offsets;
  }

  private @Nullable Block blockAt(long offset) {
    int size = (int) file.i64(offset);
    if (size <= Block.HEADER_BYTES || size > file.length() - offset) {
      return null;
    }
    long address = file.i64(offset + Block.ADDRESS_OFFSET);
    if (address < 0
        || address >= info.storedBytes()
        || !Block.isHeader(file.near(offset, Block.HEADER_BYTES), info)) {
      return null;
    }
    byte[] stored = file.read(offset, size);
    try {
      Block block =
          Block.open(stored, stored.length, address, info) ? new Block(stored, info, 0) : null;
      return block == null || block.allCells().isEmpty() ? null : block;
    } catch (IndexOutOfBoundsException
        | IllegalArgumentException
        | MalformedInputException senseless) {
      return null;
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
