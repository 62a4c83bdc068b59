package dev.chunkwatch.formats.gaps;

import org.jspecify.annotations.Nullable;

/** Some elements of the parts of an array that hold data. They show what is usual for it. */
final class Sample {
  private long zeros;
  private long fills;
  private long others;
  private double min = Double.POSITIVE_INFINITY;
  private double max = Double.NEGATIVE_INFINITY;

  void add(double value, @Nullable Blank blank) {
    if (blank == Blank.ZERO) {
      zeros++;
    } else if (blank != null) {
      fills++;
    } else {
      others++;
      min = value < min ? value : min;
      max = value > max ? value : max;
    }
  }

  synchronized void add(Sample other) {
    zeros += other.zeros;
    fills += other.fills;
    others += other.others;
    min = Math.min(min, other.min);
    max = Math.max(max, other.max);
  }

  boolean isEmpty() {
    return zeros + fills + others == 0;
  }

  /** The share of zeros among the elements that are not fill; all, if none was seen. */
  double zeroShare() {
    return others == 0 ? 1 : (double) zeros / (double) (zeros + others);
  }

  /** Whether the data is known to have no fill in it, and so no mask. */
  boolean isUnmasked() {
    return fills == 0 && others > 0;
  }

  double spread() {
    return max - min;
  }

  /** Whether values vary, but come nowhere near zero, like a temperature in kelvin. */
  boolean isFarFromZero() {
    return zeroShare() < 0.2 && min < max && (min > max / 2 || max < min / 2);
  }
}
