package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Piece;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the steps of one piece that hold a single blank value, and samples the others. A step with
 * data is left at its first two elements that differ.
 */
final class PieceScan {
  private static final int MAX_SAMPLES = 64;
  private static final int MIN_SAMPLES = 4;
  private static final int SAMPLES_PER_ARRAY = 4096;
  private static final int ELEMENTS_PER_SAMPLE = 64;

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
  private List<Range> blankSteps = List.of();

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
    int first = profile.isSeries() ? startOfBlankEnd(count) : 0;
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
  }

  /** Looking at each step of a series would cost more than reading it, so only fill at its end. */
  private int startOfBlankEnd(int count) {
    int first = count;
    while (first > 0 && blankAt(first - 1) == Blank.FILL) {
      first--;
    }
    return first;
  }

  private @Nullable Blank blankAt(int step) {
    int offset = step * stepStride;
    long bits = elements.at(offset);
    Blank blank = profile.blank(profile.field().type().value(bits));
    // A mask often covers a step's first rows, and seldom its middle and its end as well.
    boolean likely =
        blank != null && elements.at(offset + middle) == bits && elements.at(offset + last) == bits;
    return likely && allAre(bits, offset, 0) ? blank : null;
  }

  private boolean allAre(long bits, int offset, int dimension) {
    if (dimension >= rank - 1) {
      return rank == 0 || elements.allAre(bits, offset, counts[dimension], strides[dimension]);
    }
    for (int i = 0; i < counts[dimension]; i++) {
      if (!allAre(bits, offset + i * strides[dimension], dimension + 1)) {
        return false;
      }
    }
    return true;
  }

  private void found(int first, int stop, Blank blank) {
    if (blankSteps.isEmpty()) {
      blankSteps = new ArrayList<>();
    }
    blankSteps.add(new Range(first, stop));
    Range along = new Range(steps.start() + first, steps.start() + stop);
    profile.blank(Boxes.with(piece.region(), profile.axis(), along), blank);
  }

  private void sample(int count) {
    long left = count;
    for (Range blank : blankSteps) {
      left -= blank.stop() - blank.start();
    }
    long total = left * stepElements;
    if (total == 0) {
      return;
    }
    long spacing = Math.max(ELEMENTS_PER_SAMPLE, profile.elements() / SAMPLES_PER_ARRAY);
    long wanted = Math.max(MIN_SAMPLES, Math.min(MAX_SAMPLES, total / spacing));
    long tile = tileKey();
    Sample sample = new Sample();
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
      double value = profile.field().type().value(elements.at(offset));
      Blank blank = profile.blank(value);
      sample.add(value, blank);
      fills |= blank == Blank.FILL ? 1L << place : 0;
      values |= blank == Blank.FILL ? 0 : 1L << place;
    }
    profile.sample().add(sample);
    profile.mask().add(tile, fills, values);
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
    for (int i = rank - 1; i >= 0; i--) {
      offset += rest % counts[i] * strides[i];
      rest /= counts[i];
    }
    return offset;
  }
}
