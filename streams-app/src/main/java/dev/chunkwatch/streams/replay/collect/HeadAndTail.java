package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.streams.replay.story.Excerpt;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/** Keeps the first and the last items of a sequence, and counts those between. */
final class HeadAndTail<T> {
  private final int half;
  private final List<T> head = new ArrayList<>();
  private final Deque<T> tail = new ArrayDeque<>(0);
  private long omitted;

  HeadAndTail(int maxSize) {
    half = maxSize / 2;
  }

  void add(T item) {
    (head.size() < half ? head : tail).add(item);
    if (tail.size() > half) {
      tail.removeFirst();
      omitted++;
    }
  }

  Excerpt<T> excerpt() {
    return new Excerpt<>(Stream.concat(head.stream(), tail.stream()).toList(), omitted);
  }
}
