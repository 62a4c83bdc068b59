package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Piece;
import dev.chunkwatch.formats.check.Shuffle;
import dev.chunkwatch.formats.check.ValueSink;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Where one array is blank. One of its axes counts <em>steps</em>, and a <em>tile</em> is the part
 * of a step that lies in one chunk. An array that is blank in very many places is sparse by nature,
 * so first its tiles and then its steps are forgotten.
 */
final class Profile implements ValueSink {
  private static final int MAX_ENTRIES = 20_000;
  private static final double NETCDF_FILL = 9.9692099683868690e+36;
  private static final Range ONE_STEP = new Range(0, 1);

  /** A step with fewer elements than these is a row of a table, and no grid. */
  private static final int MIN_GRID = 4;

  private static final int MIN_UNNAMED_ROW = 32;

  /** The most zeros, as a share of the data, beside which zeros under a mask are blank. */
  private static final double ZEROS_BESIDE_MASKED = 0.02;

  private final Field field;
  private final int axis;
  private final long length;
  private final long stepElements;
  private final boolean series;
  private final double[] missing;
  private final AtomicLong room;
  private final Sample sample = new Sample();
  private final Sample maskedZeros = new Sample();
  private final Levels levels;
  private final MaskMotion mask = new MaskMotion();
  private final Map<List<Range>, Tally> tiles = new HashMap<>();
  private Tally steps = new Tally();
  private long tileEntries;
  private boolean tilesKept = true;
  private boolean stepsKept = true;
  private long blankElements;
  private long maskedElements;
  private boolean storedZeros;
  private volatile boolean storedUnwritten;

  /**
   * @param room counts the entries that all arrays of the target may still make
   * @param maxLevels the most steps for which it may keep {@link Levels}
   */
  Profile(Field field, AtomicLong room, long maxLevels) {
    this.field = field;
    this.room = room;
    this.axis = stepAxis(field);
    this.length = field.shape().get(axis);
    this.stepElements = Boxes.volume(Boxes.with(Boxes.whole(field.shape()), axis, ONE_STEP));
    boolean table = field.dimensions().isEmpty() && field.shape().size() == 2;
    this.series = stepElements < (table ? MIN_UNNAMED_ROW : MIN_GRID);
    boolean measured = !series && !field.type().isRecord() && length <= maxLevels;
    this.levels = new Levels(measured ? (int) length : 0);
    boolean single = field.type().isFloat() && field.type().size() == Float.BYTES;
    List<Double> fills = new ArrayList<>(List.of(field.unwritten(), NETCDF_FILL));
    fills.addAll(field.missing());
    this.missing = new double[fills.size()];
    for (int i = 0; i < missing.length; i++) {
      missing[i] = single ? fills.get(i).floatValue() : fills.get(i);
    }
  }

  private static int stepAxis(Field field) {
    for (int i = 0; i < field.dimensions().size(); i++) {
      Field.Dimension dimension = field.dimensions().get(i);
      if (field.shape().get(i) != 1
          && (dimension.unlimited() || NameHints.isTime(dimension.name()))) {
        return i;
      }
    }
    for (int i = 0; i < field.shape().size(); i++) {
      if (field.shape().get(i) != 1) {
        return i;
      }
    }
    return 0;
  }

  @Override
  public void stored(Piece piece, ByteBuffer bytes, long[] strides, Shuffle shuffle) {
    new PieceScan(this, piece, new Elements(bytes, field.type(), shuffle), strides).run();
  }

  @Override
  public synchronized void absent(List<Range> region, List<Long> tile) {
    long elements = Boxes.volume(Boxes.with(region, axis, ONE_STEP));
    count(region.get(axis), elements, Blank.ABSENT);
    if (elements != stepElements && Boxes.length(region.get(axis)) > 0) {
      cutIntoTiles(new ArrayList<>(region), region, tile, 0);
    }
  }

  /** Some steps of a stored piece, which has so many elements at each. */
  synchronized void blank(Piece piece, Range along, long elements, Blank blank) {
    count(along, elements, blank);
    if (elements != stepElements) {
      addTile(piece.region(), along, blank);
    }
  }

  /** A stored step holds this fill value. */
  void noteFill(double value) {
    if (value == field.unwritten() && !storedUnwritten) {
      storedUnwritten = true;
    }
  }

  /**
   * Comes after the last chunk. Zeros under a mask are data, as dry days and open water are, unless
   * the rest of the array has next to none.
   */
  synchronized void finish() {
    if (maskedElements == 0
        || ((sample.isFarFromZero() || sample.zeroShare() <= ZEROS_BESIDE_MASKED)
            && !NameHints.isIntermittent(field))) {
      return;
    }
    steps.forget(Blank.MASKED_ZERO);
    tiles.values().forEach(tile -> tile.forget(Blank.MASKED_ZERO));
    tiles.values().removeIf(tile -> tile.size() == 0);
    blankElements -= maskedElements;
    maskedElements = 0;
    sample.add(maskedZeros);
  }

  /** Null for a value that is data. */
  @Nullable Blank blank(double value) {
    if (value == 0) {
      return Blank.ZERO;
    }
    for (double fill : missing) {
      if (value == fill) {
        return Blank.FILL;
      }
    }
    return Double.isNaN(value) ? Blank.FILL : null;
  }

  private void count(Range along, long elements, Blank blank) {
    long volume = elements * Boxes.length(along);
    blankElements += volume;
    maskedElements += blank == Blank.MASKED_ZERO ? volume : 0;
    storedZeros |= blank == Blank.ZERO;
    if (stepsKept) {
      int grown = steps.add(along, blank, elements);
      if (room.addAndGet(-grown) < 0 || steps.size() > MAX_ENTRIES) {
        room.addAndGet(steps.size());
        steps = new Tally();
        stepsKept = false;
        forgetTiles();
      }
    }
  }

  private void cutIntoTiles(List<Range> box, List<Range> region, List<Long> tile, int dimension) {
    if (dimension == box.size()) {
      addTile(box, box.get(axis), Blank.ABSENT);
      return;
    }
    Range range = region.get(dimension);
    long edge = dimension == axis ? Boxes.length(range) : tile.get(dimension);
    for (long at = range.start(); at < range.stop() && tilesKept; ) {
      long stop = at + Math.min(edge, range.stop() - at);
      box.set(dimension, new Range(at, stop));
      cutIntoTiles(box, region, tile, dimension + 1);
      at = stop;
    }
  }

  private void addTile(List<Range> region, Range along, Blank blank) {
    if (tilesKept) {
      List<Range> key = Boxes.with(region, axis, ONE_STEP);
      Tally tile = tiles.get(key);
      if (tile == null) {
        tile = new Tally();
        tiles.put(key, tile);
      }
      int grown = tile.add(along, blank, 1);
      tileEntries += grown;
      if (room.addAndGet(-grown) < 0 || tileEntries > MAX_ENTRIES) {
        forgetTiles();
      }
    }
  }

  private void forgetTiles() {
    room.addAndGet(tileEntries);
    tileEntries = 0;
    tiles.clear();
    tilesKept = false;
  }

  Field field() {
    return field;
  }

  int axis() {
    return axis;
  }

  long length() {
    return length;
  }

  long stepElements() {
    return stepElements;
  }

  long elements() {
    return stepElements * length;
  }

  /** Whether a step is only a few numbers. */
  boolean isSeries() {
    return series;
  }

  Sample sample() {
    return sample;
  }

  /** The sample of the steps that hold only zeros under a mask. */
  Sample maskedZeros() {
    return maskedZeros;
  }

  Levels levels() {
    return levels;
  }

  MaskMotion mask() {
    return mask;
  }

  long blankElements() {
    return blankElements;
  }

  boolean hasStoredZeros() {
    return storedZeros;
  }

  /** Whether a stored step holds the number, other than NaN, that unwritten elements read as. */
  boolean hasStoredUnwritten() {
    return storedUnwritten;
  }

  boolean holdsData() {
    return blankElements() < elements();
  }

  /** Whether its only blanks are tiles that hold stored fill at every step, as under a coast. */
  boolean isBlankOnlyUnderMask() {
    for (Tally tile : tiles.values()) {
      if (!tile.isSteadyFill(length)) {
        return false;
      }
    }
    return tilesKept && steps.isSteadyFill(length);
  }

  /** The steps that are blank throughout. */
  List<Tally.Run> blankSteps() {
    return steps.runsOf(stepElements);
  }

  /** How many elements are blank in these ways, at the steps that hold data. */
  long blankInDataSteps(Set<Blank> kinds) {
    return steps.countBelow(stepElements, kinds);
  }

  boolean tilesKept() {
    return tilesKept;
  }

  /** Each tile that is ever blank, as its box at the first step. */
  Map<List<Range>, Tally> tiles() {
    return tiles;
  }
}
