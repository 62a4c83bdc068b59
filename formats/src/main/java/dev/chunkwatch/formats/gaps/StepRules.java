package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.gaps.Tally.Run;
import java.util.List;
import java.util.Set;

/** Tells the gaps among an array's blank steps from the blanks that are meant. */
final class StepRules {
  /** The most zeros, as a share of the data, beside which a step of zeros is unusual. */
  private static final double ZEROS_BESIDE_TIME_STEP = 0.4;

  private static final double ZEROS_BESIDE_STEP = 0.15;

  /** Zeros that recur are a habit if they take this share of the steps. */
  private static final double HABIT_SHARE = 0.15;

  private static final double NIGHT_SHARE = 0.3;

  /** The most steps, as a share of all, that a moving window leaves blank. */
  private static final double WINDOW_SHARE = 0.35;

  /** Fewer records of zeros than these may be meant. */
  private static final int MIN_ZERO_RECORDS = 32;

  /** A table with a smaller share of its records in use was allocated as a buffer. */
  private static final double BARELY_USED = 0.01;

  private final Profile profile;
  private final Field field;
  private final Sample sample;
  private final Habits habits;
  private final List<Profile> siblings;
  private final StepAxis axis;
  private final boolean named;
  private final boolean time;
  private final List<Run> blankSteps;
  private final List<Run> zeroRuns;
  private final long zeroSteps;
  private final boolean periodic;

  /**
   * @param siblings the other arrays with the same dimension of steps that hold data
   */
  StepRules(Profile profile, Habits habits, List<Profile> siblings, StepAxis axis) {
    this.profile = profile;
    this.field = profile.field();
    this.sample = profile.sample();
    this.habits = habits;
    this.siblings = siblings;
    this.axis = axis;
    this.named = !field.dimensions().isEmpty();
    this.time = axis == StepAxis.TIME;
    this.blankSteps = habits.blankSteps();
    this.zeroRuns = blankSteps.stream().filter(habits::isZero).toList();
    this.zeroSteps = zeroRuns.stream().mapToLong(Run::length).sum();
    this.periodic = isPeriodic();
  }

  List<Gap> gaps() {
    return blankSteps.stream()
        .filter(this::isGap)
        .map(
            run ->
                Gap.of(
                    Boxes.with(Boxes.whole(field.shape()), profile.axis(), run.steps()),
                    run.blanks()))
        .toList();
  }

  private boolean isGap(Run run) {
    if (profile.isSeries()) {
      return isGapInSeries(run);
    }
    return habits.isZero(run) ? isZeroGap(run) : isFillGap(run) && (!periodic || !run.isStored());
  }

  /** Series of measurements have holes, so only lost chunks and an early end count. */
  private boolean isGapInSeries(Run run) {
    if (habits.isZero(run)) {
      return !field.type().isInteger()
          && (sample.zeroShare() == 0 || habits.isUnseen())
          && !habits.isIntermittent()
          && run.length() > 1
          && !isSpareRecords(run);
    }
    boolean stopsEarly = time && isLast(run) && siblings.stream().anyMatch(StepRules::reachesEnd);
    return (sample.isUnmasked() || habits.isUnseen())
        && ((stopsEarly && !isWindowEdge(run)) || !run.isStored());
  }

  /** A few records of zeros, or the rest of a table that is far larger than its content. */
  private boolean isSpareRecords(Run run) {
    boolean barelyUsed = habits.dataSteps() < BARELY_USED * (double) profile.length();
    return field.type().isRecord()
        && run.isStored()
        && (run.length() < MIN_ZERO_RECORDS || barelyUsed);
  }

  private boolean isZeroGap(Run run) {
    boolean matrix = field.shape().size() == 2;
    boolean rowOfMatrix = !named && run.isStored() && matrix && run.length() == 1;
    // Accumulations, velocities and many diagnostics start at zero.
    boolean start = isFirstStep(run);
    if (rowOfMatrix || (start && run.isStored()) || isNightOrSeason(run)) {
      return false;
    }
    boolean hidden = habits.isUnseen() && !field.omitsFill() && habits.isDense() && !start;
    if ((hidden && (time || !isPadded())) || (habits.isFarFromZero() && (time || !named))) {
      boolean lost = !run.isStored() && !field.omitsFill();
      return lost || !habits.isIntermittent() || isOnlyTail(run);
    }
    boolean padding = !time && isPadded();
    // The boundaries of a domain may be zero.
    boolean edge = named && !time && run.isStored() && (isFirst(run) || isLast(run) || matrix);
    // Zeros to the end of a file begin in mid-step, which raises the share of zeros in the data.
    double tornStep = isLast(run) && run.length() > 1 ? 0.5 / (double) habits.dataSteps() : 0;
    return !start
        && !padding
        && !edge
        && !zerosRecur(HABIT_SHARE)
        && habits.isZeroRare(time ? ZEROS_BESIDE_TIME_STEP + tornStep : ZEROS_BESIDE_STEP);
  }

  /** Zeros that the values fade into, that keep coming back, or that lie around a single day. */
  private boolean isNightOrSeason(Run run) {
    if (!run.isStored() && !field.omitsFill()) {
      return false;
    }
    boolean nights = zerosRecur(NIGHT_SHARE) && zeroSteps >= 2L * zeroRuns.size();
    Run first = blankSteps.get(0);
    boolean aroundDay =
        time
            && isPadded()
            && (isFirst(run) || isLast(run))
            && run.isStored()
            && habits.isZero(first)
            && first.length() > 1;
    return nights || aroundDay || profile.levels().fadeTowards(run.steps());
  }

  private boolean isFillGap(Run run) {
    if (isWindowEdge(run)) {
      return false;
    }
    if (time) {
      return !(isFirstStep(run) && habits.isIntermittent());
    }
    // Along other axes, a mask can cover whole rows or levels.
    boolean rowsOfMap = named && field.shape().size() == 2 && run.isStored();
    boolean belowGround =
        axis == StepAxis.VERTICAL
            && (isFirst(run) || isLast(run))
            && (isComputed(run) || (habits.isUnseen() && field.omitsFill()));
    boolean sameMask = !named && field.shape().size() > 2 && !profile.mask().moves();
    return !rowsOfMap
        && !belowGround
        && !isPadded()
        && (sameMask || ((sample.isUnmasked() || habits.isUnseen()) && habits.isDense()));
  }

  /**
   * A difference or a moving window leaves NaN at the start, and a centred one as much at the end.
   * A killed writer leaves its blanks at the end alone.
   */
  private boolean isWindowEdge(Run run) {
    Run first = blankSteps.get(0);
    Run last = blankSteps.get(blankSteps.size() - 1);
    double most = WINDOW_SHARE * (double) profile.length();
    long longerBy = first.length() - last.length();
    boolean centred =
        isPadded()
            && !habits.isZero(first)
            && !habits.isZero(last)
            && (field.omitsFill() || (first.isStored() && last.isStored()))
            && (longerBy == 0 || longerBy == 1)
            && first.length() + last.length() <= most;
    return (centred && (isFirst(run) || isLast(run)))
        || (isFirst(run) && isComputed(run) && run.length() <= most);
  }

  /** Whether it is stored, and is no number that a library puts where nothing was written. */
  private boolean isComputed(Run run) {
    return run.blanks().equals(Set.of(Blank.FILL)) && !profile.hasStoredUnwritten();
  }

  private boolean isPadded() {
    return blankSteps.size() > 1
        && isFirst(blankSteps.get(0))
        && isLast(blankSteps.get(blankSteps.size() - 1));
  }

  /** Whether the array ends in zeros, and has no others after its first step. */
  private boolean isOnlyTail(Run run) {
    return isLast(run) && zeroRuns.stream().allMatch(zero -> isLast(zero) || isFirstStep(zero));
  }

  /** As nights and dry spells do. */
  private boolean zerosRecur(double share) {
    return zeroRuns.size() >= Habits.HABIT_RUNS && zeroSteps >= share * (double) profile.length();
  }

  /** As in a variable that is written only at every n-th step. */
  private boolean isPeriodic() {
    if (blankSteps.size() <= Habits.HABIT_RUNS || habits.dataSteps() > blankSteps.size() + 1) {
      return false;
    }
    return blankSteps.subList(1, blankSteps.size() - 1).stream().map(Run::length).distinct().count()
        == 1;
  }

  private static boolean reachesEnd(Profile other) {
    List<Run> runs = other.blankSteps();
    return runs.isEmpty() || runs.get(runs.size() - 1).steps().stop() < other.length();
  }

  private static boolean isFirst(Run run) {
    return run.steps().start() == 0;
  }

  private static boolean isFirstStep(Run run) {
    return run.steps().stop() == 1;
  }

  private boolean isLast(Run run) {
    return run.steps().stop() == profile.length();
  }
}
