package dev.chunkwatch.revalidator.digests;

/** Bytes of a file that one write put there. There can be millions, so it is kept small. */
final class WrittenSpan {
  /** Whether the stored bytes have to match the digest. */
  enum MatchRule {
    /** The digest is not known, or part of the write was replaced. */
    NO_DIGEST,
    /** Another writer wrote here too, and may have been later. */
    MAY_DIFFER,
    /** A difference is damage or an edit. */
    MUST_MATCH
  }

  final long start;
  final long end;
  final int digest;
  final int writer;
  MatchRule rule;
  boolean compared;
  boolean matches;

  WrittenSpan(long start, long end, int digest, int writer, MatchRule rule) {
    this.start = start;
    this.end = end;
    this.digest = digest;
    this.writer = writer;
    this.rule = rule;
  }

  long length() {
    return end - start;
  }

  static WrittenSpan unknown(long start, long end) {
    return new WrittenSpan(start, end, 0, -1, MatchRule.NO_DIGEST);
  }
}
