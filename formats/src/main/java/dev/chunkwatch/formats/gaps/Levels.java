package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Finding.Range;

/**
 * How large an array's values are at each step, judged by a few places. Snow melts and the sun sets
 * before they reach zero, whereas lost data stops at full strength.
 */
final class Levels {
  /** Fewer places than these say nothing of a step. */
  static final int MIN_PLACES = 8;

  /** The steps beside a stretch by which its side is judged. */
  private static final int REACH = 3;

  /** The most that may be left of the level next to the stretch. */
  private static final double FADED = 0.6;

  /** With only one side to go by, each step must be lower than the last by this factor. */
  private static final double FALLING = 0.9;

  private final double[] sums;
  private final int[] values;
  private final int[] places;

  /** Nothing is known if {@code steps} is zero. */
  Levels(int steps) {
    sums = new double[steps];
    values = new int[steps];
    places = new int[steps];
  }

  boolean isKept() {
    return sums.length > 0;
  }

  /** Of {@code seen} places, {@code count} held data, whose magnitudes add up to {@code sum}. */
  synchronized void add(long step, int seen, int count, double sum) {
    sums[(int) step] += sum;
    values[(int) step] += count;
    places[(int) step] += seen;
  }

  /** Whether the values dwindle towards these steps, on each side that the array has. */
  synchronized boolean fadeTowards(Range steps) {
    if (steps.start() == 0) {
      return falls(steps.stop(), 1);
    }
    if (steps.stop() == sums.length) {
      return falls(steps.start() - 1, -1);
    }
    return dips(steps.start() - 1, -1) && dips(steps.stop(), 1);
  }

  private boolean dips(long nearest, int away) {
    double highest = 0;
    for (int i = 1; i < REACH; i++) {
      double level = level(nearest + (long) i * away);
      highest = level > highest ? level : highest;
    }
    return level(nearest) < FADED * highest;
  }

  private boolean falls(long nearest, int away) {
    double next = level(nearest + away);
    return dips(nearest, away)
        && level(nearest) < FALLING * next
        && next < FALLING * level(nearest + 2L * away);
  }

  /** NaN if it is not known. Zeros are left out, so that a half-written step is no lower. */
  private double level(long step) {
    if (step < 0 || step >= sums.length || places[(int) step] < MIN_PLACES) {
      return Double.NaN;
    }
    return sums[(int) step] / Math.max(1, values[(int) step]);
  }
}
