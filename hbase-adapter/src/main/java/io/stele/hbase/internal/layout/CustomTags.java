package io.stele.hbase.internal.layout;

import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.Tag;
import org.apache.hadoop.hbase.TagType;
import org.apache.hadoop.hbase.TagUtil;

/**
 * The tags that coprocessors give their cells, which are stored as HBase encodes them. Phoenix
 * marks the properties that a view overrides so.
 */
public final class CustomTags {
  private CustomTags() {}

  /** Returns the tags to store. The cell has passed {@link OperationChecks}. */
  @SuppressWarnings("deprecation") // HBase 2 has no other way that allocates nothing.
  public static byte[] read(Cell cell) {
    if (cell.getTagsLength() == 0) {
      return HConstants.EMPTY_BYTE_ARRAY;
    }
    List<Tag> custom = PrivateCellUtil.getTags(cell).stream().filter(CustomTags::isCustom).toList();
    return TagUtil.fromList(custom);
  }

  /** A TTL is stored by itself, and the other only advises HBase's compactions. */
  static boolean isCustom(Tag tag) {
    return tag.getType() != TagType.TTL_TAG_TYPE
        && tag.getType() != TagType.CELL_VALUE_TIERING_TAG_TYPE;
  }

  /** Returns a cell with its stored tags, if those travel to its reader. */
  public static KeyValue attach(FamilyLayout family, KeyValue cell, byte[] tags) {
    return tags.length > 0 && family.ttlTags()
        ? new KeyValue(PrivateCellUtil.createCell(cell, TagUtil.concatTags(tags, cell)))
        : cell;
  }
}
