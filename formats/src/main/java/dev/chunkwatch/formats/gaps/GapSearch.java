package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ValueSink;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** The search for gaps in one target. Its memory is bounded, whatever the target holds. */
public final class GapSearch {
  private static final int MAX_ARRAYS = 10_000;
  private static final int MAX_ENTRIES = 100_000;
  private static final int MAX_LABELS = 1 << 20;
  private static final int MAX_LEVELS = 1 << 19;
  private static final int MAX_SIBLINGS = 32;
  private static final int MAX_GAPS_PER_ARRAY = 20;
  private static final double MAX_ELEMENTS = 0x1p62;

  /** A smaller array that holds nothing is taken for a placeholder. */
  private static final int MIN_GRID = 24;

  private static final int MIN_UNNAMED_GRID = 1024;

  private static final int MIN_UNNAMED_ELEMENTS = 256;

  /** These findings hide an array's values, but not which of its chunks are absent. */
  private static final Set<FindingKind> UNDECODED =
      Set.of(FindingKind.UNSUPPORTED_CODEC, FindingKind.CODEC_UNAVAILABLE, FindingKind.TOO_LARGE);

  private final Map<String, Profile> profiles = new LinkedHashMap<>();
  private final Map<String, Coordinate> coordinates = new HashMap<>();
  private final Map<String, Long> unlimitedLengths = new HashMap<>();
  private final AtomicLong room = new AtomicLong(MAX_ENTRIES);
  private long labelsLeft = MAX_LABELS;
  private long levelsLeft = MAX_LEVELS;
  private boolean tables;

  /** Returns what takes the array's values. */
  public ValueSink watch(Field field) {
    double elements = 1;
    boolean negative = false;
    for (long length : field.shape()) {
      elements *= (double) Math.max(1, length);
      negative |= length < 0;
    }
    if (tables
        || field.shape().isEmpty()
        || negative
        || (field.type().isRecord() && field.role() != Field.Role.DATA)
        || elements > MAX_ELEMENTS
        || profiles.size() + coordinates.size() >= MAX_ARRAYS) {
      return ValueSink.NONE;
    }
    for (int i = 0; i < field.dimensions().size() && field.role() != Field.Role.DIMENSION; i++) {
      if (field.dimensions().get(i).unlimited()) {
        unlimitedLengths.merge(field.dimensions().get(i).id(), field.shape().get(i), Math::max);
      }
    }
    if (field.role() == Field.Role.DATA) {
      Profile profile = new Profile(field, room, levelsLeft);
      levelsLeft -= profile.levels().isKept() ? profile.length() : 0;
      profiles.put(field.name(), profile);
      return profile;
    }
    long kept = field.role() == Field.Role.COORDINATE ? field.shape().get(0) : 0;
    Coordinate coordinate = new Coordinate(field, kept <= labelsLeft ? (int) kept : 0);
    labelsLeft -= kept <= labelsLeft ? kept : 0;
    coordinates.put(field.dimensions().get(0).id(), coordinate);
    return coordinate;
  }

  /** The target holds tables, in which zeros and missing values are ordinary. */
  public void foundTables() {
    tables = true;
  }

  /** An array with a fault, or a chunk that was read twice, is not searched. */
  public void note(Finding finding) {
    if (finding.array() != null
        && (finding.kind().equals(FindingKind.TRANSIENT)
            || (finding.outcome() != Outcome.INTACT
                && !UNDECODED.contains(finding.kind())
                && !finding.kind().equals(FindingKind.ABSENT_CHUNKS)))) {
      profiles.remove(finding.array());
    }
  }

  /** Once all chunks are checked, gives each gap and the box of the chunk grid that it touches. */
  public void report(Outcome outcome, BiConsumer<Finding, List<Range>> found) {
    List<Profile> all = tables ? List.of() : List.copyOf(profiles.values());
    List<Profile> suspects = new ArrayList<>();
    for (Profile profile : all) {
      profile.finish();
      if (isSuspect(profile)) {
        suspects.add(profile);
      }
    }
    if (suspects.isEmpty()) {
      return;
    }
    Map<String, List<Profile>> holding = new HashMap<>();
    all.stream()
        .filter(Profile::holdsData)
        .forEach(one -> holding.computeIfAbsent(family(one), id -> new ArrayList<>()).add(one));
    for (Profile profile : suspects) {
      List<Profile> siblings =
          holding.getOrDefault(family(profile), List.of()).stream()
              .filter(other -> !other.equals(profile))
              .limit(MAX_SIBLINGS)
              .toList();
      for (Gap gap : gaps(profile, siblings, !holding.isEmpty())) {
        Field field = profile.field();
        found.accept(
            new Finding(FindingKind.GAP, outcome, field.name(), null, gap.region(), gap.what()),
            chunks(field, gap.region()));
      }
    }
  }

  /** Most arrays are seen at once to have no gap, and then no rule is loaded. */
  private boolean isSuspect(Profile profile) {
    return !profile.holdsData()
        || profile.length() < fullLength(profile)
        || (profile.blankElements() > 0 && !profile.isBlankOnlyUnderMask());
  }

  /** The steps of the longest array along the same unlimited dimension, or else its own. */
  private long fullLength(Profile profile) {
    Field.Dimension steps = steps(profile).orElse(null);
    return steps != null && steps.unlimited()
        ? unlimitedLengths.getOrDefault(steps.id(), profile.length())
        : profile.length();
  }

  private List<Gap> gaps(Profile profile, List<Profile> siblings, boolean anyData) {
    Field field = profile.field();
    long length = fullLength(profile);
    List<Range> whole =
        Boxes.with(Boxes.whole(field.shape()), profile.axis(), new Range(0, length));
    if (!profile.holdsData() && !profile.hasStoredZeros()) {
      String detail = Finding.HOLDS_NOTHING + ": no value other than the fill value was stored";
      return shouldHoldData(profile, Boxes.volume(whole), anyData)
          ? List.of(new Gap(whole, detail))
          : List.of();
    }
    List<Gap> gaps = new ArrayList<>();
    boolean judged = !field.dimensions().isEmpty() || profile.elements() >= MIN_UNNAMED_ELEMENTS;
    if (judged && profile.holdsData() && profile.blankElements() > 0) {
      Habits habits = new Habits(profile);
      StepAxis axis = stepAxis(profile);
      gaps.addAll(new StepRules(profile, habits, siblings, axis).gaps());
      gaps.addAll(new TileRules(profile, habits, siblings, axis).gaps());
      gaps.sort(Comparator.comparing(Gap::region, Boxes.ORDER));
    }
    if (profile.length() < length) {
      gaps.add(
          new Gap(
              Boxes.with(whole, profile.axis(), new Range(profile.length(), length)),
              "never stored, as it stops before the other variables"));
    }
    List<Gap> worded = new ArrayList<>();
    for (Gap gap : gaps.subList(0, Math.min(gaps.size(), MAX_GAPS_PER_ARRAY))) {
      int more = worded.size() == MAX_GAPS_PER_ARRAY - 1 ? gaps.size() - MAX_GAPS_PER_ARRAY : 0;
      String rest = more > 0 ? "; " + more + " more gaps follow" : "";
      worded.add(new Gap(gap.region(), place(field, gap.region()) + ": " + gap.what() + rest));
    }
    return worded;
  }

  /** Zarr stores no chunk of zeros, so beside other data, a mask or labels may just be zero. */
  private boolean shouldHoldData(Profile profile, long elements, boolean anyData) {
    Field field = profile.field();
    boolean named = !field.dimensions().isEmpty();
    boolean mayBeZero =
        field.unwritten() == 0
            && (NameHints.isIntermittent(field) || (field.type().isInteger() && !isTime(profile)));
    return !profile.isSeries()
        && elements >= (named ? MIN_GRID : MIN_UNNAMED_GRID)
        && !((mayBeZero || NameHints.isCompanion(field)) && anyData);
  }

  /** The same for arrays whose steps go together. */
  private static String family(Profile profile) {
    Field field = profile.field();
    String group = field.name().substring(0, field.name().length() - field.shortName().length());
    return steps(profile).map(Field.Dimension::id).orElse(group + profile.length());
  }

  private static Optional<Field.Dimension> steps(Profile profile) {
    List<Field.Dimension> dimensions = profile.field().dimensions();
    return dimensions.isEmpty() ? Optional.empty() : Optional.of(dimensions.get(profile.axis()));
  }

  private StepAxis stepAxis(Profile profile) {
    if (isTime(profile)) {
      return StepAxis.TIME;
    }
    return steps(profile)
        .filter(
            steps ->
                NameHints.isVertical(steps.name())
                    || coordinate(steps).filter(Coordinate::isVertical).isPresent())
        .map(steps -> StepAxis.VERTICAL)
        .orElse(StepAxis.UNKNOWN);
  }

  private boolean isTime(Profile profile) {
    return steps(profile)
        .filter(
            steps ->
                steps.unlimited()
                    || NameHints.isTime(steps.name())
                    || coordinate(steps).filter(Coordinate::isTime).isPresent())
        .isPresent();
  }

  private Optional<Coordinate> coordinate(Field.Dimension dimension) {
    return Optional.ofNullable(coordinates.get(dimension.id()));
  }

  /** Such as "tas, time 2031-03 to 2031-05 (index 14 to 16)". */
  private String place(Field field, List<Range> region) {
    List<String> parts = new ArrayList<>();
    if (!field.name().isEmpty()) {
      parts.add(field.shortName());
    }
    for (int i = 0; i < region.size(); i++) {
      Range range = region.get(i);
      if (range.equals(new Range(0, field.shape().get(i)))) {
        continue;
      }
      String index =
          "index " + range.start() + (Boxes.length(range) > 1 ? " to " + (range.stop() - 1) : "");
      Optional<Field.Dimension> dimension = field.dimensions().stream().skip(i).findFirst();
      Optional<Coordinate> coordinate = dimension.flatMap(this::coordinate);
      String name =
          coordinate
              .map(Coordinate::name)
              .or(() -> dimension.map(Field.Dimension::name).filter(given -> !given.isEmpty()))
              .orElse("axis " + i);
      Optional<String> label = coordinate.flatMap(values -> values.label(range));
      parts.add(name + " " + label.map(text -> text + " (" + index + ")").orElse(index));
    }
    return String.join(", ", parts);
  }

  private static List<Range> chunks(Field field, List<Range> region) {
    return IntStream.range(0, region.size())
        .mapToObj(
            i -> {
              long edge = Math.max(1, field.chunkShape().get(i));
              return new Range(region.get(i).start() / edge, (region.get(i).stop() - 1) / edge + 1);
            })
        .toList();
  }
}
