package io.stele.engine.internal.lmdb;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.stele.engine.StoreException;
import io.stele.engine.internal.io.Disk;
import io.stele.engine.internal.process.Pause;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.lmdbjava.Meta;

/** Loads LMDB's native library. */
public final class Lmdb {
  /** LMDB's limit. */
  public static final int MAX_KEY_BYTES = 511;

  private static final List<String> EXTRACT_PROPERTIES =
      List.of("lmdbjava.extract.dir", "jffi.extract.dir");

  private static final long LIBRARY_BYTES = 1 << 20;

  /** Guarded by the class. Only a load that has failed is replaced. */
  private static @Nullable Thread loader;

  private static @Nullable Path lastFallback;

  private static volatile @Nullable Throwable failure;

  private Lmdb() {}

  /**
   * Starts to load the library, once. That takes longer than all the rest of opening a store, and
   * only tablet files need it. It is unpacked to the temporary directory or, where that is
   * read-only or {@code noexec}, to {@code fallback}: an application that swaps its configuration
   * adds no JVM flags.
   *
   * @return false if neither has room. It is then tried again when it is needed, since a class that
   *     fails to load once never will.
   */
  public static synchronized boolean prepare(Path fallback) throws StoreException {
    if (loader != null && failure == null) {
      return true;
    }
    lastFallback = fallback;
    Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
    if (Disk.hasRoom(temporary, LIBRARY_BYTES) && canExecuteIn(temporary)) {
      start(() -> Meta.version());
    } else if (Disk.hasRoom(requireNonNull(fallback.getParent()), LIBRARY_BYTES)) {
      start(() -> loadFrom(fallback));
      // The application must not meet the changed properties.
      await();
    }
    return loader != null;
  }

  @SuppressWarnings("StaticAssignmentOfThrowable") // It is the cause of each later error.
  private static void start(Runnable load) {
    Thread thread = new Thread(null, load, "stele-lmdb", 0, false);
    thread.setDaemon(true);
    // lmdbjava looks for its library through the context class loader.
    thread.setContextClassLoader(Lmdb.class.getClassLoader());
    thread.setUncaughtExceptionHandler((unused, e) -> failure = e);
    failure = null;
    thread.start();
    loader = thread;
  }

  /** Returns once the library is loaded. Nothing of lmdbjava may be touched before. */
  static synchronized void await() throws StoreException {
    if (loader == null && !prepare(requireNonNull(lastFallback))) {
      throw new StoreException(
          "Cannot load LMDB's native library: neither java.io.tmpdir nor the store's disk has room for it. Drop a table, or make room.");
    }
    settle();
    Throwable cause = failure;
    if (cause != null) {
      throw new StoreException(
          "Cannot load LMDB's native library: "
              + requireNonNullElse(cause.getCause(), cause)
              + ". Point the system properties "
              + EXTRACT_PROPERTIES
              + " at a directory that has room and allows programs to run.",
          cause);
    }
  }

  /** Waits for the load to end either way, since an exit in its middle would leave files behind. */
  public static synchronized void settle() {
    if (loader != null) {
      Pause.join(loader);
    }
  }

  private static void loadFrom(Path directory) {
    List<String> redirected = new ArrayList<>();
    try {
      Disk.createDirectory(directory);
      for (String property : EXTRACT_PROPERTIES) {
        if (System.getProperties().putIfAbsent(property, directory.toString()) == null) {
          redirected.add(property);
        }
      }
      Meta.version();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      redirected.forEach(System::clearProperty);
    }
  }

  private static boolean canExecuteIn(Path directory) {
    try {
      Path probe =
          directory.resolve("stele-" + ProcessHandle.current().pid() + "-" + System.nanoTime());
      Files.createFile(
          probe,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      boolean executable = Files.isExecutable(probe);
      Files.delete(probe);
      return executable;
    } catch (IOException unusable) {
      return false;
    }
  }
}
