package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.gaps.Tally.Run;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * What is usual for one array that holds data. A blank is a gap only if the rest of the array makes
 * it unusual: zeros where zero is rare, fill where no mask explains it.
 */
final class Habits {
  /** So many runs of blanks are a habit and no accident. */
  static final int HABIT_RUNS = 3;

  /** With more of its steps' area blank than this, an array is sparse. */
  private static final double SPARSE = 0.35;

  /** Integers that span less are labels or flags. */
  private static final int LABEL_SPREAD = 32;

  private final Field field;
  private final Sample sample;
  private final boolean intermittent;
  private final List<Run> blankSteps;
  private final long dataSteps;
  private final Set<Blank> zeros = EnumSet.of(Blank.ZERO, Blank.MASKED_ZERO);
  private final double blankShare;
  private final double zeroTileShare;

  Habits(Profile profile) {
    this.field = profile.field();
    this.sample = profile.sample();
    this.intermittent = NameHints.isIntermittent(field);
    this.blankSteps = profile.blankSteps();
    this.dataSteps = profile.length() - blankSteps.stream().mapToLong(Run::length).sum();
    if (field.unwritten() == 0) {
      zeros.add(Blank.ABSENT);
    }
    double area = (double) (dataSteps * profile.stepElements());
    this.blankShare = (double) profile.blankInDataSteps(Blank.ALL) / area;
    this.zeroTileShare = (double) profile.blankInDataSteps(zeros) / area;
  }

  List<Run> blankSteps() {
    return blankSteps;
  }

  long dataSteps() {
    return dataSteps;
  }

  boolean isIntermittent() {
    return intermittent;
  }

  /** Whether zeros are read there. Zeros beside a mask of fill are still zeros. */
  boolean isZero(Run run) {
    return run.blanks().stream().anyMatch(zeros::contains);
  }

  /** Whether its codec hides the values, so that only its absent chunks are known. */
  boolean isUnseen() {
    return sample.isEmpty();
  }

  /** Whether the steps with data have few blank tiles. */
  boolean isDense() {
    return blankShare < SPARSE;
  }

  boolean isFarFromZero() {
    return sample.isFarFromZero() && zeroTileShare < SPARSE;
  }

  /** Whether at most this share of the data is zero. Hidden values go by their tiles alone. */
  boolean isZeroRare(double share) {
    boolean integer = field.type().isInteger();
    boolean rare =
        isUnseen()
            ? !integer || zeroTileShare == 0
            : sample.zeroShare() <= share && (!integer || sample.spread() >= LABEL_SPREAD);
    return rare && zeroTileShare < SPARSE && !intermittent;
  }
}
