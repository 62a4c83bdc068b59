package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.streams.replay.story.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps evenly spaced ones of any number of things, the first and the last among them. */
final class EvenSample<T> {
  private final int most;
  private List<T> kept = new ArrayList<>();
  private @Nullable T last;
  private long stride = 1;
  private long count;

  EvenSample(int most) {
    this.most = most;
  }

  void add(T item) {
    last = item;
    if (count++ % stride == 0) {
      kept.add(item);
    }
    if (kept.size() >= most) {
      kept =
          IntStream.range(0, kept.size())
              .filter(place -> place % 2 == 0)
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
