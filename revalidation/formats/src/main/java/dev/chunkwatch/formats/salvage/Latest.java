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

  /** Unfiltered data may be written in parts, which count once they join up to the whole. */
  void add(Claim claim) {
    long from = Math.min(start, claim.offset());
    long to = Math.max(end, claim.offset() + claim.size());
    boolean touches = claim.offset() <= end && claim.offset() + claim.size() >= start;
    if (!rescue.isFiltered()
        && claim.size() < rescue.bytes()
        && touches
        && to - from <= rescue.bytes()) {
      // Writing over a part spoils its digest, and then nothing vouches for the rest of it.
      boolean overlaps = claim.offset() < end && claim.offset() + claim.size() > start;
      Certainty spoilt = overlaps ? Certainty.INFERRED : Certainty.LOST;
      earlier = earlier.atBest(judge.isThere(newest) ? newest.certainty() : spoilt);
      start = from;
      end = to;
    } else {
      earlier = Certainty.RECOVERED;
      start = claim.offset();
      end = start + claim.size();
    }
    newest = claim;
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
    if (!judge.isThere(newest) || !judge.isThere(extent)) {
      return whole.atBest(Certainty.LOST);
    }
    return whole.checked() ? whole : whole.atBest(judge.decodes(rescue, whole));
  }
}
