package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Piece;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the steps of one piece that hold only zeros or fill, and samples the others. A step with
 * data is left at the first datum that is seen.
 */
final class PieceScan {
  private static final int MAX_SAMPLES = 64;
  private static final int MIN_SAMPLES = 4;
  private static final int SAMPLES_PER_ARRAY = 4096;
  private static final int ELEMENTS_PER_SAMPLE = 64;

  /** The most places of a step that measure its level, and how many elements each stands for. */
  private static final int LEVEL_PLACES = 16;

  private static final int ELEMENTS_PER_LEVEL_PLACE = 1024;

  /** A step's tiles share so many places, but each keeps enough to tell a level by itself. */
  private static final int SHARED_LEVEL_PLACES = 64;

  /** In a larger step, a few places are tried before all are. */
  private static final int MAX_UNPROBED = 256;

  private static final int PROBES = 8;

  /** Multiples of the golden ratio spread evenly, and fall in with no row length. */
  private static final long GOLDEN = 0x9e3779b97f4a7c15L;

  private final Profile profile;
  private final Piece piece;
  private final Elements elements;
  private final Range steps;
  private final int stepStride;

  /** The dimensions of one step, with those joined that follow each other without padding. */
  private final int[] counts;

  private final int[] strides;
  private final int middle;
  private final int last;
  private final int stepElements;
  private int rank;
  private final List<Range> blankSteps = new ArrayList<>(0);
  private final List<Range> maskedSteps = new ArrayList<>(0);
  private int blankCount;
  private boolean sawZero;
  private boolean sawFill;

  PieceScan(Profile profile, Piece piece, Elements elements, long[] pieceStrides) {
    this.profile = profile;
    this.piece = piece;
    this.elements = elements;
    this.steps = piece.region().get(profile.axis());
    this.counts = new int[pieceStrides.length];
    this.strides = new int[pieceStrides.length];
    int along = 0;
    int product = 1;
    for (int i = 0; i < pieceStrides.length; i++) {
      Range range = piece.region().get(piece.axis(i));
      int count = (int) (range.stop() - range.start());
      if (piece.axis(i) == profile.axis()) {
        along = (int) pieceStrides[i];
      } else if (count > 1) {
        boolean joins = rank > 0 && strides[rank - 1] == count * pieceStrides[i];
        rank += joins ? 0 : 1;
        counts[rank - 1] = joins ? counts[rank - 1] * count : count;
        strides[rank - 1] = (int) pieceStrides[i];
        product *= count;
      }
    }
    this.stepStride = along;
    this.stepElements = product;
    this.middle = offsetOf(product / 2);
    this.last = offsetOf(product - 1);
  }

  void run() {
    int count = (int) (steps.stop() - steps.start());
    int first = 0;
    if (profile.isSeries()) {
      int head = endOfZeroRecords(count);
      if (head > 0) {
        found(0, head, Blank.ZERO);
      }
      first = startOfBlankEnd(head, count);
    }
    Blank run = null;
    int runStart = first;
    for (int step = first; step <= count; step++) {
      Blank blank = step < count ? blankAt(step) : null;
      if (blank != run) {
        if (run != null) {
          found(runStart, step, run);
        }
        run = blank;
        runStart = step;
      }
    }
    sample(count);
    measureLevels(count);
  }

  /** A record of nothing but zeros is unusual even in a series. */
  private int endOfZeroRecords(int count) {
    int stop = 0;
    while (profile.field().type().isRecord() && stop < count && blankAt(stop) == Blank.ZERO) {
      stop += stepElements > 1 ? 1 : elements.repeats(stop * stepStride, count - stop, stepStride);
    }
    return stop;
  }

  /** Looking at each step of a series would cost more than reading it, so only its end. */
  private int startOfBlankEnd(int from, int count) {
    Blank wanted = profile.field().type().isRecord() ? Blank.ZERO : Blank.FILL;
    int first = count;
    while (first > from && blankAt(first - 1) == wanted) {
      first--;
    }
    return first;
  }

  private @Nullable Blank blankAt(int step) {
    int offset = step * stepStride;
    sawZero = false;
    sawFill = false;
    // A mask often covers a step's first rows, and seldom its middle and its end as well.
    if (!isBlank(offset) || !isBlank(offset + middle) || !isBlank(offset + last)) {
      return null;
    }
    for (int i = 1; stepElements > MAX_UNPROBED && i <= PROBES; i++) {
      if (!isBlank(offset + offsetOf((int) spread(i, stepElements)))) {
        return null;
      }
    }
    if (rank > 0 && !allAreBlank(offset, 0)) {
      return null;
    }
    if (!sawZero) {
      profile.noteFill(elements.value(offset));
      return Blank.FILL;
    }
    return sawFill ? Blank.MASKED_ZERO : Blank.ZERO;
  }

  private boolean isBlank(int offset) {
    Blank blank = profile.blank(elements.value(offset));
    sawZero |= blank == Blank.ZERO;
    sawFill |= blank == Blank.FILL;
    return blank != null;
  }

  private boolean allAreBlank(int offset, int dimension) {
    boolean row = dimension == rank - 1;
    int stride = strides[dimension];
    for (int i = 0; i < counts[dimension]; ) {
      int at = offset + i * stride;
      if (!(row ? isBlank(at) : allAreBlank(at, dimension + 1))) {
        return false;
      }
      i += row ? elements.repeats(at, counts[dimension] - i, stride) : 1;
    }
    return true;
  }

  private void found(int first, int stop, Blank blank) {
    (blank == Blank.MASKED_ZERO ? maskedSteps : blankSteps).add(new Range(first, stop));
    blankCount += blank == Blank.MASKED_ZERO ? 0 : stop - first;
    Range along = new Range(steps.start() + first, steps.start() + stop);
    profile.blank(piece, along, stepElements, blank);
  }

  /** Reads the same places at each step. A small array gets more than its size would give it. */
  private void measureLevels(int count) {
    double share = (double) stepElements / (double) profile.elements();
    int few = Math.min(stepElements / MIN_SAMPLES, (int) Math.round(share * SAMPLES_PER_ARRAY));
    int places = Math.min(LEVEL_PLACES, Math.max(stepElements / ELEMENTS_PER_LEVEL_PLACE, few));
    if (places == 0 || !profile.levels().isKept()) {
      return;
    }
    long tiles = profile.stepElements() / stepElements;
    places = (int) Math.min(places, Math.max(Levels.MIN_PLACES, SHARED_LEVEL_PLACES / tiles));
    int[] offsets = new int[blankCount == count ? 0 : places];
    long tile = tileKey();
    for (int i = 0; i < offsets.length; i++) {
      offsets[i] = offsetOf((int) spread(tile + i, stepElements));
    }
    for (int step = 0; step < count; step++) {
      int values = 0;
      double sum = 0;
      for (int offset : offsets) {
        double value = elements.value(step * stepStride + offset);
        if (profile.blank(value) == null) {
          values++;
          sum += Math.abs(value);
        }
      }
      profile.levels().add(steps.start() + step, places, values, sum);
    }
  }

  private void sample(int count) {
    long left = (long) count - blankCount;
    long total = left * stepElements;
    if (total == 0) {
      return;
    }
    long spacing = Math.max(ELEMENTS_PER_SAMPLE, profile.elements() / SAMPLES_PER_ARRAY);
    long wanted = Math.max(MIN_SAMPLES, Math.min(MAX_SAMPLES, total / spacing));
    long tile = tileKey();
    Sample sample = new Sample();
    Sample masked = maskedSteps.isEmpty() ? sample : new Sample();
    long fills = 0;
    long values = 0;
    for (int i = 0; i < wanted; i++) {
      long step = spread(steps.start() + i, left);
      for (int b = 0; b < blankSteps.size() && blankSteps.get(b).start() <= step; b++) {
        step += Boxes.length(blankSteps.get(b));
      }
      // Each place is seen at two steps if there are that many.
      int place = left > 1 ? i / 2 : i;
      int offset = (int) step * stepStride + offsetOf((int) spread(tile + place, stepElements));
      double value = elements.value(offset);
      Blank blank = profile.blank(value);
      (isMasked(step) ? masked : sample).add(value, blank);
      fills |= blank == Blank.FILL ? 1L << place : 0;
      values |= blank == Blank.FILL ? 0 : 1L << place;
    }
    profile.sample().add(sample);
    if (!maskedSteps.isEmpty()) {
      profile.maskedZeros().add(masked);
    }
    if (!profile.isSeries()) {
      profile.mask().add(tile, fills, values);
    }
  }

  private boolean isMasked(long step) {
    for (int i = 0; i < maskedSteps.size() && maskedSteps.get(i).start() <= step; i++) {
      if (step < maskedSteps.get(i).stop()) {
        return true;
      }
    }
    return false;
  }

  /** The same at every step. */
  private long tileKey() {
    long key = 1;
    for (int i = 0; i < piece.region().size(); i++) {
      key = (key + (i == profile.axis() ? 0 : piece.region().get(i).start())) * GOLDEN;
    }
    return key;
  }

  private static long spread(long turn, long bound) {
    return (((turn * GOLDEN) >>> Integer.SIZE) * bound) >>> Integer.SIZE;
  }

  private int offsetOf(int element) {
    int offset = 0;
    int rest = element;
    for (int i = rank - 1; i > 0; i--) {
      offset += rest % counts[i] * strides[i];
      rest /= counts[i];
    }
    return offset + rest * strides[0];
  }
}
