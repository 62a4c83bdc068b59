package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.streams.replay.story.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps a bounded, evenly spaced sample of a sequence, including its first and last item. */
final class EvenSample<T> {
  private final int maxSize;
  private List<T> kept = new ArrayList<>();
  private @Nullable T last;
  private long stride = 1;
  private long count;

  EvenSample(int maxSize) {
    this.maxSize = maxSize;
  }

  void add(T item) {
    last = item;
    if (count++ % stride == 0) {
      kept.add(item);
    }
    if (kept.size() >= maxSize) {
      kept =
          IntStream.range(0, kept.size())
              .filter(index -> index % 2 == 0)
              .mapToObj(kept::get)
              .collect(Collectors.toCollection(ArrayList::new));
      stride *= 2;
    }
  }

  Excerpt<T> excerpt() {
    List<T> shown = new ArrayList<>(kept);
    if (last != null && (count - 1) % stride != 0) {
      shown.add(last);
    }
    return new Excerpt<>(shown, count - shown.size());
  }
}
