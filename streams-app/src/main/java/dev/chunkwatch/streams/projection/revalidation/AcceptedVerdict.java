package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The last verdict that was accepted for a target.
 *
 * @param changes the target's count of changes at that time
 * @param answers the ids of the Revalidate records that it answers
 * @param reader on whose behalf it was read
 */
record AcceptedVerdict(
    Verdict verdict,
    long changes,
    List<String> answers,
    Validity validity,
    @Nullable OnBehalf reader) {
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
    return new AcceptedVerdict(verdict, changes, answers, Validity.OUTDATED, reader);
  }

  /** The same verdict, for a target whose later changes are in doubt. */
  AcceptedVerdict after(long moreChanges) {
    return new AcceptedVerdict(verdict, moreChanges, answers, validity, reader);
  }

  /** The same verdict with other answers. Its new id has it published again. */
  AcceptedVerdict answering(String id, List<String> asks) {
    return new AcceptedVerdict(
        Verdict.newBuilder(verdict).setRequest(id).build(), changes, asks, validity, reader);
  }
}
