package io.stele.engine;

import io.stele.engine.internal.io.Disk;
import java.io.IOException;
import java.nio.file.Path;

/** A tap on one directory's writes and fsyncs, until it is closed. */
final class Tapped implements AutoCloseable {
  Tapped(Path directory, Disk.Tap tap) throws IOException {
    Path real = directory.toRealPath();
    Disk.tap(
        (access, path) -> {
          if (path.startsWith(real)) {
            tap.before(access, path);
          }
        });
  }

  @Override
  public void close() {
    Disk.tap(null);
  }
}
