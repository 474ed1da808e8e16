package io.stele.engine;

import java.util.Optional;

/**
 * What a backup holds.
 *
 * @param versionTime it has every write with a commit time up to this one, and no later write
 * @param bytes the size of its file
 * @param keyName the key that is needed to restore it, if it is encrypted
 */
public record BackupInfo(
    TableSchema schema, long versionTime, long bytes, Optional<String> keyName) {}
