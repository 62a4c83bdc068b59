package dev.chunkwatch.formats.zarr.metadata;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * One name in a chunk's key. {@code c/1/2} has three levels and {@code c.1.2} one.
 *
 * @param word what comes before the coordinates, or nothing
 * @param from the first dimension whose coordinate is in the name
 * @param to the dimension after the last
 */
public record KeyLevel(String word, int from, int to) {
  /** What {@link #parse} gives for a name that is not of this form. */
  static final long NO_KEY = -1;

  /** What {@link #parse} gives for coordinates beyond the array's shape. */
  public static final long OUTSIDE = -2;

  private static final int MAX_DIGITS = 18;

  /** The key encoding of Zarr 2, and the one that Zarr 3 calls {@code v2}. */
  static List<KeyLevel> v2(int rank, String separator) {
    return rank == 0 ? List.of(new KeyLevel("0", 0, 0)) : levels("", rank, separator);
  }

  /** The key encoding that Zarr 3 calls {@code default}. */
  static List<KeyLevel> v3(int rank, String separator) {
    return levels("c", rank, separator);
  }

  private static List<KeyLevel> levels(String word, int rank, String separator) {
    if (separator.equals(".")) {
      return List.of(new KeyLevel(word, 0, rank));
    }
    List<KeyLevel> levels = new ArrayList<>();
    if (!word.isEmpty()) {
      levels.add(new KeyLevel(word, 0, 0));
    }
    for (int i = 0; i < rank; i++) {
      levels.add(new KeyLevel("", i, i + 1));
    }
    return levels;
  }

  /** Written out, as Java takes tens of milliseconds to make a record's own. */
  @Override
  public boolean equals(Object other) {
    return other instanceof KeyLevel that
        && word.equals(that.word)
        && from == that.from
        && to == that.to;
  }

  @Override
  public int hashCode() {
    return Objects.hash(word, from, to);
  }

  public String name(List<Long> position) {
    StringBuilder name = new StringBuilder(word);
    for (int i = from; i < to; i++) {
      name.append(name.isEmpty() ? "" : ".").append((long) position.get(i));
    }
    return name.toString();
  }

  /** The name's index among this level's positions in C order. */
  public long parse(String name, ZarrGrid grid) {
    if (!name.startsWith(word)) {
      return NO_KEY;
    }
    int at = word.length();
    long index = 0;
    boolean outside = false;
    for (int i = from; i < to; i++) {
      if (at > 0 && !name.startsWith(".", at++)) {
        return NO_KEY;
      }
      int start = at;
      while (at < name.length() && name.charAt(at) >= '0' && name.charAt(at) <= '9') {
        at++;
      }
      int digits = at - start;
      if (digits == 0 || digits > MAX_DIGITS || (digits > 1 && name.charAt(start) == '0')) {
        return NO_KEY;
      }
      long coordinate = Long.parseLong(name, start, at, 10);
      outside |= coordinate >= grid.axis(i).chunks();
      index = index * grid.axis(i).chunks() + coordinate;
    }
    if (at < name.length()) {
      return NO_KEY;
    }
    return outside ? OUTSIDE : index;
  }
}
