package io.stele.engine.internal.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** Tells what a store can expect of its file system. */
public final class FileSystems {
  /** As {@code statfs} names them on Linux. */
  private static final Set<Integer> LOCAL_MAGICS =
      Set.of(
          0xEF53, // ext2, ext3 and ext4
          0x58465342, // XFS
          0x9123683E, // Btrfs
          0x2FC12FC1, // ZFS
          0xF2F52010, // F2FS
          0xCA451A4E, // bcachefs
          0x3153464A, // JFS
          0x52654973, // ReiserFS
          0x01021994, // tmpfs
          0x858458F6, // ramfs
          0x794C7630); // overlayfs

  /** ext2 to ext4, XFS, tmpfs and overlayfs. */
  private static final Set<Integer> IN_PLACE_MAGICS =
      Set.of(0xEF53, 0x58465342, 0x01021994, 0x794C7630);

  private static final Set<String> LOCAL_ON_MAC = Set.of("apfs", "hfs");
  private static final Path MOUNTS = Path.of("/proc/self/mountinfo");

  private FileSystems() {}

  /**
   * Returns whether a directory is on a file system whose every mount has the same mapped pages and
   * the same locks. One that is not known to be so is taken not to be.
   */
  public static boolean isLocal(Path directory) throws IOException {
    return Libc.MAC
        ? LOCAL_ON_MAC.contains(Files.getFileStore(directory).type())
        : LOCAL_MAGICS.contains(Libc.fileSystemMagic(directory)) && !isOn9p(directory);
  }

  /**
   * Returns whether a local directory's file system writes a block where it lies, so that neither a
   * mapped page nor space that was set aside needs more room.
   */
  public static boolean writesInPlace(Path directory) throws IOException {
    return !Libc.MAC && IN_PLACE_MAGICS.contains(Libc.fileSystemMagic(directory));
  }

  /** A virtual machine's shared folder of this kind answers with the magic of its host's disk. */
  private static boolean isOn9p(Path directory) throws IOException {
    long device = (Long) Files.getAttribute(directory, "unix:dev");
    long major = (device >>> 8) & 0xFFF;
    long minor = (device & 0xFF) | ((device >>> 12) & 0xFFFFFF00L);
    if (major != 0 || !Files.exists(MOUNTS)) {
      return false;
    }
    for (String mount : Files.readAllLines(MOUNTS, ISO_8859_1)) {
      if (mount.contains(" - 9p ") && mount.split(" ", 4)[2].equals("0:" + minor)) {
        return true;
      }
    }
    return false;
  }
}
