package io.stele.engine.internal.lmdb;

import static java.util.Objects.requireNonNull;

import io.stele.engine.internal.io.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.lmdbjava.Dbi;
import org.lmdbjava.Env;
import org.lmdbjava.EnvFlags;
import org.lmdbjava.LmdbException;
import org.lmdbjava.PutFlags;
import org.lmdbjava.Txn;

/** Fills a new LMDB file. Nothing is synced; until {@link #finish}, the file is worthless. */
public final class LmdbWriter implements Closeable {
  /** Address space only: the file grows as it is written. */
  private static final long MAP_BYTES = 1L << 38;

  /** LMDB holds a transaction's pages in memory. With few, the next one reuses that memory. */
  private static final int TRANSACTION_BYTES = 1 << 20;

  private final Path path;
  private final Env<Span> env;
  private final Span key;
  private final Span empty;
  private @Nullable Dbi<Span> dbi;
  private @Nullable Txn<Span> txn;
  private long pendingBytes;

  public LmdbWriter(Path path) throws IOException {
    Lmdb.await();
    this.path = path;
    empty = new Span();
    try {
      env =
          Env.create(Span.PROXY)
              .setMapSize(MAP_BYTES)
              .open(
                  path.toFile(),
                  0666,
                  EnvFlags.MDB_NOSUBDIR,
                  EnvFlags.MDB_NOLOCK,
                  EnvFlags.MDB_NOSYNC);
    } catch (LmdbException e) {
      throw Disk.cannotWrite(path, e);
    }
    key = Span.allocateKey();
    empty.address = key.address;
  }

  /** Adds a key with no value. It must sort after every key so far. */
  public void append(byte[] keyBytes) throws IOException {
    try {
      Txn<Span> current = transaction(keyBytes.length);
      if (!requireNonNull(dbi).put(current, key.setKey(keyBytes), empty, PutFlags.MDB_APPEND)) {
        throw new IllegalStateException("Keys are out of order in " + path);
      }
    } catch (LmdbException | IOException e) {
      throw Disk.cannotWrite(path, e);
    }
  }

  /** Adds a key anywhere, with the first {@code length} bytes of {@code value}. */
  public void put(byte[] keyBytes, byte[] value, int length) throws IOException {
    try {
      Txn<Span> current = transaction(length);
      Span room = requireNonNull(dbi).reserve(current, key.setKey(keyBytes), length);
      Span.MEMORY.putByteArray(room.address, value, 0, length);
    } catch (LmdbException | IOException e) {
      throw Disk.cannotWrite(path, e);
    }
  }

  /** Writes what is pending. */
  public void finish() throws IOException {
    try {
      commit();
    } catch (LmdbException | IOException e) {
      throw Disk.cannotWrite(path, e);
    }
  }

  private Txn<Span> transaction(int moreBytes) throws IOException {
    if (pendingBytes >= TRANSACTION_BYTES) {
      commit();
    }
    pendingBytes += moreBytes;
    if (txn == null) {
      txn = env.txnWrite();
      dbi = env.openDbi(txn, null, null, false);
    }
    return txn;
  }

  private void commit() throws IOException {
    try (Txn<Span> current = txn) {
      txn = null;
      pendingBytes = 0;
      if (current != null) {
        Disk.writing(path);
        current.commit();
      }
    }
  }

  @Override
  public void close() {
    if (env.isClosed()) {
      return;
    }
    if (txn != null) {
      txn.close();
    }
    env.close();
    key.free();
  }
}
