package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.gaps.Tally.Run;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tells the gaps of one array that holds data from its blanks that are meant. A blank is a gap only
 * if the rest of the array makes it unusual: zeros where zero is rare, fill where no mask explains
 * it.
 */
final class GapRules {
  /** The most zeros, as a share of the data, beside which a step or a tile of zeros is unusual. */
  private static final double ZEROS_BESIDE_TIME_STEP = 0.4;

  private static final double ZEROS_BESIDE_STEP = 0.15;
  private static final double ZEROS_BESIDE_TILE = 0.02;

  /** With more of its steps' area blank than this, an array is sparse. */
  private static final double SPARSE = 0.35;

  /** So many runs of blanks, or such a share of the steps, are a habit and no accident. */
  private static final int HABIT_RUNS = 3;

  private static final double HABIT_SHARE = 0.15;

  /** Integers that span less are labels or flags. */
  private static final int LABEL_SPREAD = 32;

  private static final int MIN_UNNAMED_ELEMENTS = 256;

  /** A sibling with more blank tiles has a mask of its own. */
  private static final int MAX_TILES_COMPARED = 16;

  private final Profile profile;
  private final Field field;
  private final Sample sample;
  private final List<Profile> siblings;
  private final boolean named;
  private final boolean time;
  private final List<Run> blankSteps;
  private final long dataSteps;

  /**
   * @param siblings the other arrays with the same dimension of steps that hold data
   * @param time whether the steps are known to follow each other in time
   */
  GapRules(Profile profile, List<Profile> siblings, boolean time) {
    this.profile = profile;
    this.field = profile.field();
    this.sample = profile.sample();
    this.siblings = siblings;
    this.named = !field.dimensions().isEmpty();
    this.time = time;
    this.blankSteps = profile.blankSteps();
    this.dataSteps = profile.length() - blankSteps.stream().mapToLong(Run::length).sum();
  }

  List<Gap> gaps() {
    if (!named && profile.elements() < MIN_UNNAMED_ELEMENTS) {
      return List.of();
    }
    List<Gap> gaps = new ArrayList<>();
    boolean zerosRecur = zerosRecur();
    boolean periodic = isPeriodic();
    for (Run run : blankSteps) {
      boolean gap;
      if (profile.isSeries()) {
        gap = isGapInSeries(run);
      } else if (isZero(run)) {
        gap = isZeroGap(run, zerosRecur);
      } else {
        gap = isFillGap(run) && (!periodic || run.blanks().contains(Blank.ABSENT));
      }
      if (gap) {
        gaps.add(new Gap(Boxes.with(whole(), profile.axis(), run.steps()), words(run.blanks())));
      }
    }
    if (!profile.isSeries() && (named || field.type().isFloat() || sample.isFarFromZero())) {
      gaps.addAll(tileGaps());
    }
    gaps.sort(Comparator.comparing(Gap::region, Boxes.ORDER));
    return gaps;
  }

  /** Series of measurements have holes, so only lost chunks and an early end count. */
  private boolean isGapInSeries(Run run) {
    if (isZero(run)) {
      return field.type().isFloat()
          && sample.zeroShare() == 0
          && !NameHints.isIntermittent(field)
          && run.length() > 1;
    }
    boolean stopsEarly = time && isLast(run) && siblings.stream().anyMatch(GapRules::reachesEnd);
    return sample.isUnmasked() && (stopsEarly || run.blanks().contains(Blank.ABSENT));
  }

  private boolean isZeroGap(Run run, boolean zerosRecur) {
    if (sample.isFarFromZero() && (time || !named) && blankShare() < SPARSE) {
      return true;
    }
    boolean first = run.steps().start() == 0;
    // An accumulation starts at zero, and so may the two boundaries of a domain.
    boolean start = first && run.length() == 1;
    boolean padding = !time && isPadded();
    boolean stored = !run.blanks().contains(Blank.ABSENT);
    boolean edge = named && !time && stored && (first || isLast(run) || field.shape().size() == 2);
    boolean rowOfMatrix = !named && stored && field.shape().size() == 2 && run.length() == 1;
    // Zeros to the end of a file begin in mid-step, which raises the share of zeros in the data.
    double tornStep = isLast(run) && run.length() > 1 ? 0.5 / (double) dataSteps : 0;
    return !start
        && !padding
        && !edge
        && !rowOfMatrix
        && !zerosRecur
        && isZeroRare(time ? ZEROS_BESIDE_TIME_STEP + tornStep : ZEROS_BESIDE_STEP);
  }

  private boolean isFillGap(Run run) {
    if (time) {
      return !(run.steps().stop() == 1 && NameHints.isIntermittent(field));
    }
    // Along other axes, a mask can cover whole rows or levels.
    boolean rowsOfMap = named && field.shape().size() == 2 && !run.blanks().contains(Blank.ABSENT);
    boolean sameMask = !named && field.shape().size() > 2 && !profile.mask().moves();
    return !rowsOfMap
        && !isPadded()
        && (sameMask || (sample.isUnmasked() && blankShare() < SPARSE));
  }

  private boolean isZeroRare(double share) {
    return sample.zeroShare() <= share
        && blankShare() < SPARSE
        && (field.type().isFloat() || sample.spread() >= LABEL_SPREAD)
        && !NameHints.isIntermittent(field);
  }

  private boolean isPadded() {
    return blankSteps.size() > 1
        && blankSteps.get(0).steps().start() == 0
        && isLast(blankSteps.get(blankSteps.size() - 1));
  }

  /** As nights and dry spells do. */
  private boolean zerosRecur() {
    List<Run> zeros = blankSteps.stream().filter(this::isZero).toList();
    return zeros.size() >= HABIT_RUNS
        && zeros.stream().mapToLong(Run::length).sum() >= HABIT_SHARE * (double) profile.length();
  }

  /** As in a variable that is written only at every n-th step. */
  private boolean isPeriodic() {
    if (blankSteps.size() <= HABIT_RUNS || dataSteps > blankSteps.size() + 1) {
      return false;
    }
    return blankSteps.subList(1, blankSteps.size() - 1).stream().map(Run::length).distinct().count()
        == 1;
  }

  private List<Gap> tileGaps() {
    Map<Set<Blank>, List<List<Range>>> boxes = new HashMap<>();
    List<Run> passing = new ArrayList<>();
    List<List<Range>> passingTiles = new ArrayList<>();
    profile
        .tiles()
        .forEach(
            (tile, tally) -> {
              List<Run> runs = tally.runsOf(1).stream().flatMap(this::withinDataSteps).toList();
              boolean lasting = runs.stream().mapToLong(Run::length).sum() == dataSteps;
              for (Run run : runs) {
                if (!lasting) {
                  passing.add(run);
                  passingTiles.add(tile);
                } else if (isLastingGap(tile, run)) {
                  add(boxes, tile, run);
                }
              }
            });
    boolean rare = passing.stream().map(Run::steps).distinct().count() <= HABIT_RUNS;
    for (int i = 0; i < passing.size(); i++) {
      if (isPassingGap(passing.get(i), rare)) {
        add(boxes, passingTiles.get(i), passing.get(i));
      }
    }
    List<Gap> gaps = new ArrayList<>();
    boxes.forEach(
        (blanks, alike) ->
            Boxes.joined(alike).forEach(box -> gaps.add(new Gap(box, words(blanks)))));
    return gaps;
  }

  private void add(Map<Set<Blank>, List<List<Range>>> boxes, List<Range> tile, Run run) {
    boxes
        .computeIfAbsent(run.blanks(), blanks -> new ArrayList<>())
        .add(Boxes.with(tile, profile.axis(), run.steps()));
  }

  /** For a tile that holds data at other steps. A mask that moves blanks tiles again and again. */
  private boolean isPassingGap(Run run, boolean rare) {
    if (isZero(run)) {
      boolean start = time && run.steps().stop() == 1;
      return isZeroRare(ZEROS_BESIDE_TILE) && (sample.isFarFromZero() || (rare && !start));
    }
    boolean absent = run.blanks().contains(Blank.ABSENT);
    if (time) {
      return sample.isUnmasked() || (rare && !profile.mask().moves());
    }
    return sample.isUnmasked() && blankShare() < SPARSE && (absent || !named);
  }

  /**
   * A tile that never holds data is a mask, unless no coast runs through the other tiles, and
   * either the siblings hold data there or the tile is a single chunk.
   */
  private boolean isLastingGap(List<Range> tile, Run run) {
    boolean sharp =
        isZero(run)
            ? isZeroRare(0)
            : sample.isUnmasked() && run.blanks().contains(Blank.ABSENT) && blankShare() < SPARSE;
    if (!sharp) {
      return false;
    }
    List<Profile> alike =
        siblings.stream().filter(other -> other.field().shape().equals(field.shape())).toList();
    return alike.isEmpty()
        ? field.chunkShape().get(profile.axis()) >= profile.length()
            && run.blanks().contains(Blank.ABSENT)
        : alike.stream().allMatch(other -> isNeverBlank(other, tile));
  }

  private static boolean isNeverBlank(Profile other, List<Range> tile) {
    return other.tilesKept()
        && other.tiles().size() <= MAX_TILES_COMPARED
        && other.tiles().keySet().stream().noneMatch(blank -> Boxes.overlap(blank, tile));
  }

  /** The parts of a tile's run at which the step as a whole holds data. */
  private Stream<Run> withinDataSteps(Run run) {
    List<Run> parts = new ArrayList<>();
    long from = run.steps().start();
    for (Run blank : blankSteps) {
      if (blank.steps().start() >= run.steps().stop()) {
        break;
      }
      if (blank.steps().start() > from) {
        parts.add(new Run(new Range(from, blank.steps().start()), run.blanks()));
      }
      from = Math.max(from, blank.steps().stop());
    }
    if (from < run.steps().stop()) {
      parts.add(new Run(new Range(from, run.steps().stop()), run.blanks()));
    }
    return parts.stream();
  }

  /** The share of the steps with data that lies in blank tiles. */
  private double blankShare() {
    long data = profile.elements() - profile.blankElements();
    return 1 - (double) data / (double) (dataSteps * profile.stepElements());
  }

  private static boolean reachesEnd(Profile other) {
    List<Run> runs = other.blankSteps();
    return runs.isEmpty() || runs.get(runs.size() - 1).steps().stop() < other.length();
  }

  private boolean isLast(Run run) {
    return run.steps().stop() == profile.length();
  }

  /** Whether zeros are read there. Zeros beside a mask of fill are still zeros. */
  private boolean isZero(Run run) {
    return run.blanks().contains(Blank.ZERO)
        || (run.blanks().contains(Blank.ABSENT) && field.unwritten() == 0);
  }

  private List<Range> whole() {
    return Boxes.whole(field.shape());
  }

  private static String words(Set<Blank> blanks) {
    String stored =
        blanks.contains(Blank.ZERO)
            ? blanks.contains(Blank.FILL) ? "only zeros and fill values" : "only zeros"
            : "only fill values or NaN";
    if (blanks.contains(Blank.ABSENT)) {
      stored = blanks.size() == 1 ? "never stored" : "never stored or " + stored;
    }
    return stored + ", while the rest holds data";
  }
}
