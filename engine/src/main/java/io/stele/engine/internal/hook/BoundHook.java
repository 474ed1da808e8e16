package io.stele.engine.internal.hook;

import io.stele.engine.Compaction;
import io.stele.engine.CompactionHook;
import io.stele.engine.StoreException;
import java.util.Map;

/**
 * A hook with the name and the settings that it has in one table.
 *
 * @param isUsers false for Stele's own, which need no watching
 */
record BoundHook(String name, CompactionHook hook, Map<String, String> settings, boolean isUsers) {
  /** Stands for a table's host in the {@link HookWatch}. The host sees cells another way. */
  private record Host(String table) implements CompactionHook {
    @Override
    public Pass begin(Compaction compaction) {
      return Pass.KEEP;
    }
  }

  static BoundHook hostOf(String table) {
    return new BoundHook("coprocessors", new Host(table), Map.of(), true);
  }

  StoreException failure(Throwable cause) {
    return new StoreException("Hook '" + name + "' failed: " + cause, cause);
  }
}
