package io.stele.engine;

import static io.stele.engine.Stores.F;
import static io.stele.engine.Stores.Q;
import static io.stele.engine.Stores.T;
import static io.stele.engine.Stores.bytes;
import static io.stele.engine.Stores.dump;
import static io.stele.engine.Stores.files;
import static io.stele.engine.Stores.put;
import static io.stele.engine.Stores.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.stele.Stele;
import io.stele.engine.Script.Step;
import io.stele.engine.internal.io.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag(Endurance.TAG)
class FailingDiskTest {
  private static final String ERROR = "Input/output error";

  @TempDir(factory = InMemory.class)
  Path directory;

  private boolean services;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag("slow")
  void anErrorAtAnyWriteOrFsyncIsClearAndLosesNothing(boolean withServices) throws IOException {
    services = withServices;
    List<String> contents = new ArrayList<>();
    AtomicInteger accesses = new AtomicInteger();
    try (Tapped unused = new Tapped(directory, (access, path) -> accesses.incrementAndGet());
        Store store = Stele.open(directory.resolve("sound"), Script.options())) {
      contents.add(Script.content(store));
      for (Step step : Script.steps(services)) {
        step.action().run(store);
        contents.add(Script.content(store));
      }
    }
    int stride = Endurance.count(services ? 17 : 9, 1);
    int failed = 0;
    for (int point = new Random(Endurance.SEED).nextInt(stride);
        point < accesses.get();
        point += stride) {
      for (boolean lasting : new boolean[] {false, true}) {
        failed += failAt(point, lasting, contents) ? 1 : 0;
      }
    }
    System.out.println(
        "I/O errors, services "
            + services
            + ": "
            + accesses
            + " points, "
            + failed
            + " failed calls");
    assertThat(failed).isGreaterThan(accesses.get() / stride);
  }

  /**
   * Returns whether a call failed. One that fails in the background may be tried again unnoticed.
   */
  private boolean failAt(int point, boolean lasting, List<String> contents) throws IOException {
    Path root = directory.resolve("store");
    String where = "access " + point + (lasting ? " and all after" : "");
    AtomicInteger left = new AtomicInteger(point);
    Disk.Tap tap =
        (access, path) -> {
          int count = left.getAndDecrement();
          if (count == 0 || (lasting && count < 0)) {
            throw new IOException(ERROR);
          }
        };
    int done = 0;
    boolean failed = false;
    try (Tapped unused = new Tapped(directory, tap);
        Store store = Stele.open(root, Script.options())) {
      try {
        for (Step step : Script.steps(services)) {
          step.action().run(store);
          done++;
        }
      } finally {
        assertThat(Script.content(store)).as("reads after " + where).isIn(window(contents, done));
      }
    } catch (IOException e) {
      assertThat(e)
          .as(where)
          .isInstanceOf(StoreException.class)
          .hasMessageContaining(directory.getFileName().toString());
      failed = true;
    }
    try (Store store = Stele.open(root)) {
      assertThat(Script.content(store)).as(where).isIn(window(contents, done));
      Script.checkStream(store);
      store.schema().createTable(TableSchema.of("later", Family.named(F)));
      store.write(new Batch().put("later", bytes("r"), F, Q, bytes("v")).fsync());
    }
    assertThat(Stele.verify(root)).as(where).isEmpty();
    Stores.delete(root);
    return failed;
  }

  /** A call that fails at its fsync may have taken effect. */
  private static List<String> window(List<String> contents, int done) {
    return contents.subList(done, Math.min(done + 2, contents.size()));
  }

  @Test
  void aFlushDoesNotPassForDoneWhenItsCatalogIsNotDurable() throws IOException {
    try (Store store = Stores.open(directory)) {
      Path root = store.directory();
      Disk.Tap failing =
          (access, path) -> {
            if (access == Disk.Access.SYNC
                && (path.equals(root) || path.toString().endsWith(".log"))) {
              throw new IOException("Input/output error");
            }
          };
      try (Tapped unused = new Tapped(directory, failing)) {
        Stores.put(store, "a", "1");
        assertThatThrownBy(store.maintenance()::flush).isInstanceOf(StoreException.class);
      }

      assertThatThrownBy(store.maintenance()::flush).hasMessageContaining("fsync");
      assertThatThrownBy(store::close).hasMessageContaining("fsync");
    }
  }

  @Test
  void aFailedFsyncStopsWritesButNotReadsUntilTheStoreIsReopened() throws IOException {
    Store store = Stores.open(directory);
    Path segment = files(store.directory().resolve("log")).get(0);
    try (Tapped unused = failingFsyncOf(segment)) {
      assertThatThrownBy(
              () -> store.write(new Batch().put(T, bytes("r"), F, Q, bytes("v")).fsync()))
          .hasMessageContaining("fsync");
    }
    assertThatThrownBy(() -> put(store, "s", "v"))
        .isInstanceOf(StoreException.class)
        .hasMessageContaining("takes no writes");
    assertThat(values(store, "r")).containsExactly("v");
    assertThatThrownBy(store::close).hasMessageContaining("fsync");

    List<Disk.Access> accesses = new CopyOnWriteArrayList<>();
    try (Tapped unused = new Tapped(segment, (access, path) -> accesses.add(access));
        Store reopened = Stele.open(directory)) {
      assertThat(accesses).containsExactly(Disk.Access.WRITE, Disk.Access.SYNC);
      put(reopened, "s", "v");
      assertThat(dump(reopened, T)).containsExactly("r=v", "s=v");
    }
  }

  @Test
  void aSchemaChangeThatCannotBeFsyncedStopsWritesWhichItWouldLaterErase() throws IOException {
    try (Store store = Stores.open(directory)) {
      try (Tapped unused = failingFsyncOf(store.directory())) {
        assertThatThrownBy(() -> store.schema().truncateTable(T, false))
            .hasMessageContaining(ERROR);
      }
      assertThatThrownBy(() -> put(store, "r", "v")).hasMessageContaining("takes no writes");
    }
    try (Store reopened = Stele.open(directory)) {
      put(reopened, "r", "v");
      reopened.maintenance().flush();
      assertThat(dump(reopened, T)).containsExactly("r=v");
    }
  }

  private Tapped failingFsyncOf(Path failing) throws IOException {
    return new Tapped(
        directory,
        (access, path) -> {
          if (access == Disk.Access.SYNC && path.equals(failing)) {
            throw new IOException(ERROR);
          }
        });
  }

  @Test
  void aSegmentThatADeadWriterNeverPublishedIsRemoved() throws IOException {
    try (Store store = Stores.open(directory);
        Peer peer = Peer.start(directory)) {
      peer.ask("put r v");
      store.write(new Batch().fsync());
      assertThat(peer.ask("hold-writer-lock")).isEqualTo("holding");
      Path log = directory.resolve("log");
      Path unpublished =
          Files.createFile(log.resolve("%016x.log".formatted(1 + Files.size(files(log).get(0)))));
      assertThat(peer.kill()).isEmpty();
      store.write(new Batch().put(T, bytes("s"), F, Q, bytes("v")).fsync());
      assertThat(unpublished).doesNotExist();
      assertThat(Stele.verify(directory)).isEmpty();
    }
  }

  @Test
  void theCutOfADeadWritersRecordIsFsyncedBeforeAnythingFollowsIt() throws IOException {
    List<String> accesses = new CopyOnWriteArrayList<>();
    try (Store store = Stores.open(directory);
        Peer peer = Peer.start(directory);
        Tapped unused =
            new Tapped(
                directory,
                (access, path) -> {
                  if (path.getFileName().toString().matches(".*\\.log|log\\.ring")) {
                    accesses.add(access + " " + path.getFileName());
                  }
                })) {
      assertThat(peer.ask("hold-writer-lock")).isEqualTo("holding");
      assertThat(peer.kill()).isEmpty();
      put(store, "r", "v");
      assertThat(accesses)
          .startsWith("SYNC 0000000000000001.log", "SYNC log.ring", "WRITE log.ring");
    }
  }

  /** Returns a command that runs another with a disk of 32 MiB in place of the directory. */
  private List<String> smallDisk() throws Exception {
    List<String> smallDisk =
        List.of(
            "unshare",
            "--map-root-user",
            "--mount",
            "bash",
            "-c",
            "mount -t tmpfs -o size=32m tmpfs \"$0\" && exec \"$@\"",
            directory.toString());
    List<String> probe =
        Stream.of(List.of("env"), smallDisk, List.of("true")).flatMap(List::stream).toList();
    assumeTrue(
        new ProcessBuilder(probe).start().waitFor() == 0,
        "This machine lets no process mount a disk of its own");
    return smallDisk;
  }

  @Test
  void librariesLoadFromTheStoreWhenTheTemporaryDirectoryIsFull(@TempDir Path store)
      throws Exception {
    List<String> filled = new ArrayList<>(smallDisk());
    filled.addAll(
        List.of(
            "bash", "-c", "! cat /dev/zero >\"$0/other\" && exec \"$@\"", directory.toString()));
    try (Peer peer = new Peer(store, filled, List.of("-Djava.io.tmpdir=" + directory))) {
      assertThat(peer.nextLine()).isEqualTo("ready");
      assertThat(peer.ask("put r v")).isEqualTo("ok");
      assertThat(peer.ask("flush")).isEqualTo("ok");
      assertThat(peer.ask("get r")).isEqualTo("[v]");
      assertThat(store.resolve("native")).isDirectory();
    }
  }

  @Test
  void aStoreOpensThoughItsDiskAndTheTemporaryDirectoryAreFull() throws Exception {
    List<String> twice = new ArrayList<>(smallDisk());
    String script = "printf 'put r v\\nflush\\nfill-disk\\n' | \"$@\" >/dev/null && exec \"$@\"";
    twice.addAll(List.of("bash", "-c", script, "bash"));
    try (Peer peer =
        new Peer(directory.resolve("store"), twice, List.of("-Djava.io.tmpdir=" + directory))) {
      assertThat(peer.nextLine()).isEqualTo("ready");
      assertThat(peer.ask("get r")).isEqualTo("[v]");
    }
  }

  /**
   * With large memtables, all that is dropped lies in the log. With small ones, flushes fail first.
   */
  @ParameterizedTest
  @ValueSource(ints = {1 << 20, 64 << 20})
  void onAFullDiskReadsDeletesAndDropsWorkAndThenPutsResume(int memtableBytes) throws Exception {
    List<String> smallDisk = smallDisk();
    try (Peer peer =
        new Peer(
            directory.resolve("store"),
            smallDisk,
            List.of("-Xmx256m", "-Dmemtable=" + memtableBytes))) {
      assertThat(peer.nextLine()).isEqualTo("ready");
      for (int i = 0; i < 300; i++) {
        assertThat(peer.ask("put r" + i + " v")).isEqualTo("ok");
      }
      assertThat(peer.ask("fill-table large"))
          .startsWith("StoreException")
          .containsAnyOf("No space left", "is full");
      // A flush or a compaction that fails meanwhile gives its room back, and the disk is filled
      // again.
      await()
          .untilAsserted(
              () -> {
                assertThat(peer.ask("fill-disk")).isEqualTo("ok");
                String answer = peer.ask("put-bytes r1 10000");
                assertThat(answer).startsWith("StoreException").contains(directory.toString());
              });
      assertThat(peer.ask("put-bytes refused 10000000")).startsWith("StoreException");
      for (int i = 1; i < 300; i++) {
        assertThat(peer.ask((i % 100 == 0 ? "erase-once r" : "erase r") + i)).isEqualTo("ok");
      }
      for (int i = 0; i < 5; i++) {
        assertThat(peer.ask("erase absent")).isEqualTo("ok");
        assertThat(peer.ask("reopen 1")).isEqualTo("ok");
      }
      assertThat(peer.ask("refill-disk")).isEqualTo("ok");
      assertThat(peer.ask("put refused v")).contains("is full", "deletes and drops still work");
      assertThat(peer.ask("erase-until-refused")).startsWith("StoreException").contains("is full");
      assertThat(peer.ask("dump")).isEqualTo("[r0=v]");
      assertThat(peer.ask("missing-rows large")).isEqualTo("0");

      assertThat(peer.ask("drop large")).isEqualTo("ok");
      await().until(() -> peer.ask("put-bytes resumed 5000000").equals("ok"));
      assertThat(peer.ask("reopen 1")).isEqualTo("ok");
      assertThat(peer.ask("get r0")).isEqualTo("[v]");
      assertThat(peer.ask("get resumed")).hasSize(5_000_002);
      assertThat(peer.ask("verify")).isEqualTo("[]");
    }
  }
}
