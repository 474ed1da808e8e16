package io.stele.engine;

import static io.stele.engine.Stores.F;
import static io.stele.engine.Stores.Q;
import static io.stele.engine.Stores.bytes;
import static io.stele.engine.Stores.cut;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.Stele;
import io.stele.engine.Script.Step;
import io.stele.engine.VolatileDisk.Fate;
import io.stele.engine.internal.io.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Cuts the power before each fsync and after each call, and again in the recovery that follows. */
@Tag(Endurance.TAG)
@Tag("slow")
class PowerCutTest {
  private static final List<Step> AFTER_RECOVERY =
      List.of(
          new Step(
              "later table",
              true,
              store -> store.schema().createTable(TableSchema.of("later", Family.named(F)))),
          new Step(
              "later write",
              true,
              store ->
                  store.write(new Batch().put("later", bytes("r"), F, Q, bytes("v")).fsync())));

  /** They fsync only on behalf of their callers. */
  private static final Set<String> HELPERS =
      Set.of("Disk", "StoreHealth", "CatalogFile", "LiveCatalog");

  @TempDir(factory = InMemory.class)
  Path directory;

  private final Random random = new Random(Endurance.SEED);
  private int images;
  private boolean services;

  /** The fsync that the disk passes over, as {@link #site} names it. */
  private String skipped = "";

  private final Set<String> sites = new ConcurrentSkipListSet<>();

  /** A moment, and the contents that a store may have after a power loss there. */
  private record Cut(String where, VolatileDisk.Moment moment, Supplier<List<String>> allowed) {}

  /** One run of a script on a disk. */
  private final class Run {
    final List<Cut> cuts = new ArrayList<>();

    /** For the time before opening and for each step, what the store may hold after it. */
    private final List<List<String>> contents = new ArrayList<>();

    private final VolatileDisk disk;
    private int durable;
    private int begun = 1;
    private String stepName = "open";

    Run(VolatileDisk disk, List<String> before, List<Step> steps) throws IOException {
      this.disk = disk;
      contents.add(before);
      try (Tapped unused = new Tapped(disk.root(), this::before)) {
        try (Store store = Stele.open(disk.root(), Script.options())) {
          String found = Script.content(store);
          assertThat(found).isIn(before);
          end(found, true);
          for (Step step : steps) {
            begin(step.name());
            step.action().run(store);
            end(Script.content(store), step.durable());
          }
          begin("close");
        }
        end(contents.get(contents.size() - 1).get(0), true);
      }
    }

    private synchronized void begin(String name) {
      stepName = name;
      begun++;
    }

    private synchronized void end(String content, boolean isDurable) throws IOException {
      contents.add(List.of(content));
      durable = isDurable ? begun : durable;
      cut("after " + stepName);
    }

    private synchronized void before(Disk.Access access, Path path) throws IOException {
      if (access == Disk.Access.SYNC) {
        String site = site(path);
        sites.add(site);
        cut("in " + stepName + ", before " + site);
        if (!site.equals(skipped)) {
          disk.fsync(path);
        }
      }
    }

    private void cut(String where) throws IOException {
      int from = durable;
      int to = begun;
      cuts.add(
          new Cut(
              where,
              disk.moment(),
              () -> contents.subList(from, to + 1).stream().flatMap(List::stream).toList()));
    }
  }

  /** Names an fsync by the class that asks for it, and the kind of file. */
  private static String site(Path path) {
    String caller =
        StackWalker.getInstance()
            .walk(
                frames ->
                    frames
                        .filter(frame -> !frame.getMethodName().equals("syncDirectory"))
                        .map(StackWalker.StackFrame::getClassName)
                        .filter(name -> name.contains(".internal."))
                        .map(name -> name.substring(name.lastIndexOf('.') + 1))
                        .filter(name -> !HELPERS.contains(name))
                        .findFirst()
                        .orElseThrow());
    return caller + " " + path.getFileName().toString().replaceFirst("^[0-9a-f-]+\\.", "*.");
  }

  private Path home() {
    return directory.resolve(Integer.toString(images++));
  }

  /**
   * Runs the script, and checks its cuts. One in {@code stride} is followed by cuts in the
   * recovery. Returns how many there were.
   */
  private int cutEverywhere(int stride) throws IOException {
    List<Cut> cuts =
        new Run(new VolatileDisk(home()), List.of(" snapshots []"), Script.steps(services)).cuts;
    int count = cuts.size();
    for (Cut cut : cuts) {
      check(cut, "");
    }
    for (int i = random.nextInt(stride); i < cuts.size(); i += stride) {
      Cut first = cuts.get(i);
      for (VolatileDisk disk :
          List.of(
              first.moment.afterKill(home()),
              first.moment.afterPowerLoss(home(), Fate.MIXED, random))) {
        for (Cut second : new Run(disk, first.allowed.get(), AFTER_RECOVERY).cuts) {
          check(second, ", after a crash " + first.where);
          count++;
        }
      }
    }
    return count;
  }

  private void check(Cut cut, String earlier) throws IOException {
    boolean everyFate = earlier.isEmpty() && (Endurance.LONG || !services);
    for (Fate fate :
        everyFate
            ? List.of(Fate.values())
            : List.of(random.nextBoolean() ? Fate.LOST : Fate.MIXED)) {
      String where = "seed %d, %s %s%s".formatted(Endurance.SEED, fate, cut.where, earlier);
      Path home = home();
      Path root = cut.moment.afterPowerLoss(home, fate, random).root();
      try (Store store = Stele.open(root)) {
        assertThat(Script.content(store)).as(where).isIn(cut.allowed.get());
        Script.checkStream(store);
      } catch (IOException e) {
        throw new AssertionError(where, e);
      }
      assertThat(Stele.verify(root)).as(where).isEmpty();
      Stores.delete(home);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aStoreOpensWithAPrefixOfItsHistoryThatHasAllThatWasFsynced(boolean withServices)
      throws IOException {
    services = withServices;
    int cuts = cutEverywhere(Endurance.count(services ? 80 : 40, 1));
    System.out.println(
        "Power cuts, services "
            + services
            + ": "
            + cuts
            + " points, "
            + images
            + " disks, fsyncs "
            + sites);
    assertThat(sites).containsAll(neededFsyncs().toList());
  }

  static Stream<String> neededFsyncs() {
    return Stream.of(
            "LogSync *.log",
            "CatalogCommitter catalog.new",
            "CatalogCommitter store",
            "CatalogCommitter *.new",
            "CatalogCommitter catalog.d",
            "TabletWriter *.mdb",
            "TabletWriter tablets",
            "LogSync log",
            "Flusher log",
            "StoreDirectory catalog.new",
            "StoreDirectory log",
            "Recovery *.log")
        .limit(Endurance.count(6, Integer.MAX_VALUE));
  }

  @ParameterizedTest
  @MethodSource("neededFsyncs")
  void theCheckFailsWithoutAnFsync(String site) {
    skipped = site;
    assertThatThrownBy(() -> cutEverywhere(3))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("seed ");
  }

  /** Another process may have renamed that catalog, and not yet fsynced its directory. */
  @Test
  void aFlushSparesItsLogTheFsyncAndTheNextOneCoversTheCatalog() throws IOException {
    Thread self = Thread.currentThread();
    Set<String> own = new ConcurrentSkipListSet<>();
    Path root = Files.createDirectory(directory.resolve("store"));
    try (Store store = Stores.open(root)) {
      Path flushed = Stores.files(root.toRealPath().resolve("log")).get(0);
      Disk.Tap tap =
          (access, path) -> {
            if (access == Disk.Access.SYNC) {
              String site = path.equals(flushed) ? "the flushed log" : site(path);
              (self.equals(Thread.currentThread()) ? own : sites).add(site);
            }
          };
      try (Tapped unused = new Tapped(root, tap)) {
        Stores.put(store, "a", "1");
        store.maintenance().flush();
        assertThat(own).doesNotContain("the flushed log");

        store.write(Stores.durablePut("b"));
        sites.addAll(own);
        // The fsync of each second may have come first.
        assertThat(sites).containsAnyOf("LogSync store", "the flushed log");
      }
    }
  }

  @Test
  void anFsyncReachesTheOperatingSystem() {
    // A device that cannot be fsynced says so only if it is asked.
    assertThatThrownBy(() -> Disk.sync(Path.of("/dev/null")))
        .hasMessageContaining("Cannot fsync /dev/null");
  }
}
