package dev.chunkwatch.journal;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names a journal as {@code RUN-PID-NONCE}; segment N is the file {@code RUN-PID-NONCE.N.journal}.
 *
 * @param run the hexadecimal id of the {@code run} it belongs to, or "0" outside any
 * @param nonce hexadecimal, and different for every journal of that run and pid on any host
 */
public record JournalName(String run, int pid, String nonce) {
  /** The run id of a writer outside any run. */
  public static final String NO_RUN = "0";

  static final String SUFFIX = ".journal";

  private static final Pattern SEGMENT =
      Pattern.compile(
          "([0-9a-f]{1,32})-([1-9][0-9]{0,8})-([0-9a-f]{1,32})\\.(0|[1-9][0-9]{0,8})\\.journal");

  /** The inverse of {@link #toString}. Empty if the text is not a journal's name. */
  public static Optional<JournalName> parse(String text) {
    return ofSegmentFile(text + ".0" + SUFFIX);
  }

  /** The journal that a file of this name belongs to, if any. */
  public static Optional<JournalName> ofSegmentFile(String file) {
    return parseSegmentFile(file).map(SegmentName::journal);
  }

  String segmentFile(int number) {
    return this + "." + number + SUFFIX;
  }

  static Optional<SegmentName> parseSegmentFile(String file) {
    Matcher parts = SEGMENT.matcher(file);
    if (!parts.matches()) {
      return Optional.empty();
    }
    var name = new JournalName(parts.group(1), Integer.parseInt(parts.group(2)), parts.group(3));
    return Optional.of(new SegmentName(name, Integer.parseInt(parts.group(4))));
  }

  @Override
  public String toString() {
    return run + "-" + pid + "-" + nonce;
  }

  record SegmentName(JournalName journal, int segment) {}
}
