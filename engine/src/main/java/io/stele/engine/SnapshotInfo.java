package io.stele.engine;

import java.util.Map;

/**
 * A table's schema and files at one instant, kept under a name.
 *
 * @param expireTime when the store drops it, or {@link Long#MAX_VALUE} for never
 * @param attributes the caller's own settings, which the engine only stores
 */
public record SnapshotInfo(
    String name,
    TableSchema schema,
    long createdTime,
    long expireTime,
    Map<String, String> attributes) {}
