package io.stele.engine.internal.maintenance;

import static java.util.Objects.requireNonNull;

import io.stele.engine.Compaction;
import io.stele.engine.internal.catalog.Slice;
import io.stele.engine.internal.cell.CellSink;
import io.stele.engine.internal.cell.CellSource;
import io.stele.engine.internal.cell.MergedSource;
import io.stele.engine.internal.cell.RowKey;
import io.stele.engine.internal.cell.StoredCell;
import io.stele.engine.internal.hook.TableHooks;
import io.stele.engine.internal.stream.RemovalListener;
import io.stele.engine.internal.tablet.TabletFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Compacts one slice by itself, and yet removes what a major compaction would. A row that other
 * slices of the tablet have too is merged with their cells and judged whole. Only the slice's own
 * cells are written.
 *
 * <p>Such a row is <em>held</em> while another slice has a cell of it that a minor compaction would
 * remove. Dropping a marker, or whatever else only a major compaction drops, could bring that cell
 * back. A held row loses only what a minor compaction removes. Every slice can do that at any time,
 * so slices never wait for each other in a circle.
 */
final class SlicePass {
  /** Hears of each cell that is kept. */
  @FunctionalInterface
  interface Kept {
    /**
     * Takes a cell of the slice with an index in {@link #slices}, and from when it will be garbage.
     */
    void cell(int slice, StoredCell cell, long dueTime) throws IOException;
  }

  /** The index of the slice that is compacted. */
  static final int OWN = 0;

  /** That slice, and then all that overlap it. */
  final List<Slice> slices = new ArrayList<>();

  /** For each slice, the bytes of the cells that a major compaction would remove or replace. */
  final long[] garbage;

  /** How many of the slice's own are in held rows and stay. Only a trial counts them. */
  long heldBytes;

  /** The slices by which rows are held. */
  final BitSet holders = new BitSet();

  private final TabletFiles files;
  private final boolean trial;
  private final Kept out;
  private final Pass major;
  private final Pass minor;
  private final Pass minorTrial;

  // The cell that a pass has last read, and its slice. A pass writes it before it reads another.
  private @Nullable StoredCell lastRead;
  private int lastSlice;

  /** For each slice, what the current row's pass has read and not written as it was. */
  private long[] removedInRow = {};

  /**
   * Starts a pass over a job's only slice. A trial tells {@code out} of other slices' cells too.
   */
  SlicePass(CompactionBatch batch, CompactionJob job, TableHooks hooks, boolean trial, Kept out)
      throws IOException {
    this.trial = trial;
    this.out = out;
    files = batch.view.files();
    Slice own = job.inputs().get(0);
    slices.add(own);
    for (Slice other : job.all()) {
      if (!other.sameAs(own) && !other.range().intersect(own.range()).isEmpty()) {
        slices.add(other);
      }
    }
    garbage = new long[slices.size()];
    major = new Pass(batch, job, hooks, Compaction.Kind.MAJOR, trial, true);
    minor = new Pass(batch, job, hooks, Compaction.Kind.MINOR, trial, true);
    minorTrial = new Pass(batch, job, hooks, Compaction.Kind.MINOR, true, false);
  }

  void run() throws IOException {
    CellSource own = slices.get(OWN).openAll(files);
    for (byte[] row = own.row(); row != null; own.nextRow(), row = own.row()) {
      RowKey key = new RowKey(row);
      List<CellSource> sources = open(key, own);
      if (sources.size() == 1) {
        add(major.rewrite(sources));
        continue;
      }
      long[] least =
          minorTrial.rewrite(open(key, requireNonNull(slices.get(OWN).openRow(files, key))));
      boolean held = false;
      for (int i = OWN + 1; i < least.length; i++) {
        if (least[i] > 0) {
          held = true;
          holders.set(i);
        }
      }
      long[] removed = (held && !trial ? minor : major).rewrite(sources);
      add(removed);
      if (held) {

        heldBytes += Math.max(0, removed[OWN] - least[OWN]);
      }
    }
  }

  private void add(long[] removed) {
    for (int i = 0; i < removed.length; i++) {
      garbage[i] += removed[i];
    }
  }

  /** Opens a row in each slice that has it. */
  private List<CellSource> open(RowKey row, CellSource own) throws IOException {
    List<CellSource> sources = new ArrayList<>(2);
    sources.add(new Traced(OWN, own));
    for (int i = OWN + 1; i < slices.size(); i++) {
      CellSource other = slices.get(i).openRow(files, row);
      if (other != null) {
        MergedSource.add(sources, new Traced(i, other));
      }
    }
    return sources;
  }

  /** One kind of pass over single rows. */
  private final class Pass implements CellSink {
    private final CompactionPass pass;
    private final boolean heard;

    Pass(
        CompactionBatch batch,
        CompactionJob job,
        TableHooks hooks,
        Compaction.Kind kind,
        boolean trial,
        boolean heard)
        throws IOException {
      this.heard = heard;
      pass =
          new CompactionPass(
              hooks.begin(kind, job.family().family(), batch.view.time(), trial),
              Surroundings.of(slices, slices),
              this,
              RemovalListener.NONE,
              batch.progress);
    }

    /** Returns how many bytes it removed from each slice. */
    long[] rewrite(List<CellSource> sources) throws IOException {
      removedInRow = new long[sources.size() == 1 ? 1 : slices.size()];
      pass.rewriteRow(MergedSource.of(sources, false));
      return removedInRow;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A cell that a hook has changed is another object.
    public void add(StoredCell cell, long unusedSequence) throws IOException {
      // Another slice's cell that a hook only replaces needs no marker, and so holds no row.
      if (cell == lastRead || (!heard && lastSlice != OWN)) {
        removedInRow[lastSlice] -= CompactionPass.size(requireNonNull(lastRead));
      }
      if (heard && (trial || lastSlice == OWN)) {
        out.cell(lastSlice, cell, pass.cellDueTime());
      }
    }
  }

  /** One slice's cells of the current row. It notes each that is read. */
  private final class Traced extends CellSource {
    private final int slice;
    private final CellSource source;

    Traced(int slice, CellSource source) {
      this.slice = slice;
      this.source = source;
      row = source.row();
      pickCell();
    }

    /** A pass would clear the flag, and so write another object than it read. */
    private void pickCell() {
      StoredCell next = source.cell();
      cell = next == null ? null : next.withLastWritten(false);
    }

    @Override
    public void nextCell() throws IOException {
      lastRead = requireNonNull(cell);
      lastSlice = slice;
      removedInRow[slice] += CompactionPass.size(lastRead);
      source.nextCell();
      pickCell();
    }

    @Override
    public void park() {
      source.park();
      pickCell();
    }

    @Override
    public boolean isParked() {
      return source.isParked();
    }

    @Override
    public void unpark() throws IOException {
      source.unpark();
      pickCell();
    }

    @Override
    public void nextRow() {
      throw onlyCellByCell();
    }

    @Override
    public void seekRow(byte[] target) {
      throw onlyCellByCell();
    }

    @Override
    public void nextColumn() {
      throw onlyCellByCell();
    }

    @Override
    public void skipWrittenBefore(long sequence) {
      throw onlyCellByCell();
    }

    @Override
    public void seekCell(StoredCell key) {
      throw onlyCellByCell();
    }

    private static UnsupportedOperationException onlyCellByCell() {
      return new UnsupportedOperationException("A pass reads one row, cell by cell");
    }
  }
}
