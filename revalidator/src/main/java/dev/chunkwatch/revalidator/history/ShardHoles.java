package dev.chunkwatch.revalidator.history;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The inner chunks that stored shards lack. Capture sees a shard written, but not whether its job
 * gave these the fill value or skipped them, so they never count as written.
 */
final class ShardHoles {
  /** Beyond so many, an array's further holes are joined into one box around them. */
  private static final int MAX_HOLES = 20_000;

  private final Map<String, List<List<Range>>> holes = new HashMap<>();
  private int count;

  void found(Finding finding) {
    String array = finding.array();
    List<Range> region = finding.region();
    if (array == null
        || region == null
        || !finding.kind().equals(FindingKind.ABSENT_CHUNKS)
        || !finding.detail().contains(Finding.THIS_SHARD)) {
      return;
    }
    List<List<Range>> boxes = holes.computeIfAbsent(array, name -> new ArrayList<>());
    if (count < MAX_HOLES || boxes.isEmpty()) {
      count++;
      boxes.add(region);
    } else {
      boxes.set(boxes.size() - 1, around(boxes.get(boxes.size() - 1), region));
    }
  }

  /** Whether a hole lies in the finding's region. */
  boolean touch(Finding gap) {
    List<Range> region = gap.region();
    return holes.getOrDefault(gap.array(), List.of()).stream()
        .anyMatch(hole -> region == null || overlap(hole, region));
  }

  private static boolean overlap(List<Range> a, List<Range> b) {
    return IntStream.range(0, a.size())
        .allMatch(i -> a.get(i).start() < b.get(i).stop() && b.get(i).start() < a.get(i).stop());
  }

  private static List<Range> around(List<Range> a, List<Range> b) {
    return IntStream.range(0, a.size())
        .mapToObj(
            i ->
                new Range(
                    Math.min(a.get(i).start(), b.get(i).start()),
                    Math.max(a.get(i).stop(), b.get(i).stop())))
        .toList();
  }
}
