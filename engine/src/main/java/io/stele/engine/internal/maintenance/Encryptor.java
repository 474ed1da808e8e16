package io.stele.engine.internal.maintenance;

import io.stele.engine.internal.catalog.Catalog;
import io.stele.engine.internal.cell.Entry;
import io.stele.engine.internal.cell.RowRange;
import io.stele.engine.internal.cell.Source;
import io.stele.engine.internal.crypto.UserKey;
import io.stele.engine.internal.state.StoreView;
import io.stele.engine.internal.state.Writer;
import io.stele.engine.internal.tablet.FileInfo;
import io.stele.engine.internal.tablet.TabletWriter;
import java.io.IOException;
import java.util.Optional;

/**
 * Encrypts a store, and rotates its keys. Each file has a key of its own, which the catalog holds,
 * so a rotation rewrites no file.
 */
public record Encryptor(Workshop shop, Writer writer, Flusher flusher, Compactor compactor) {
  /**
   * Gives the catalog and the log new keys, then encrypts the files that are still in the clear.
   */
  public void encrypt(UserKey key) throws IOException {
    flusher.withEmptyLog(
        writer,
        1,
        (positions, beat) ->
            shop.committer()
                .commit(
                    draft -> {
                      draft.encryptWith(key);
                      return true;
                    }));
    finish();
  }

  /** Returns once an encrypted store has no file in the clear. */
  public void finish() throws IOException {
    while (inClear(shop.follower().catalog()).isPresent()) {
      compactor.alone(this::rewriteOne);
    }
    shop.reclaimer().run();
  }

  /**
   * Goes on with an encryption that was cut short, unless someone is compacting. Returns whether it
   * did.
   */
  public boolean resume() throws IOException {
    return inClear(shop.follower().catalog()).isPresent() && compactor.tryAlone(this::rewriteOne);
  }

  /** Returns a file of an encrypted store that is not. */
  public static Optional<FileInfo> inClear(Catalog catalog) {
    return catalog.isEncrypted()
        ? catalog.files().values().stream().filter(file -> file.seal() == null).findFirst()
        : Optional.empty();
  }

  private boolean rewriteOne(Progress progress) throws IOException {
    try (StoreView view = shop.follower().filesView();
        Output output = new Output(shop, view, progress)) {
      FileInfo old = inClear(view.catalog()).orElse(null);
      if (old == null) {
        return false;
      }
      try (TabletWriter out = output.create(old.name().tier(), old.rows())) {
        long bytes = 0;
        for (Source in = shop.parts().files().get(old).openRange(RowRange.ALL, false, false);
            in.row() != null;
            in.nextRow()) {
          for (Entry cell = in.cell(); cell != null; in.nextCell(), cell = in.cell()) {
            out.add(cell, cell.sequence());
            bytes += Progress.CELL_BYTES + cell.valueLength();
            if (bytes >= Progress.REPORT_BYTES) {
              progress.report(bytes);
              bytes = 0;
            }
          }
        }
        Optional<FileInfo> sealed = out.finish();
        return output.install(
            draft -> {
              draft.replaceFile(old.name(), sealed, shop.parts().files());
              return true;
            });
      }
    } finally {
      shop.reclaimer().run();
    }
  }
}
