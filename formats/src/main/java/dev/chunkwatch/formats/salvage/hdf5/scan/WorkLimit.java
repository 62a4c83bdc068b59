package dev.chunkwatch.formats.salvage.hdf5.scan;

/** Keeps the search linear, however many false structures point at the same bytes. */
final class WorkLimit {
  private static final long FREE_BYTES = 256 << 20;
  private static final int MAX_READS_PER_BYTE = 32;

  private final ScannedSource source;
  private long end;
  private boolean reached;

  WorkLimit(ScannedSource source) {
    this.source = source;
    renew();
  }

  /** Gives the next step of the search its own allowance. */
  void renew() {
    end = source.work() + FREE_BYTES + MAX_READS_PER_BYTE * source.size();
  }

  /** Charges for work that reads nothing. */
  void spend(long bytes) {
    end -= bytes;
  }

  boolean allowsMore() {
    reached |= source.work() > end;
    return source.work() <= end;
  }

  boolean wasReached() {
    return reached;
  }
}
