package dev.chunkwatch.formats.salvage;

import java.util.List;

/** Works out from the claims on one chunk, oldest first, which bytes are its last version. */
final class Latest {
  private final Rescue rescue;
  private final Judge judge;
  private Claim newest;
  private long start;
  private long end;
  private Certainty earlier = Certainty.RECOVERED;
  private boolean overwritten;
  private boolean spoilt;

  Latest(Rescue rescue, Judge judge, Claim first) {
    this.rescue = rescue;
    this.judge = judge;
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
        !rescue.isFiltered() && claim.size() < rescue.bytes() && to - from <= rescue.bytes();
    if (claim.dated() && !newest.dated()) {
      compareWithIndex(claim, isPart);
    } else if (isPart && claim.offset() <= end && claim.offset() + claim.size() >= start) {
      overwritten |= claim.offset() < end && claim.offset() + claim.size() > start;
      spoilt |= !judge.isThere(newest);
      earlier = earlier.atBest(newest.certainty());
      start = from;
      end = to;
      newest = claim;
    } else if (isPart && rescue.startsAt(start)) {
      judge.leaveOut(claim);
    } else {
      earlier = Certainty.RECOVERED;
      overwritten = false;
      spoilt = false;
      start = claim.offset();
      end = start + claim.size();
      newest = claim;
    }
  }

  /** The index is newer than this write, so other bytes are either damage or a later version. */
  private void compareWithIndex(Claim write, boolean isPart) {
    if (write.offset() == start && write.size() == end - start) {
      earlier = judge.isThere(write) ? Certainty.RECOVERED : Certainty.INFERRED;
    } else if (isPart && !judge.isThere(write)) {
      earlier = Certainty.INFERRED;
    }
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
    if (!judge.isThere(newest) || !judge.isThere(extent) || (spoilt && !overwritten)) {
      return whole.atBest(Certainty.LOST);
    } else if (spoilt) {
      // Writing over a part spoils its digest, and then nothing vouches for the rest of it.
      whole = whole.atBest(Certainty.INFERRED);
    }
    return whole.checked() ? whole : whole.atBest(judge.decodes(rescue, whole));
  }
}
