package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.salvage.hdf5.model.NumberType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Tests an order of chunks against the file. A B-tree takes room right after the chunk that splits
 * it, and a variable's values are more like its own last ones than like another's.
 */
final class OrderEvidence {
  /** How many times nearer another dataset's values must be to count against an order. */
  private static final int CLEARLY = 8;

  /** How many times larger than any earlier one a change must be to count against an order. */
  private static final int SUDDEN = 4;

  private final List<ChunkPlacer> datasets;
  private final List<Chunk> chunks;
  private final List<IndexGrowth> growths;
  private final List<Optional<ValueSummary>> starts;

  /**
   * A chunk that was found.
   *
   * @param gap the bytes between it and the next, or -1 if they may have no meaning
   * @param values as each dataset would read them
   */
  record Chunk(long gap, List<Optional<ValueSummary>> values) {}

  /**
   * How well an order stands.
   *
   * @param length how many chunks it places before anything speaks against it
   * @param splits how many splits of an index it foretold
   */
  record Result(int length, int splits) {}

  /** Takes in {@code starts} the values that each dataset is expected to go on from. */
  OrderEvidence(
      List<ChunkPlacer> datasets,
      List<Chunk> chunks,
      List<IndexGrowth> growths,
      List<Optional<ValueSummary>> starts) {
    this.datasets = datasets;
    this.chunks = chunks;
    this.growths = growths;
    this.starts = starts;
  }

  Result test(int[] order) {
    long[] numbers = datasets.stream().mapToLong(ChunkPlacer::next).toArray();
    Trend trend = new Trend();
    int confirmed = 0;
    int splits = 0;
    for (int i = 0; i < order.length; i++) {
      Chunk chunk = chunks.get(i);
      int owner = order[i];
      if (IntStream.range(0, numbers.length)
          .anyMatch(other -> trend.prefers(chunk, other, owner))) {
        // The order may have gone wrong a little earlier, between datasets that are alike.
        return new Result(i < 3 * numbers.length ? 0 : i - numbers.length, splits);
      }
      trend.add(chunk, owner);
      long number = numbers[owner]++;
      if (chunk.gap() >= 0 && growths.get(owner) instanceof IndexGrowth.OldTree tree) {
        long room = tree.after(number).stream().mapToLong(Long::longValue).sum();
        if (room > 0
            ? chunk.gap() < room
            : number > numbers.length && chunk.gap() == 2 * tree.node()) {
          return new Result(confirmed, splits);
        } else if (room > 0) {
          confirmed = i + 1;
          splits++;
        }
      }
    }
    return new Result(order.length, splits);
  }

  /** The order in which every chunk goes to the one dataset that its values clearly go on from. */
  Optional<int[]> byValues() {
    Trend trend = new Trend();
    int[] order = new int[chunks.size()];
    for (int i = 0; i < order.length; i++) {
      Chunk chunk = chunks.get(i);
      OptionalInt owner =
          IntStream.range(0, datasets.size())
              .filter(
                  one ->
                      IntStream.range(0, datasets.size())
                          .allMatch(other -> other == one || trend.prefers(chunk, one, other)))
              .findFirst();
      if (owner.isEmpty()) {
        return Optional.empty();
      }
      order[i] = owner.getAsInt();
      trend.add(chunk, order[i]);
    }
    return Optional.of(order);
  }

  /**
   * Whether most rows, read as one dataset's, are far more like a row some turns back than the
   * last.
   */
  boolean alternates(int owner) {
    int row = (int) Math.min(datasets.get(owner).perRow(), chunks.size());
    for (int turns = 2; turns <= datasets.size() && (long) turns * row < chunks.size(); turns++) {
      int back = turns * row;
      long votes =
          IntStream.range(back, chunks.size())
              .filter(
                  i -> {
                    ValueSummary now = chunks.get(i).values().get(owner).orElse(null);
                    ValueSummary last = chunks.get(i - row).values().get(owner).orElse(null);
                    ValueSummary earlier = chunks.get(i - back).values().get(owner).orElse(null);
                    return now != null
                        && last != null
                        && earlier != null
                        && now.isUnlike(last)
                        && CLEARLY * now.distance(earlier) < now.distance(last);
                  })
              .count();
      if (2 * votes > chunks.size() - back) {
        return true;
      }
    }
    return false;
  }

  /** The last values of each dataset, and the largest change from one chunk to the next. */
  private final class Trend {
    private final List<Optional<ValueSummary>> last = new ArrayList<>(starts);
    private final Map<NumberType, Double> largestChange = new HashMap<>();
    private final Set<Integer> begun = new HashSet<>();

    void add(Chunk chunk, int owner) {
      chunk
          .values()
          .get(owner)
          .ifPresent(
              now -> {
                if (!begun.add(owner)) {
                  last.get(owner)
                      .ifPresent(
                          before ->
                              largestChange.merge(now.type(), now.distance(before), Math::max));
                }
                last.set(owner, Optional.of(now));
              });
    }

    /** Whether a chunk clearly goes on from {@code one}, and not from {@code other}. */
    boolean prefers(Chunk chunk, int one, int other) {
      ValueSummary asOne = chunk.values().get(one).orElse(null);
      ValueSummary asOther = chunk.values().get(other).orElse(null);
      ValueSummary lastOne = last.get(one).orElse(null);
      ValueSummary lastOther = last.get(other).orElse(null);
      if (asOne == null
          || asOther == null
          || lastOne == null
          || lastOther == null
          || !asOther.isUnlike(lastOther)
          || asOther.distance(lastOther)
              <= SUDDEN * largestChange.getOrDefault(asOther.type(), 0.0)) {
        return false;
      }
      return asOne.type().equals(asOther.type())
          ? CLEARLY * asOne.distance(lastOne) < asOther.distance(lastOther)
          : CLEARLY * asOne.relativeDistance(lastOne) < asOther.relativeDistance(lastOther);
    }
  }
}
