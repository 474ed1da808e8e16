package io.stele.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.stele.engine.Batch;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * The data: rows of ten 100-byte random values. A value follows from its row, its column and its
 * own first four bytes, so any row that is read can be checked without keeping what was written.
 * Keys sort as their ids do, taken as unsigned.
 */
final class SampleRows {
  static final byte[] FAMILY = Bytes.toBytes("f");
  static final byte[] COUNT = Bytes.toBytes("count");
  static final int KEY_BYTES = 16;
  static final int COLUMNS = 10;
  static final int VALUE_BYTES = 100;
  static final int ROW_BYTES = COLUMNS * VALUE_BYTES;

  private static final long ODD = 0x9E3779B97F4A7C15L;
  private static final double GOLDEN_SECTION = 0.6180339887;
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final byte[][] QUALIFIERS =
      IntStream.range(0, COLUMNS).mapToObj(i -> Bytes.toBytes("field" + i)).toArray(byte[][]::new);

  /** These rows, for a contender. */
  static final RowFormat FORMAT =
      new RowFormat() {
        @Override
        public int versions() {
          return 1;
        }

        @Override
        public Put put(long id) {
          return SampleRows.put(id);
        }

        @Override
        public byte[] values(long id) {
          return SampleRows.values(id);
        }

        @Override
        public void check(long id, @Nullable Result result) throws IOException {
          SampleRows.check(id, result);
        }

        @Override
        public void check(long id, byte @Nullable [] values) throws IOException {
          SampleRows.check(id, values);
        }
      };

  private SampleRows() {}

  static byte[] key(long id) {
    return HexFormat.of().toHexDigits(id).getBytes(US_ASCII);
  }

  static long id(byte[] key) {
    return HexFormat.fromHexDigitsToLong(new String(key, US_ASCII));
  }

  static byte[] qualifier(int column) {
    return QUALIFIERS[column];
  }

  /** Maps consecutive numbers to distinct ids all over the key space. */
  static long scatter(long number) {
    return number * ODD;
  }

  /**
   * Maps the numbers below a count to the same ids in scattered order, so that scans meet no gap.
   */
  static LongUnaryOperator shuffle(long count) {
    long stride =
        LongStream.iterate((long) (count * GOLDEN_SECTION), next -> next + 1)
            .filter(next -> BigInteger.valueOf(next).gcd(BigInteger.valueOf(count)).intValue() == 1)
            .findFirst()
            .orElseThrow();
    return number -> Math.multiplyExact(number, stride) % count;
  }

  static Put put(long id) {
    return put(id, HConstants.LATEST_TIMESTAMP);
  }

  static Put put(long id, long timestamp) {
    Put put = new Put(key(id), timestamp);
    byte[] value = new byte[VALUE_BYTES];
    for (int column = 0; column < COLUMNS; column++) {
      write(id, column, firstEdition(id, column), value, 0, VALUE_BYTES);
      put.addColumn(FAMILY, QUALIFIERS[column], value);
    }
    return put;
  }

  /** Adds the cells of {@link #put} to a batch of the engine. */
  static void addTo(Batch batch, String table, long id, long timestamp) {
    byte[] key = key(id);
    for (int column = 0; column < COLUMNS; column++) {
      byte[] value = new byte[VALUE_BYTES];
      write(id, column, firstEdition(id, column), value, 0, VALUE_BYTES);
      batch.put(table, key, "f", QUALIFIERS[column], timestamp, value);
    }
  }

  /** Returns the values of {@link #put}, one after another. */
  static byte[] values(long id) {
    byte[] values = new byte[ROW_BYTES];
    for (int column = 0; column < COLUMNS; column++) {
      write(id, column, firstEdition(id, column), values, column * VALUE_BYTES, VALUE_BYTES);
    }
    return values;
  }

  /** Returns a put of a new value for a column. */
  static Put update(long id, int column) {
    byte[] value = new byte[VALUE_BYTES];
    renew(id, column, value, 0);
    return new Put(key(id)).addColumn(FAMILY, QUALIFIERS[column], value);
  }

  /** Writes a new value for a column. */
  static void renew(long id, int column, byte[] target, int offset) {
    write(id, column, ThreadLocalRandom.current().nextInt(), target, offset, VALUE_BYTES);
  }

  /** Throws unless the result is the row with this id, in every byte. */
  static void check(long id, @Nullable Result result) throws IOException {
    if (result == null || result.size() != COLUMNS || !Arrays.equals(result.getRow(), key(id))) {
      throw wrong(id);
    }
    Cell[] cells = result.rawCells();
    for (int column = 0; column < COLUMNS; column++) {
      Cell cell = cells[column];
      int start = cell.getQualifierOffset();
      if (!Arrays.equals(
              cell.getQualifierArray(),
              start,
              start + cell.getQualifierLength(),
              QUALIFIERS[column],
              0,
              QUALIFIERS[column].length)
          || cell.getValueLength() != VALUE_BYTES
          || !holds(id, column, cell.getValueArray(), cell.getValueOffset(), VALUE_BYTES)) {
        throw wrong(id);
      }
    }
  }

  /** The same for a store that keeps a row's values in one. */
  static void check(long id, byte @Nullable [] values) throws IOException {
    if (values == null || values.length != ROW_BYTES) {
      throw wrong(id);
    }
    for (int column = 0; column < COLUMNS; column++) {
      if (!holds(id, column, values, column * VALUE_BYTES, VALUE_BYTES)) {
        throw wrong(id);
      }
    }
  }

  static int firstEdition(long id, int column) {
    return (int) seed(id, column, 0);
  }

  /** Writes a value. Its length is 4 more than a multiple of 8, and its column is below 256. */
  static void write(long id, int column, int edition, byte[] target, int offset, int length) {
    INT.set(target, offset, edition);
    long word = seed(id, column, edition);
    for (int at = Integer.BYTES; at < length; at += Long.BYTES, word += ODD) {
      LONG.set(target, offset + at, mix(word));
    }
  }

  static boolean holds(long id, int column, byte[] source, int offset, int length) {
    long word = seed(id, column, (int) INT.get(source, offset));
    long difference = 0;
    for (int at = Integer.BYTES; at < length; at += Long.BYTES, word += ODD) {
      difference |= (long) LONG.get(source, offset + at) ^ mix(word);
    }
    return difference == 0;
  }

  private static long seed(long id, int column, int edition) {
    return mix(mix(id) + ((long) edition << 8 | column));
  }

  private static long mix(long word) {
    return (word ^ word >>> 29) * ODD;
  }

  static IOException wrong(long id) {
    return new IOException("Row %016x was read back wrong".formatted(id));
  }
}
