package dev.chunkwatch.revalidator.history;

import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.schemas.FindingKind;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lets chunks pass that cannot be decoded here, if they match their write-time digests. */
public final class CodecReview {
  private static final int MAX_ARRAYS = 10_000;

  private final Set<@Nullable String> undecoded = new HashSet<>();
  private final Set<String> unmatched = new HashSet<>();
  private boolean hasOtherDoubt;

  public synchronized void found(Finding finding) {
    if (!finding.kind().equals(FindingKind.UNSUPPORTED_CODEC)) {
      hasOtherDoubt |= !finding.severity().equals("info");
    } else if (undecoded.size() < MAX_ARRAYS) {
      undecoded.add(finding.array());
    }
  }

  /** Takes a chunk that is not known to match when it is read. A store's match only at the end. */
  public synchronized void unmatched(Chunk chunk) {
    if (unmatched.size() < MAX_ARRAYS) {
      unmatched.add(chunk.array());
    }
  }

  /** Makes the verdict intact if the codecs were its only doubt, and their chunks all match. */
  public synchronized void fill(Verdict verdict) {
    if (hasOtherDoubt || undecoded.isEmpty() || !allMatch(verdict)) {
      return;
    }
    verdict.getFindings().stream()
        .filter(finding -> FindingKind.UNSUPPORTED_CODEC.is(finding.getKind()))
        .forEach(finding -> finding.setOutcome(Outcome.INTACT));
    verdict.setOutcome(Outcome.INTACT);
    verdict.setExplanation(
        "Some chunks cannot be decoded here, but they are exactly what was written.");
  }

  private boolean allMatch(Verdict verdict) {
    if (verdict.getMatchedBytes() == 0) {
      return false;
    }
    return verdict.getMatchedBytes() == verdict.getBytes()
        || (Math.max(undecoded.size(), unmatched.size()) < MAX_ARRAYS
            && undecoded.stream().allMatch(array -> array != null && !unmatched.contains(array)));
  }
}
