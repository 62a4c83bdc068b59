package dev.chunkwatch.revalidator.digests;

/** Bytes of a file that one write put there. There can be millions, so it is kept small. */
final class WrittenSpan {
  /** What a difference between the digest and the stored bytes means. */
  enum Claim {
    /** The digest is not known, or part of the write was replaced. */
    NONE,
    /** Nothing: someone else may rightly have written here later. */
    WEAK,
    /** Damage or an edit. */
    FIRM
  }

  final long start;
  final long end;
  final int digest;
  final int writer;
  Claim claim;
  boolean compared;
  boolean matches;

  WrittenSpan(long start, long end, int digest, int writer, Claim claim) {
    this.start = start;
    this.end = end;
    this.digest = digest;
    this.writer = writer;
    this.claim = claim;
  }

  long length() {
    return end - start;
  }

  static WrittenSpan unknown(long start, long end) {
    return new WrittenSpan(start, end, 0, -1, Claim.NONE);
  }
}
