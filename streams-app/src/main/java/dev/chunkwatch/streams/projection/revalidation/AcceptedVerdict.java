package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.util.List;

/**
 * The last verdict that was accepted for a target.
 *
 * @param changes the target's count of changes at that time
 * @param answers the ids of the Revalidate records that it answers
 */
record AcceptedVerdict(Verdict verdict, long changes, List<String> answers, Validity validity) {
  enum Validity {
    /** It needs no further check. */
    FINAL,
    /** It is on a sample, and the rest is to be checked in the background. */
    PROVISIONAL,
    /** The target's stamp has changed since. */
    OUTDATED
  }

  boolean holdsFor(TrackedTarget target) {
    return changes == target.changes() && validity != Validity.OUTDATED;
  }

  AcceptedVerdict outdated() {
    return new AcceptedVerdict(verdict, changes, answers, Validity.OUTDATED);
  }
}
