package dev.chunkwatch.schemas;

import dev.chunkwatch.avro.TaskRange;
import java.util.stream.IntStream;

/** Which tasks an array has. The scheduler tells only their count, first, last and step. */
public final class TaskRanges {
  private TaskRanges() {}

  /** The tasks' indices; none if they are not evenly spaced, and so unknown. */
  public static IntStream indices(TaskRange range) {
    return isEven(range)
        ? IntStream.range(0, range.getCount()).map(n -> range.getFirst() + n * range.getStep())
        : IntStream.empty();
  }

  public static boolean isEven(TaskRange range) {
    return range.getFirst() + (range.getCount() - 1L) * range.getStep() == range.getLast();
  }
}
