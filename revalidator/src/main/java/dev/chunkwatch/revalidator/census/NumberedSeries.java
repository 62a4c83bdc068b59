package dev.chunkwatch.revalidator.census;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the holes in paths that differ in nothing but one number, as row_006.nc and row_008.nc. */
final class NumberedSeries {
  private static final int MAX_GAPS = 20;

  private NumberedSeries() {}

  /**
   * The first few missing paths, starting at the name that varies. Empty if the paths are no
   * series.
   */
  static List<String> gaps(Collection<String> paths) {
    if (paths.size() < 2) {
      return List.of();
    }
    NavigableSet<String> sorted = new TreeSet<>(paths);
    String first = sorted.first();
    int start = startOfDifference(first, sorted.last());
    String prefix = first.substring(0, start);
    String suffix = first.substring(start).replaceFirst("^[0-9]+", "");
    Pattern member =
        Pattern.compile(Pattern.quote(prefix) + "([0-9]{1,18})" + Pattern.quote(suffix));
    NavigableSet<Long> numbers = new TreeSet<>();
    int width = Integer.MAX_VALUE;
    for (String path : sorted) {
      Matcher parts = member.matcher(path);
      if (!parts.matches()) {
        return List.of();
      }
      numbers.add(Long.parseLong(parts.group(1)));
      width = Math.min(width, parts.group(1).length());
    }
    String head = prefix.substring(prefix.lastIndexOf('/') + 1);
    List<String> gaps = new ArrayList<>();
    for (long number : missing(numbers)) {
      String digits = Long.toString(number);
      gaps.add(head + "0".repeat(Math.max(0, width - digits.length())) + digits + suffix);
    }
    return gaps;
  }

  private static int startOfDifference(String a, String b) {
    int at = 0;
    while (at < a.length() && at < b.length() && a.charAt(at) == b.charAt(at)) {
      at++;
    }
    while (at > 0 && a.charAt(at - 1) >= '0' && a.charAt(at - 1) <= '9') {
      at--;
    }
    return at;
  }

  /** Numbers with more gaps than members, such as dates, are not a series. */
  private static List<Long> missing(NavigableSet<Long> numbers) {
    long step = 0;
    for (long number : numbers) {
      step = gcd(step, number - numbers.first());
    }
    List<Long> missing = new ArrayList<>();
    if (step > 0 && (numbers.last() - numbers.first()) / step < 2L * numbers.size()) {
      for (long n = numbers.first(); n < numbers.last() && missing.size() < MAX_GAPS; n += step) {
        if (!numbers.contains(n)) {
          missing.add(n);
        }
      }
    }
    return missing;
  }

  private static long gcd(long a, long b) {
    return b == 0 ? a : gcd(b, a % b);
  }
}
