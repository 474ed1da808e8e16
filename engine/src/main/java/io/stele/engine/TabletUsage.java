package io.stele.engine;

import java.util.Map;

/**
 * What a tablet holds, and what this process has asked of it.
 *
 * @param families by name
 * @param reads rows read, counted once for each family
 * @param writes rows written, counted once for each family
 */
public record TabletUsage(
    TabletInfo tablet, Map<String, FamilyUsage> families, long reads, long writes) {
  /**
   * One family's share. Of a file that several tablets use, each counts its own rows' part.
   *
   * @param storedBytes blocks as they are on disk
   * @param rawBytes the same blocks before compression
   * @param coldBytes the part of {@code storedBytes} that lies in the cold tier
   * @param majorCompactionTime when its files last came from a major compaction, or 0
   */
  public record FamilyUsage(
      int files,
      long storedBytes,
      long rawBytes,
      long coldBytes,
      long bloomBytes,
      long memtableBytes,
      long majorCompactionTime) {}
}
