package dev.chunkwatch.streams.replay.story;

import java.util.List;
import java.util.function.Function;

/** Some items of a list, and the number that are left out. */
public record Excerpt<T>(List<T> shown, long omitted) {
  public Excerpt {
    shown = List.copyOf(shown);
  }

  public long total() {
    return shown.size() + omitted;
  }

  public <R> Excerpt<R> map(Function<T, R> change) {
    return new Excerpt<>(shown.stream().map(change).toList(), omitted);
  }
}
