package io.stele.hbase.internal.layout;

import io.stele.engine.CellKind;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.Tag;
import org.apache.hadoop.hbase.TagType;
import org.apache.hadoop.hbase.TagUtil;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * One family.
 *
 * @param name as the engine knows it
 * @param bytes as HBase knows it
 * @param keepsVersions whether a column can show more than one version
 * @param writeOrder {@code NEW_VERSION_BEHAVIOR}
 * @param maxRowBytes the most that the family may add to one result
 * @param ttlTags whether a cell's own TTL travels as a tag, as it does with some RPC codecs
 */
public record FamilyLayout(
    String name,
    byte[] bytes,
    boolean keepsVersions,
    boolean writeOrder,
    long maxRowBytes,
    boolean ttlTags) {

  /** The bytes of a key's lengths, timestamp and type. */
  private static final int KEY_FRAME = KeyValue.KEY_INFRASTRUCTURE_SIZE;

  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  /** Bytes that are known to be well formed, and that KeyValue's own constructor would parse. */
  private static final class Checked extends KeyValue {
    Checked(byte[] whole) {
      this.bytes = whole;
      this.length = whole.length;
    }
  }

  /** Copies a stored cell of this family. */
  public KeyValue toKeyValue(byte[] row, io.stele.engine.Cell cell) {
    int qualifierLength = cell.qualifierLength();
    int valueLength = cell.valueLength();
    int keyLength = KEY_FRAME + row.length + bytes.length + qualifierLength;
    // Filled by hand, since KeyValue's constructors would need the parts copied out first.
    byte[] kv = new byte[KeyValue.KEYVALUE_INFRASTRUCTURE_SIZE + keyLength + valueLength];
    INT.set(kv, 0, keyLength);
    INT.set(kv, Integer.BYTES, valueLength);
    int at = Bytes.putShort(kv, KeyValue.ROW_OFFSET, (short) row.length);
    at = Bytes.putBytes(kv, at, row, 0, row.length);
    kv[at++] = (byte) bytes.length;
    for (byte letter : bytes) {
      kv[at++] = letter;
    }
    cell.copyQualifier(kv, at);
    LONG.set(kv, at + qualifierLength, cell.timestamp());
    at += qualifierLength + Long.BYTES;
    kv[at++] = type(cell.kind()).getCode();
    cell.copyValue(kv, at);
    return withTtl(new Checked(kv), cell.ttl());
  }

  /** Returns a cell with a TTL of its own as the client would get it. */
  public KeyValue withTtl(KeyValue cell, long ttl) {
    return ttlTags && ttl != io.stele.engine.Cell.FOREVER
        ? new KeyValue(PrivateCellUtil.createCell(cell, TagUtil.carryForwardTTLTag(null, ttl)))
        : cell;
  }

  /** Returns the TTL that a cell's tags would bring to a server. */
  public long ttlOf(Cell cell) {
    return ttlTags ? ttlTag(cell) : io.stele.engine.Cell.FOREVER;
  }

  /** Returns the TTL in a cell's tags. */
  public static long ttlTag(Cell cell) {
    return PrivateCellUtil.getTag(cell, TagType.TTL_TAG_TYPE)
        .map(Tag::getValueAsLong)
        .orElse(io.stele.engine.Cell.FOREVER);
  }

  /** Returns what the engine calls a cell's type. */
  @SuppressWarnings("deprecation") // getType searches all types for each cell.
  public static CellKind kind(Cell cell) {
    if (cell.getTypeByte() == Cell.Type.Put.getCode()) {
      return CellKind.PUT;
    }
    return switch (cell.getType()) {
      case Put -> CellKind.PUT;
      case Delete -> CellKind.DELETE_VERSION;
      case DeleteColumn -> CellKind.DELETE_COLUMN;
      case DeleteFamily -> CellKind.DELETE_FAMILY;
      case DeleteFamilyVersion -> CellKind.DELETE_FAMILY_VERSION;
    };
  }

  public static Cell.Type type(CellKind kind) {
    return switch (kind) {
      case PUT -> Cell.Type.Put;
      case DELETE_VERSION -> Cell.Type.Delete;
      case DELETE_COLUMN -> Cell.Type.DeleteColumn;
      case DELETE_FAMILY -> Cell.Type.DeleteFamily;
      case DELETE_FAMILY_VERSION -> Cell.Type.DeleteFamilyVersion;
      case ERASE_COLUMN, ERASE_FAMILY ->
          throw new IllegalArgumentException("A cursor never shows " + kind);
    };
  }
}
