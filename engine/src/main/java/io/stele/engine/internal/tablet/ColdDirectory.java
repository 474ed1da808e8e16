package io.stele.engine.internal.tablet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.stele.engine.DamagedStoreException;
import io.stele.engine.StoreException;
import io.stele.engine.internal.io.Checksums;
import io.stele.engine.internal.io.Disk;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Where a store's cold files lie. Outside the store, the directory names its owner: a copy of the
 * store points at it too, and must neither write nor delete there.
 */
public record ColdDirectory(Path store) {
  private static final String LOCATION = "cold.location";
  private static final String OWNER = "owner";

  /** Reads the location anew, since another process may have moved it. */
  public Path path() throws IOException {
    return Files.exists(store.resolve(LOCATION))
        ? store.resolve(textOf(store.resolve(LOCATION)).replace('\0', '?'))
        : Tier.COLD.in(store);
  }

  /** Returns whether it is there, and not just a place where its disk should be mounted. */
  public boolean exists() throws IOException {
    return Files.exists(path().resolve(OWNER));
  }

  /** Throws unless it is there and has the files of this store, or of a copy of it. */
  public void check(UUID storeId) throws IOException {
    if (!isOf(path(), storeId)) {
      throw missing();
    }
  }

  private static boolean isOf(Path directory, UUID storeId) throws IOException {
    return textOf(directory.resolve(OWNER)).startsWith(storeId + " ");
  }

  /**
   * Returns whether this store may write and delete there. The default directory names no path: it
   * is copied with its store.
   */
  boolean isOwn(UUID storeId) throws IOException {
    Path path = path();
    return isOf(path, storeId) && ownerOf(path).equals(isDefault(path) ? "" : store.toString());
  }

  private boolean isDefault(Path path) {
    return path.equals(Tier.COLD.in(store)) && !Files.isSymbolicLink(path);
  }

  /** Returns the exception for a directory that does not {@linkplain #exists exist}. */
  public StoreException missing() throws IOException {
    return new StoreException(
        "The cold directory "
            + path()
            + " is missing, or is another store's. Mount its disk, or say where it is now with 'stele setcolddir'.");
  }

  /** Throws unless files may be written there. The first use makes the default directory. */
  public void prepare(UUID storeId, boolean firstUse) throws IOException {
    if (firstUse && isDefault(path()) && !isOf(path(), storeId)) {
      write(Disk.createDirectory(path()).resolve(OWNER), storeId + " ");
    }
    check(storeId);
    if (!isOwn(storeId)) {
      throw new StoreException(
          "The cold directory %s belongs to the store in %s. If that store was moved or copied here, run 'stele setcolddir'."
              .formatted(path(), ownerOf(path())));
    }
  }

  /**
   * Makes another directory the cold one, and moves the cold files there. No cold file may be
   * written meanwhile.
   *
   * @param live the files to check on the way
   */
  public void moveTo(
      Path given, UUID storeId, Map<FileName, FileInfo> live, Checksums.Sink progress)
      throws IOException {
    Path target = claim(given.toAbsolutePath(), storeId);
    Path old = path();
    boolean moves = isOf(old, storeId) && !Files.isSameFile(old, target);
    boolean own = isOwn(storeId);
    List<FileName> moved = moves ? TabletFiles.list(Tier.COLD, old) : List.of();
    for (FileName name : moved) {
      copy(old.resolve(name.toString()), target.resolve(name.toString()), live.get(name), progress);
    }
    Disk.sync(target);
    write(store.resolve(LOCATION), target.toString());
    if (moves && own) {
      // The mark first, so that the directory is never taken for one that has lost its files.
      Files.delete(old.resolve(OWNER));
      for (FileName name : moved) {
        Files.deleteIfExists(old.resolve(name.toString()));
      }
    }
  }

  private static void copy(Path from, Path to, @Nullable FileInfo info, Checksums.Sink progress)
      throws IOException {
    try (RandomAccessFile in = new RandomAccessFile(from.toFile(), "r")) {
      Disk.replace(
          List.of(to),
          out -> {
            int checksum =
                Checksums.passing(
                    in,
                    in.length(),
                    (bytes, offset, length) -> {
                      out.write(bytes, offset, length);
                      progress.write(bytes, offset, length);
                    });
            if (info != null && checksum != info.checks().whole()) {
              throw new DamagedStoreException(from, "it fails its checksum");
            }
          });
    } catch (FileNotFoundException e) {
      // A retired file may have been reclaimed since it was listed.
      if (Files.exists(from)) {
        throw e;
      }
    }
  }

  private Path claim(Path given, UUID storeId) throws IOException {
    try {
      Disk.createPrivately(given);
    } catch (FileSystemException e) {
      throw new StoreException(
          "Cannot make " + given + " a directory: " + e + ". Choose another place.", e);
    }
    Path target = given.toRealPath();
    if (target.startsWith(store)) {
      throw new StoreException(
          "A cold directory that is set must lie outside the store, unlike " + target);
    }
    if (Disk.list(target).stream().anyMatch(name -> !name.equals(OWNER + ".new"))) {
      if (!isOf(target, storeId)) {
        throw new StoreException(
            target + " holds files that are not this store's. Choose an empty or a new directory.");
      }
      Path owner = Path.of(ownerOf(target));
      if (owner.isAbsolute()
          && !owner.equals(store)
          && new ColdDirectory(owner).path().equals(target)) {
        throw new StoreException(
            "%s is in use by the store in %s. Choose a new directory, to which the files will be copied."
                .formatted(target, owner));
      }
    }
    write(target.resolve(OWNER), storeId + " " + store);
    return target;
  }

  private static String ownerOf(Path directory) throws IOException {
    String text = textOf(directory.resolve(OWNER));
    return text.substring(text.indexOf(' ') + 1);
  }

  private static String textOf(Path file) throws IOException {
    return Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
  }

  private static void write(Path file, String text) throws IOException {
    Disk.replace(List.of(file), out -> out.write(text.getBytes(UTF_8)));
    Disk.sync(requireNonNull(file.getParent()));
  }
}
