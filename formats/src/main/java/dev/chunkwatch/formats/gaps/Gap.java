package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Finding.Range;
import java.util.List;
import java.util.Set;

/**
 * A box that appears to hold no data.
 *
 * @param what is there in its place, as the end of a sentence
 */
record Gap(List<Range> region, String what) {
  /** A box that is blank in these ways. */
  static Gap of(List<Range> region, Set<Blank> blanks) {
    boolean zeros = blanks.contains(Blank.ZERO);
    boolean both = blanks.contains(Blank.MASKED_ZERO) || (zeros && blanks.contains(Blank.FILL));
    String what =
        both ? "only zeros and fill values" : zeros ? "only zeros" : "only fill values or NaN";
    if (blanks.contains(Blank.ABSENT)) {
      what = blanks.size() == 1 ? "never stored" : "never stored or " + what;
    }
    return new Gap(region, what + ", while the rest holds data");
  }
}
