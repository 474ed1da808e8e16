package io.stele.engine;

import static io.stele.engine.Stores.RING;
import static io.stele.engine.Stores.T;
import static io.stele.engine.Stores.dump;
import static io.stele.engine.Stores.files;
import static io.stele.engine.Stores.put;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.Stele;
import io.stele.engine.internal.io.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The log's newest records, while only the mapped ring has them. */
class LogRingTest {
  private static final List<String> ROWS = List.of("a=1", "b=2", "c=3");

  /** Where log position 1 lies in the file. */
  private static final int FIRST_RECORD = 64 + 1;

  @TempDir(factory = InMemory.class)
  Path directory;

  private static boolean isSegmentWrite(Disk.Access access, Path path) {
    return access == Disk.Access.WRITE && path.toString().endsWith(".log");
  }

  private static Path segment(Path store) throws IOException {
    return files(store.resolve("log")).get(0);
  }

  /** Returns what a kill leaves of a store with {@link #ROWS} in its ring, and an empty segment. */
  private Path killedBeforeADrain() throws IOException {
    Path live = directory.resolve("live");
    Path killed = directory.resolve("killed");
    try (Store store = Stores.open(live, new StoreOptions().memtableBytes(64 << 10))) {
      Stores.copy(live, killed);
      put(store, "a", "1");
      put(store, "b", "2");
      put(store, "c", "3");
      Files.write(killed.resolve(RING), Files.readAllBytes(live.resolve(RING)));
      store.write(new Batch().fsync());
      Files.copy(segment(live), directory.resolve("records"));
    }
    assertThat(segment(killed)).isEmptyFile();
    return killed;
  }

  @Test
  void smallWritesShareTheirSystemCalls() throws IOException {
    AtomicInteger writes = new AtomicInteger();
    try (Store store = Stores.open(directory);
        Tapped unused =
            new Tapped(
                directory,
                (access, path) -> writes.addAndGet(isSegmentWrite(access, path) ? 1 : 0))) {
      for (int row = 0; row < 10_000; row++) {
        put(store, "r" + row, "v".repeat(200));
      }
      assertThat(writes.get()).isBetween(10, 200);
    }
  }

  @Test
  void whatOnlyTheRingHasSurvivesAKill() throws IOException {
    Path killed = killedBeforeADrain();
    assertThat(Stele.verify(killed)).isEmpty();
    try (Store store = Stele.open(killed)) {
      assertThat(dump(store, T)).isEqualTo(ROWS);
      assertThat(segment(killed)).hasSameBinaryContentAs(directory.resolve("records"));
    }
  }

  @Test
  void aCopyThatGotItsSegmentBeforeADrainAndItsPageAfterIsSound() throws IOException {
    Path copy = killedBeforeADrain();
    Files.write(copy.resolve("shared"), Files.readAllBytes(directory.resolve("live/shared")));
    assertThat(Stele.repair(copy)).isEmpty();

    Path withoutRing = Stores.copy(copy, directory.resolve("without"));
    Files.delete(withoutRing.resolve(RING));
    assertThat(Stele.verify(withoutRing)).hasSize(1);
    Path withoutSegment = Stores.copy(copy, directory.resolve("deleted"));
    Files.delete(segment(withoutSegment));
    assertThat(Stele.repair(withoutSegment)).hasSize(1);
    Stele.open(withoutSegment).close();
    try (Store store = Stele.open(copy)) {
      assertThat(dump(store, T)).isEqualTo(ROWS);
    }
  }

  @Test
  void aDrainThatFindsNoRoomTakesTheReserve() throws IOException {
    Path killed = killedBeforeADrain();
    Path reserve = Files.write(killed.resolve("reserve"), new byte[1]);
    Disk.Tap full =
        (access, path) -> {
          if (isSegmentWrite(access, path) && Files.exists(reserve)) {
            throw new IOException("No space left on device");
          }
        };
    try (Tapped unused = new Tapped(killed, full);
        Store store = Stele.open(killed)) {
      assertThat(dump(store, T)).isEqualTo(ROWS);
      assertThat(reserve).doesNotExist();
      put(store, "d", "4");
      store.schema().dropTable(T);
      assertThat(reserve).doesNotExist();
    }
  }

  @Test
  void aDrainThatWasCutShortIsCompleted() throws IOException {
    Path killed = killedBeforeADrain();
    byte[] records = Files.readAllBytes(directory.resolve("records"));
    for (int length = 1; length < records.length; length += 7) {
      Path copy = Stores.copy(killed, directory.resolve("copy" + length));
      Files.write(segment(copy), records);
      Stores.cut(segment(copy), length);
      try (Store store = Stele.open(copy)) {
        assertThat(dump(store, T)).as("at %d", length).isEqualTo(ROWS);
      }
    }
  }

  @Test
  void aDamagedRingLeavesAPrefixAndNothingComesBackLater() throws IOException {
    Path killed = killedBeforeADrain();
    long recordBytes = Files.size(directory.resolve("records")) / ROWS.size();
    for (long offset = 0; offset < ROWS.size() * recordBytes; offset += 3) {
      Path copy = Stores.copy(killed, directory.resolve("copy" + offset));
      Stores.flip(copy.resolve(RING), FIRST_RECORD + offset);
      List<String> expected = new ArrayList<>(ROWS.subList(0, (int) (offset / recordBytes)));
      expected.add("d=4");
      Path again = directory.resolve("again" + offset);
      try (Store store = Stele.open(copy)) {
        // It ends just where the next of the old records starts.
        put(store, "d", "4");
        Stores.copy(copy, again);
      }
      try (Store store = Stele.open(again)) {
        assertThat(dump(store, T)).as("at %d", offset).isEqualTo(expected);
      }
    }
  }

  @Test
  void theOldRingIsGoneForGoodBeforeTheNextWrite() throws IOException {
    Path killed = killedBeforeADrain().toRealPath();
    List<Boolean> ringAtEachFsync = new CopyOnWriteArrayList<>();
    Disk.Tap tap =
        (access, path) -> {
          if (access == Disk.Access.SYNC && path.equals(killed)) {
            ringAtEachFsync.add(Files.exists(killed.resolve(RING)));
          }
        };
    try (Tapped unused = new Tapped(killed, tap);
        Store unusedStore = Stele.open(killed)) {
      assertThat(ringAtEachFsync).contains(false);
    }
  }

  @Test
  void aValueThatLooksLikeTheNextRecordIsNone() throws IOException {
    Path killed = killedBeforeADrain();
    byte[] records = Files.readAllBytes(directory.resolve("records"));
    byte[] ring = Files.readAllBytes(killed.resolve(RING));
    System.arraycopy(records, 0, ring, FIRST_RECORD, records.length);
    Files.write(killed.resolve(RING), ring);
    try (Store store = Stele.open(killed)) {
      assertThat(dump(store, T)).isEmpty();
    }
  }

  @Test
  void aFlushLeavesNothingInTheRing() throws IOException {
    try (Store store = Stores.open(directory, new StoreOptions().memtableBytes(1 << 20))) {
      // The first round fills part of a lap, and the others wrap around.
      for (int rows : new int[] {100, 1000, 700}) {
        for (int row = 0; row < rows; row++) {
          put(store, "r" + row, "secret".repeat(10));
        }
        assertThat(directory.resolve(RING)).content(ISO_8859_1).contains("secret");
        store.maintenance().flush();
        assertThat(directory.resolve(RING)).content(ISO_8859_1).doesNotContain("secret");
      }
    }
  }

  @Test
  void whileDrainsFailWritesAreRefusedAndNoneIsLost() throws IOException {
    Path live = directory.resolve("live");
    List<String> acknowledged = new ArrayList<>();
    try (Store store = Stores.open(live)) {
      Disk.Tap failing =
          (access, path) -> {
            if (isSegmentWrite(access, path)) {
              throw new IOException("Input/output error");
            }
          };
      try (Tapped unused = new Tapped(live, failing)) {
        assertThatThrownBy(
                () -> {
                  // Half a ring: the refusal does not wait until that is full.
                  for (int row = 1000; row < 1500; row++) {
                    put(store, "r" + row, "v".repeat(1000));
                    acknowledged.add("r" + row + "=" + "v".repeat(1000));
                  }
                })
            .isInstanceOf(StoreException.class)
            .hasMessageContainingAll(".log", "Input/output error");
        Stores.copy(live, directory.resolve("killed"));
      }
      assertThat(dump(store, T)).isNotEmpty().isEqualTo(acknowledged);
      store.write(Stores.durablePut("s"));
      assertThat(dump(store, T)).hasSize(acknowledged.size() + 1);
    }
    try (Store store = Stele.open(directory.resolve("killed"))) {
      assertThat(dump(store, T)).isEqualTo(acknowledged);
    }
  }

  @Test
  void aDrainThatOthersOvertakeHoldsUpNobodyAndUndoesNothing() throws IOException {
    Path live = directory.resolve("live");
    Path killed = directory.resolve("killed");
    try (Store store = Stores.open(live);
        Peer peer = Peer.start(live)) {
      assertThat(peer.ask("wait-at WRITE .log")).isEqualTo("ok");
      assertThat(peer.ask("put-rows 0 100")).isEqualTo("waiting");
      put(store, "a", "1");
      store.maintenance().flush();
      store.write(Stores.durablePut("b"));
      put(store, "c", "3");
      assertThat(peer.ask("go on")).isEqualTo("ok");
      assertThat(peer.ask("count")).isEqualTo("103");
      assertThat(peer.kill()).isEmpty();
      Stores.copy(live, killed);
    }
    assertThat(Stele.verify(killed)).isEmpty();
    try (Peer peer = Peer.start(killed)) {
      assertThat(peer.ask("missing-rows-below 100")).isEqualTo("0");
      assertThat(peer.ask("count")).isEqualTo("103");
    }
  }

  @Test
  void aWholeRecordThatADeadWriterNeverPublishedStaysGone() throws IOException {
    killedBeforeADrain();
    byte[] records = Files.readAllBytes(directory.resolve("records"));
    ByteBuffer first = ByteBuffer.wrap(records, 0, records.length / ROWS.size()).slice();
    Path live = directory.resolve("other");
    try (Store store = Stores.open(live);
        Peer peer = Peer.start(live)) {
      assertThat(peer.ask("hold-writer-lock")).isEqualTo("holding");
      try (FileChannel ring = FileChannel.open(live.resolve(RING), READ, WRITE)) {
        ByteBuffer salt = ByteBuffer.allocate(Integer.BYTES);
        ring.read(salt, 0);
        first.putInt(Integer.BYTES, first.getInt(Integer.BYTES) ^ salt.getInt(0));
        ring.write(first, FIRST_RECORD);
      }
      assertThat(peer.kill()).isEmpty();
      Stores.copy(live, directory.resolve("before"));

      // It takes the lock over, and logs nothing.
      store.write(new Batch());
      assertThat(dump(store, T)).isEmpty();
      Stores.copy(live, directory.resolve("after"));
    }
    try (Store before = Stele.open(directory.resolve("before"));
        Store after = Stele.open(directory.resolve("after"))) {
      assertThat(dump(before, T)).containsExactly("a=1");
      assertThat(dump(after, T)).isEmpty();
    }
  }

  @Test
  void aSealedSegmentGivesBackTheSpaceThatWasSetAside() throws Exception {
    Path live = directory.resolve("live");
    try (Store store = Stores.open(live)) {
      put(store, "a", "1");
      put(store, "b", "2");
      // The link keeps the segment past its flush.
      Path link = Files.createLink(directory.resolve("link"), segment(live));
      assertThat(bytesOnDisk(link)).isGreaterThanOrEqualTo(1 << 20);

      store.maintenance().flush();
      assertThat(bytesOnDisk(link)).isLessThan(128 << 10);
    }
  }

  private static long bytesOnDisk(Path file) throws IOException, InterruptedException {
    Process du = new ProcessBuilder("du", "-k", file.toString()).start();
    String line = new String(du.getInputStream().readAllBytes(), ISO_8859_1);
    assertThat(du.waitFor()).isZero();
    return Long.parseLong(line.substring(0, line.indexOf('\t'))) << 10;
  }

  @Test
  void processesFollowEachOtherThroughLapsLargeRecordsAndNewSegments() throws IOException {
    Random random = new Random(Endurance.SEED);
    Set<String> rows = new HashSet<>();
    try (Store store = Stores.open(directory, new StoreOptions().memtableBytes(100_000));
        Peer peer = Peer.start(directory)) {
      for (int turn = 0; turn < 150; turn++) {
        String row = "";
        String value = "";
        for (int write = random.nextInt(20); write >= 0; write--) {
          row = "r" + rows.size();
          value = "v".repeat(1 + random.nextInt(random.nextInt(8) == 0 ? 2000 : 300));
          rows.add(row + "=" + value);
          if (turn % 2 == 0) {
            put(store, row, value);
          } else {
            assertThat(peer.ask("put " + row + " " + value)).isEqualTo("ok");
          }
        }
        assertThat(peer.ask("get " + row)).isEqualTo("[" + value + "]");
        assertThat(Stores.values(store, row)).containsExactly(value);
      }
      assertThat(peer.kill()).isEmpty();
      assertThat(new HashSet<>(dump(store, T))).isEqualTo(rows);
    }
  }
}
