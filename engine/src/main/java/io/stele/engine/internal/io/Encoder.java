package io.stele.engine.internal.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Appends big-endian numbers, varints and byte strings to a growing array. */
public final class Encoder {
  static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
  static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private byte[] array;
  private int size;

  public Encoder(int capacity) {
    array = new byte[capacity];
  }

  /** Returns the backing array, which is valid up to {@link #size} and until the next append. */
  public byte[] array() {
    return array;
  }

  public int size() {
    return size;
  }

  public void clear() {
    size = 0;
  }

  /** Clears it, and lets go of an array that has grown beyond so many bytes. */
  public void clear(long keptBytes) {
    size = 0;
    if (array.length > keptBytes) {
      array = new byte[0];
    }
  }

  /** Takes back all but the first bytes. */
  public void truncate(int newSize) {
    size = newSize;
  }

  public byte[] toArray() {
    return Arrays.copyOf(array, size);
  }

  /** The same for an encoder that is not used again, without a copy if it is just full. */
  public byte[] take() {
    return size == array.length ? array : toArray();
  }

  public Encoder u8(int value) {
    reserve(1);
    array[size++] = (byte) value;
    return this;
  }

  public Encoder flag(boolean value) {
    return u8(value ? 1 : 0);
  }

  public Encoder u16(int value) {
    return u8(value >>> 8).u8(value);
  }

  public Encoder i32(int value) {
    reserve(Integer.BYTES);
    INT.set(array, size, value);
    size += Integer.BYTES;
    return this;
  }

  /** Overwrites four bytes that were appended earlier. */
  public void setI32(int offset, int value) {
    INT.set(array, offset, value);
  }

  public Encoder i64(long value) {
    reserve(Long.BYTES);
    LONG.set(array, size, value);
    size += Long.BYTES;
    return this;
  }

  /** Appends seven bits to a byte, lowest first; the top bit says that more follow. */
  public Encoder varint(long value) {
    long rest = value;
    while ((rest & ~0x7FL) != 0) {
      u8((int) rest | 0x80);
      rest >>>= 7;
    }
    return u8((int) rest);
  }

  /** Appends a varint that is short for small numbers of either sign. */
  public Encoder zigzag(long value) {
    return varint(zigzagged(value));
  }

  private static long zigzagged(long value) {
    return (value << 1) ^ (value >> 63);
  }

  public static int varintBytes(long value) {
    return (Long.SIZE + 6 - Long.numberOfLeadingZeros(value | 1)) / 7;
  }

  public static int zigzagBytes(long value) {
    return varintBytes(zigzagged(value));
  }

  public Encoder raw(byte[] source, int offset, int length) {
    reserve(length);
    System.arraycopy(source, offset, array, size, length);
    size += length;
    return this;
  }

  /** Appends bytes that the caller fills in. */
  public Encoder skip(int length) {
    reserve(length);
    size += length;
    return this;
  }

  /** Appends a length and that many bytes. */
  public Encoder bytes(byte[] source) {
    return varint(source.length).raw(source, 0, source.length);
  }

  public Encoder text(String text) {
    return bytes(text.getBytes(UTF_8));
  }

  private void reserve(int more) {
    if (more > array.length - size) {
      long wanted = Math.max((long) size + more + 64, array.length * 3L / 2);
      array = Arrays.copyOf(array, Math.toIntExact(wanted));
    }
  }
}
