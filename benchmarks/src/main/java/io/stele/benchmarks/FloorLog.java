package io.stele.benchmarks;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32C;
import org.apache.hadoop.hbase.Cell;

/**
 * The {@link Floor}'s log: checksummed records, written in large pieces and fsynced each second.
 */
final class FloorLog implements Closeable {
  private static final int PIECE_BYTES = 1 << 20;

  /** Room for a row of any {@link Shape}. */
  static final int RECORD_BYTES = 16 << 10;

  private final FileChannel file;
  private final ByteBuffer piece = ByteBuffer.allocateDirect(PIECE_BYTES);
  private final ScheduledExecutorService syncer = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> syncing;

  FloorLog(Path path) throws IOException {
    file = FileChannel.open(path, CREATE_NEW, WRITE, DELETE_ON_CLOSE);
    syncing = syncer.scheduleWithFixedDelay(this::syncInBackground, 1, 1, TimeUnit.SECONDS);
  }

  /** Logs a row's key, qualifiers and values. It encodes them in a buffer of the caller's. */
  void append(byte[] row, List<Cell> cells, ByteBuffer record) throws IOException {
    record.clear().put(row);
    for (Cell cell : cells) {
      record.put(cell.getQualifierArray(), cell.getQualifierOffset(), cell.getQualifierLength());
      record.put(cell.getValueArray(), cell.getValueOffset(), cell.getValueLength());
    }
    CRC32C crc = new CRC32C();
    crc.update(record.flip());
    record.limit(record.capacity()).putInt((int) crc.getValue()).flip();
    synchronized (this) {
      if (piece.remaining() < record.remaining()) {
        drain();
      }
      piece.put(record);
    }
  }

  private synchronized void drain() throws IOException {
    for (piece.flip(); piece.hasRemaining(); ) {
      file.write(piece);
    }
    piece.clear();
  }

  /** Brings all records so far to the disk. */
  void sync() throws IOException {
    drain();
    file.force(false);
  }

  private void syncInBackground() {
    try {
      sync();
    } catch (IOException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() throws IOException {
    try (file) {
      if (!syncing.cancel(false)) {
        syncing.get();
      }
      syncer.shutdown();
      syncer.awaitTermination(1, TimeUnit.MINUTES);
    } catch (ExecutionException | InterruptedException e) {
      throw new IOException("The floor's log failed", e);
    } finally {
      syncer.shutdown();
    }
  }
}
