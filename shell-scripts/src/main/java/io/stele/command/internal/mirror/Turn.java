package io.stele.command.internal.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.UUID;

/**
 * The right to write one copy. Two mirrors at different points of the stream would undo each other.
 */
record Turn(FileChannel file) implements Closeable {
  /** Takes it, unless another mirror has it. The system takes it back from a process that dies. */
  static Optional<Turn> take(Link link) throws IOException {
    String name =
        UUID.nameUUIDFromBytes((link.targetId + "/" + link.source.table()).getBytes(UTF_8))
            + ".lock";
    Path directory = Files.createDirectories(link.source.store().directory().resolve("mirrors"));
    FileChannel file =
        FileChannel.open(
            directory.resolve(name), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    boolean taken = false;
    try {
      taken = file.tryLock() != null;
      return taken ? Optional.of(new Turn(file)) : Optional.empty();
    } catch (OverlappingFileLockException heldInThisProcess) {
      return Optional.empty();
    } finally {
      if (!taken) {
        file.close();
      }
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
