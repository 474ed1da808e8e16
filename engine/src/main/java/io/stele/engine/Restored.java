package io.stele.engine;

import java.util.SortedMap;

/**
 * What a restore did.
 *
 * @param dropped the reserved attributes of the backup's table that the new table goes without
 */
public record Restored(BackupInfo backup, SortedMap<String, String> dropped) {}
