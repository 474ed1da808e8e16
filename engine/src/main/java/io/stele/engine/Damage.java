package io.stele.engine;

import io.stele.engine.internal.text.RowText;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A damaged file.
 *
 * @param finding what is wrong with it
 * @param losses where it had cells that cannot be read. It is empty if a repair loses nothing, and
 *     for the log, whose lost records cannot tell their rows.
 */
public record Damage(Path file, String finding, List<Loss> losses) {
  /**
   * Rows with {@code from <= row < to}, any of which may have lost cells or delete markers.
   *
   * @param snapshot the snapshot that holds them, or null for the table itself
   * @param to null for the table's end
   */
  public record Loss(
      String table, @Nullable String snapshot, String family, byte[] from, byte @Nullable [] to) {
    @Override
    public String toString() {
      return (snapshot == null ? "" : "snapshot " + snapshot + " of ")
          + "table "
          + table
          + ", family "
          + family
          + ", "
          + RowText.range(from, to);
    }
  }
}
