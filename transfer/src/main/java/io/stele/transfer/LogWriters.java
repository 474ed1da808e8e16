package io.stele.transfer;

import io.stele.engine.support.StoreFiles;
import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Optional;

/**
 * Looks for the process that writes a log. A log that was never closed looks the same whether its
 * server is idle or was killed, and no server is asked. So only Linux's {@code /proc} can tell.
 */
final class LogWriters {
  /** What is known of a log's writer. */
  sealed interface Finding {}

  record Running(String pid) implements Finding {}

  /** The writer may be alive where this process cannot see it. */
  record Unseen(String reason) implements Finding {}

  record Dead() implements Finding {}

  /** Linux gives this number to the namespace that sees all processes. */
  private static final String ALL_PROCESSES = "pid:[4026531836]";

  private static final Path PROC = Path.of("/proc");
  private static final Path SELF = PROC.resolve("self");

  private LogWriters() {}

  static Finding find(org.apache.hadoop.fs.Path path) throws IOException {
    Optional<File> local = HadoopPaths.local(path);
    if (local.isEmpty()) {
      return new Unseen("other machines may write to its file system");
    }
    if (!Files.exists(SELF.resolve("fd"))) {
      return new Unseen("this system does not show who has a file open");
    }
    Path log = local.get().toPath();
    // With hidepid, other users' processes are not even listed.
    boolean hidden = !Files.exists(PROC.resolve("1/stat"));
    try (DirectoryStream<Path> processes = Files.newDirectoryStream(PROC, "[0-9]*")) {
      for (Path process : processes) {
        try {
          if (writes(process, log)) {
            return new Running(process.getFileName().toString());
          }
        } catch (AccessDeniedException e) {
          hidden |= sameOwner(process, log);
        } catch (IOException expected) {
          // The process has ended.
        }
      }
    }
    if (!StoreFiles.isLocal(log)) {
      return new Unseen("other machines may write to its file system");
    }
    if (hidden && !sameOwner(SELF, log)) {
      return new Unseen("its owner's processes are hidden from this user");
    }
    // A server's directory is named HOST,PORT,START.
    String host = path.getParent().getName().replaceFirst("[.,].*", "");
    if (isOnContainersVolume(log)
        && !host.equals("localhost")
        && !host.equalsIgnoreCase(thisHost())) {
      return new Unseen("this container may share its volume with another");
    }
    return new Dead();
  }

  private static boolean writes(Path process, Path log) throws IOException {
    try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(process.resolve("fd"))) {
      for (Path descriptor : descriptors) {
        try {
          // A container has the file under another path. The link's mode is that of the opening.
          if (Files.readSymbolicLink(descriptor).endsWith(log.getFileName())
              && Files.isSameFile(descriptor, log)
              && Files.getPosixFilePermissions(descriptor, LinkOption.NOFOLLOW_LINKS)
                  .contains(PosixFilePermission.OWNER_WRITE)) {
            return true;
          }
        } catch (NoSuchFileException expected) {
          // It was closed meanwhile.
        }
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
    return false;
  }

  private static boolean sameOwner(Path process, Path log) throws IOException {
    try {
      return Files.getOwner(process).equals(Files.getOwner(log));
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  private static boolean isOnContainersVolume(Path log) throws IOException {
    return !Files.readSymbolicLink(SELF.resolve("ns/pid")).toString().equals(ALL_PROCESSES)
        && !Files.getFileStore(log).equals(Files.getFileStore(log.getRoot()));
  }

  private static String thisHost() throws IOException {
    return Files.readString(PROC.resolve("sys/kernel/hostname")).strip().replaceFirst("\\..*", "");
  }
}
