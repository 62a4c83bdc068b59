package dev.chunkwatch.formats.salvage.hdf5.write;

import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.hdf5.claim.ClaimValidator;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import java.util.List;

/** Works out from the claims on one chunk, oldest first, which bytes are its last version. */
final class LatestChunkVersion {
  private final DatasetRecovery recovery;
  private final ClaimValidator validator;
  private Claim newest;
  private long start;
  private long end;
  private Certainty earlier = Certainty.RECOVERED;
  private boolean overwritten;
  private boolean partMismatched;

  LatestChunkVersion(DatasetRecovery recovery, ClaimValidator validator, Claim first) {
    this.recovery = recovery;
    this.validator = validator;
    newest = first;
    start = first.offset();
    end = start + first.size();
  }

  List<Long> position() {
    return newest.position();
  }

  /** Unfiltered data may be written in parts, which count once they join up. */
  void add(Claim claim) {
    long from = Math.min(start, claim.offset());
    long to = Math.max(end, claim.offset() + claim.size());
    boolean isPart =
        !recovery.isFiltered() && claim.size() < recovery.bytes() && to - from <= recovery.bytes();
    if (claim.maybeOutdated() && !newest.maybeOutdated()) {
      compareWithIndex(claim, isPart);
    } else if (isPart && claim.offset() <= end && claim.offset() + claim.size() >= start) {
      overwritten |= claim.offset() < end && claim.offset() + claim.size() > start;
      partMismatched |= !validator.isStored(newest);
      earlier = earlier.atBest(newest.certainty());
      start = from;
      end = to;
      newest = claim;
    } else if (isPart && recovery.startsAt(start)) {
      validator.leaveOut(claim);
    } else {
      earlier = Certainty.RECOVERED;
      overwritten = false;
      partMismatched = false;
      start = claim.offset();
      end = start + claim.size();
      newest = claim;
    }
  }

  /**
   * Compares an earlier writer's write with the chunk in the newer index. If they differ, the chunk
   * is damaged or was rewritten, and so is only inferred.
   */
  private void compareWithIndex(Claim write, boolean isPart) {
    if (write.offset() == start && write.size() == end - start) {
      earlier = validator.isStored(write) ? Certainty.RECOVERED : Certainty.INFERRED;
    } else if (isPart && !validator.isStored(write)) {
      earlier = Certainty.INFERRED;
    }
  }

  /** Whether digests show that its bytes are those that were written. */
  boolean isConfirmed() {
    return newest.crc32c().isPresent()
        && !partMismatched
        && validator.isStored(newest)
        && validator.isStored(Claim.inferred(position(), start, end - start));
  }

  Claim result() {
    Claim whole =
        new Claim(
                position(),
                start,
                end - start,
                newest.mask(),
                newest.crc32c(),
                newest.certainty(),
                newest.checked())
            .atBest(earlier);
    Claim extent = Claim.inferred(position(), start, end - start);
    if (!validator.isStored(newest)
        || !validator.isStored(extent)
        || (partMismatched && !overwritten)) {
      return whole.atBest(Certainty.LOST);
    } else if (partMismatched) {
      // An overwritten part does not match its digest, so the rest of that part cannot be
      // confirmed.
      whole = whole.atBest(Certainty.INFERRED);
    }
    return whole.checked() ? whole : whole.atBest(validator.certaintyFromDecoding(recovery, whole));
  }
}
