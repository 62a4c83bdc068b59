package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.gaps.Tally.Run;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Tells the gaps among the blank tiles of steps that hold data from the blanks that are meant. */
final class TileRules {
  /** The most zeros, as a share of the data, beside which a tile of zeros is unusual. */
  private static final double ZEROS_BESIDE_TILE = 0.02;

  /** A sibling with more blank tiles has a mask of its own. */
  private static final int MAX_TILES_COMPARED = 16;

  private final Profile profile;
  private final Field field;
  private final Sample sample;
  private final Habits habits;
  private final List<Profile> siblings;
  private final boolean named;
  private final boolean time;

  /**
   * @param siblings the other arrays with the same dimension of steps that hold data
   */
  TileRules(Profile profile, Habits habits, List<Profile> siblings, StepAxis axis) {
    this.profile = profile;
    this.field = profile.field();
    this.sample = profile.sample();
    this.habits = habits;
    this.siblings = siblings;
    this.named = !field.dimensions().isEmpty();
    this.time = axis == StepAxis.TIME;
  }

  List<Gap> gaps() {
    boolean mayBeLabels = !named && field.type().isInteger() && !sample.isFarFromZero();
    if (profile.isSeries() || mayBeLabels) {
      return List.of();
    }
    Map<Set<Blank>, List<List<Range>>> boxes = new HashMap<>();
    List<Run> passing = new ArrayList<>();
    List<List<Range>> passingTiles = new ArrayList<>();
    profile
        .tiles()
        .forEach(
            (tile, tally) -> {
              List<Run> runs = tally.runsOf(1).stream().flatMap(this::withinDataSteps).toList();
              boolean lasting = runs.stream().mapToLong(Run::length).sum() == habits.dataSteps();
              for (Run run : runs) {
                if (!lasting) {
                  passing.add(run);
                  passingTiles.add(tile);
                } else if (isLastingGap(tile, run)) {
                  add(boxes, tile, run);
                }
              }
            });
    boolean rare = passing.stream().map(Run::steps).distinct().count() <= Habits.HABIT_RUNS;
    for (int i = 0; i < passing.size(); i++) {
      if (isPassingGap(passing.get(i), rare)) {
        add(boxes, passingTiles.get(i), passing.get(i));
      }
    }
    List<Gap> gaps = new ArrayList<>();
    boxes.forEach(
        (blanks, alike) -> Boxes.joined(alike).forEach(box -> gaps.add(Gap.of(box, blanks))));
    return gaps;
  }

  private void add(Map<Set<Blank>, List<List<Range>>> boxes, List<Range> tile, Run run) {
    boxes
        .computeIfAbsent(run.blanks(), blanks -> new ArrayList<>())
        .add(Boxes.with(tile, profile.axis(), run.steps()));
  }

  /** For a tile that holds data at other steps. A mask that moves blanks tiles again and again. */
  private boolean isPassingGap(Run run, boolean rare) {
    if (habits.isZero(run)) {
      boolean start = time && run.steps().stop() == 1;
      return habits.isZeroRare(ZEROS_BESIDE_TILE) && (sample.isFarFromZero() || (rare && !start));
    }
    if (time) {
      return sample.isUnmasked() || (rare && !profile.mask().moves());
    }
    return isUnmasked() && habits.isDense() && (!run.isStored() || !named);
  }

  /** Hidden values may have a mask, which explains absent chunks only where fill is left out. */
  private boolean isUnmasked() {
    return sample.isUnmasked() || (habits.isUnseen() && !field.omitsFill());
  }

  /**
   * A tile that never holds data is a mask, unless no coast runs through the other tiles, and
   * either the siblings hold data there or the tile is a single chunk.
   */
  private boolean isLastingGap(List<Range> tile, Run run) {
    boolean sharp =
        habits.isZero(run)
            ? habits.isZeroRare(0) && !(habits.isUnseen() && field.omitsFill())
            : isUnmasked() && !run.isStored() && habits.isDense();
    if (!sharp) {
      return false;
    }
    List<Profile> alike =
        siblings.stream().filter(other -> other.field().shape().equals(field.shape())).toList();
    return alike.isEmpty()
        ? field.chunkShape().get(profile.axis()) >= profile.length() && !run.isStored()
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
    for (Run blank : habits.blankSteps()) {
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
}
