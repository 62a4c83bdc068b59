package dev.chunkwatch.formats.manifest;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.sort.SortedLines;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Compares a target's sorted entries with those of a manifest, and reports each difference. */
final class ManifestComparison {
  static final String OUTSIDE_DATA = " outside its data";

  private final Consumer<Finding> findings;
  private boolean differed;
  private long bytesMatched;

  ManifestComparison(Consumer<Finding> findings) {
    this.findings = findings;
  }

  /** Returns how many bytes of chunks were found as recorded. */
  long run(SortedLines.Cursor recorded, SortedLines.Cursor found) throws IOException {
    ManifestEntry expected = next(recorded);
    ManifestEntry actual = next(found);
    while (expected != null || actual != null) {
      if (expected != null && actual != null && expected.identity().equals(actual.identity())) {
        compare(expected, actual);
        expected = next(recorded);
        actual = next(found);
      } else if (expected != null
          && (actual == null || expected.identity().compareTo(actual.identity()) < 0)) {
        differs(
            expected.finding(
                FindingKind.MISSING_CHUNK,
                Outcome.INCOMPLETE,
                "is in the manifest, but was not found"));
        expected = next(recorded);
      } else if (actual != null) {
        differs(
            actual.finding(
                FindingKind.CONTENT_MISMATCH, Outcome.DAMAGED, "is not in the manifest"));
        actual = next(found);
      }
    }
    return bytesMatched;
  }

  private void compare(ManifestEntry expected, ManifestEntry actual) {
    if (expected.hash().equals(ManifestEntry.UNREAD)
        || actual.hash().equals(ManifestEntry.UNREAD)) {
      findings.accept(
          actual.finding(
              FindingKind.NOT_COMPARED,
              Outcome.UNVERIFIED,
              "could not be read, now or for the manifest"));
    } else if (expected.hash().equals(actual.hash()) && expected.length().equals(actual.length())) {
      bytesMatched +=
          actual.type().equals(ManifestEntry.CHUNK) ? Long.parseLong(actual.length()) : 0;
    } else if (!actual.type().equals(ManifestEntry.FILE)) {
      differs(mismatch(expected, actual, "differs from the manifest"));
    } else if (!differed) {
      differs(mismatch(expected, actual, "differs from the manifest" + OUTSIDE_DATA));
    }
  }

  private static Finding mismatch(ManifestEntry expected, ManifestEntry actual, String predicate) {
    String how =
        "%s bytes with CRC32C %s, not %s with %s"
            .formatted(actual.length(), actual.hash(), expected.length(), expected.hash());
    return actual.finding(FindingKind.CONTENT_MISMATCH, Outcome.DAMAGED, predicate + ": " + how);
  }

  private void differs(Finding finding) {
    differed = true;
    findings.accept(finding);
  }

  private static @Nullable ManifestEntry next(SortedLines.Cursor lines) throws IOException {
    String line = lines.next();
    return line == null ? null : ManifestEntry.parse(line);
  }
}
