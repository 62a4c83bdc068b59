package dev.chunkwatch.queries.listing;

import java.util.List;

/** A part of a list. Pages count from 1, and one past the last is empty. */
public record Page<T>(int total, int page, int size, List<T> items) {
  public static <T> Page<T> of(List<T> all, int page, int size) {
    int from = (int) Math.min(all.size(), (page - 1L) * size);
    return new Page<>(
        all.size(), page, size, List.copyOf(all.subList(from, Math.min(all.size(), from + size))));
  }

  public int last() {
    return Math.max(1, (total + size - 1) / size);
  }
}
