package dev.chunkwatch.revalidator.digests;

import static dev.chunkwatch.schemas.ShortVersions.ABSENT;
import static dev.chunkwatch.schemas.ShortVersions.UNKNOWN;

import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.revalidator.digests.DifferenceClassifier.Evidence;
import dev.chunkwatch.schemas.ShortVersions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out what one file of a store may hold. The log orders only the changes of one writer.
 * Between writers, and between the threads of one, only file versions tell what replaced what.
 */
final class StoreKeyHistory {
  /** Who made a change. */
  record Author(String writer, String job) {}

  /** A write, or a removal, which has a negative length. */
  record Change(
      long sequence,
      Author author,
      long length,
      @Nullable Integer digest,
      boolean inPlace,
      long replaced,
      long produced) {
    Change {
      replaced = ShortVersions.of(replaced);
      produced = ShortVersions.of(produced);
    }

    static Change of(long sequence, Author author, ChunkWrite write) {
      return new Change(
          sequence,
          author,
          Math.max(0, write.getLength()),
          write.getDigest(),
          write.getInPlace(),
          write.getReplaced(),
          write.getProduced());
    }

    static Change of(long sequence, Author author, ChunkRemove removal) {
      long replaced = removal.getKey().endsWith("/") ? UNKNOWN : removal.getReplaced();
      return new Change(sequence, author, -1, null, false, replaced, ABSENT);
    }

    boolean removes() {
      return length < 0;
    }

    /** Two threads can log their renames in another order than they made them in. */
    private boolean follows(Change earlierOfSameWriter) {
      long version = earlierOfSameWriter.produced;
      return replaced == UNKNOWN || version == UNKNOWN || replaced == version;
    }
  }

  private final List<Change> last;

  StoreKeyHistory(List<Change> changes) {
    this.last = changes.size() == 1 ? changes : notReplaced(changes);
  }

  /** The monitor notes it so when the fill value is written to a chunk that is not stored. */
  static boolean removedNothing(ChunkRemove removal) {
    return removal.getBasedOn() == ABSENT && removal.getReplaced() == ABSENT;
  }

  /** The changes that may have been the last. */
  List<Change> last() {
    return last;
  }

  boolean mustExist() {
    return !last.isEmpty() && last.stream().noneMatch(Change::removes);
  }

  /** Writers that raced in place can leave a mixture, which no digest describes. */
  boolean mustMatch() {
    return writes().findAny().isPresent()
        && last.stream().allMatch(change -> change.removes() || change.digest() != null)
        && (last.size() == 1 || last.stream().noneMatch(Change::inPlace));
  }

  /** What the current version of the file shows about modifications since the last write. */
  Evidence evidenceOf(long version) {
    if (version == UNKNOWN || writes().anyMatch(write -> write.produced() == UNKNOWN)) {
      return Evidence.UNKNOWN;
    }
    return writes().anyMatch(write -> write.produced() == ShortVersions.of(version))
        ? Evidence.UNTOUCHED
        : Evidence.MODIFIED;
  }

  /** The job of a write that may have been the last. */
  String job() {
    return writes().findFirst().orElseThrow().author().job();
  }

  private Stream<Change> writes() {
    return last.stream().filter(change -> !change.removes());
  }

  private static List<Change> notReplaced(List<Change> changes) {
    List<Change> ordered = new ArrayList<>(changes);
    ordered.sort(Comparator.comparingLong(Change::sequence).reversed());
    long[] produced = sorted(changes, Change::produced);
    long[] replaced = sorted(changes, Change::replaced);
    Map<String, Change> next = new HashMap<>();
    List<Change> lastOfWriters = new ArrayList<>();
    for (Change change : ordered) {
      Change later = next.put(change.author().writer(), change);
      if (later == null || !later.follows(change)) {
        lastOfWriters.add(change);
      }
    }
    List<Change> last = new ArrayList<>(lastOfWriters);
    // Inodes are reused and clocks are coarse, so a version that came up twice proves nothing.
    last.removeIf(
        change ->
            change.produced() != UNKNOWN
                && change.produced() != ABSENT
                && change.produced() != change.replaced()
                && isOnceIn(produced, change.produced())
                && Arrays.binarySearch(replaced, change.produced()) >= 0);
    return last.isEmpty() ? lastOfWriters : last;
  }

  private static long[] sorted(List<Change> changes, ToLongFunction<Change> version) {
    return changes.stream().mapToLong(version).sorted().toArray();
  }

  private static boolean isOnceIn(long[] sorted, long value) {
    int at = Arrays.binarySearch(sorted, value);
    return (at == 0 || sorted[at - 1] != value)
        && (at == sorted.length - 1 || sorted[at + 1] != value);
  }
}
