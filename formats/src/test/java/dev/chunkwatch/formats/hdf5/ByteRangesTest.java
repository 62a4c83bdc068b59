package dev.chunkwatch.formats.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.check.Finding.Range;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ByteRangesTest {
  private static final int BYTES = 5000;

  @Test
  void everyOverlapIsFoundEvenWhenTheRangesTakeSeveralWindows() {
    Random random = new Random(1);
    List<Range> ranges =
        random.longs(400, 0, BYTES - 10).mapToObj(at -> new Range(at, at + 1 + at % 7)).toList();
    Set<Long> found = new TreeSet<>();
    int windows = 0;
    for (long floor = 0; floor != Long.MAX_VALUE; windows++) {
      ByteRanges window = new ByteRanges(floor, 32, true);
      ranges.forEach(range -> window.add(range.start(), range.stop()));
      window
          .overlaps()
          .ifPresent(
              overlaps ->
                  LongStream.range(0, BYTES)
                      .filter(at -> overlaps.intersects(at, at + 1))
                      .forEach(found::add));
      floor = window.ceiling();
    }
    assertThat(windows).isGreaterThan(5);
    assertThat(found)
        .isNotEmpty()
        .containsExactlyElementsOf(
            LongStream.range(0, BYTES).filter(at -> depth(ranges, at) > 1).boxed().toList());
  }

  private static long depth(List<Range> ranges, long at) {
    return ranges.stream().filter(range -> range.start() <= at && at < range.stop()).count();
  }
}
