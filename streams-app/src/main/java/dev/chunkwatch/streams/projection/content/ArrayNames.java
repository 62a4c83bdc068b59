package dev.chunkwatch.streams.projection.content;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** A set of arrays' names that stays small enough for a row of the state. */
public final class ArrayNames {
  private static final int MAX_NAMES = 500;
  private static final int MAX_LENGTH = 200;

  private final Set<String> names = new TreeSet<>();
  private boolean overflowed;

  public void add(String name) {
    if (names.size() < MAX_NAMES && name.length() <= MAX_LENGTH) {
      names.add(name);
    } else {
      overflowed = true;
    }
  }

  void remove(String name) {
    names.remove(name);
  }

  public boolean contains(String name) {
    return names.contains(name);
  }

  /** True for any name once one has been left out. */
  public boolean mayContain(String name) {
    return overflowed || contains(name);
  }

  public List<String> toList() {
    return List.copyOf(names);
  }
}
