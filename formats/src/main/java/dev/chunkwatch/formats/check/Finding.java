package dev.chunkwatch.formats.check;

import dev.chunkwatch.schemas.FindingKind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One thing that a check found.
 *
 * @param kind what it is about
 * @param outcome the verdict that this finding calls for; {@code INTACT} for a legal oddity
 * @param array the dataset, variable or array, without a leading slash; null for the whole target
 * @param chunk a position in the chunk grid; for a sharded array, the shard's
 * @param region the elements concerned, a range per dimension
 * @param detail what is wrong, in one sentence
 */
public record Finding(
    FindingKind kind,
    Outcome outcome,
    @Nullable String array,
    @Nullable List<Long> chunk,
    @Nullable List<Range> region,
    String detail) {

  /** How the detail of a {@code gap} starts when the whole array holds no data. */
  public static final String HOLDS_NOTHING = "it holds no data";

  /** The detail of absent chunks has these words if they are inner chunks of a stored shard. */
  public static final String THIS_SHARD = "this shard";

  /** A finding about the whole target. */
  public static Finding of(FindingKind kind, Outcome outcome, String detail) {
    return new Finding(kind, outcome, null, null, null, detail);
  }

  /** Notes that a failure did not happen again. */
  public static Finding cleared(Finding failure) {
    return of(
        FindingKind.TRANSIENT,
        Outcome.INTACT,
        "a second read succeeded where the first found that " + failure.detail());
  }

  public Finding saying(String sentence) {
    return new Finding(kind, outcome, array, chunk, region, sentence);
  }

  public Finding inArray(String name) {
    return new Finding(kind, outcome, name, chunk, region, detail);
  }

  public Finding atChunk(List<Long> position) {
    return new Finding(kind, outcome, array, position, region, detail);
  }

  public Finding covering(List<Range> elements) {
    return new Finding(kind, outcome, array, chunk, elements, detail);
  }

  /** {@code info}, {@code warning} or {@code critical}, as alerts have it. */
  public String severity() {
    return switch (outcome) {
      case INTACT -> "info";
      case UNVERIFIED, INCOMPLETE -> "warning";
      case DAMAGED -> "critical";
    };
  }

  /** Indices from {@code start} up to, but not including, {@code stop}. */
  public record Range(long start, long stop) {
    /** Written out, as Java takes tens of milliseconds to make a record's own. */
    @Override
    public boolean equals(Object other) {
      return other instanceof Range that && start == that.start && stop == that.stop;
    }

    @Override
    public int hashCode() {
      return 31 * Long.hashCode(start) + Long.hashCode(stop);
    }
  }
}
