package dev.chunkwatch.formats;

import java.util.function.LongPredicate;

/** Picks chunks by their stored size, in the order they come, evenly over the whole target. */
final class ChunkSampler implements LongPredicate {
  static final LongPredicate ALL = length -> true;
  static final LongPredicate NONE = length -> false;

  private final long wanted;
  private final double share;
  private double credit;

  /** About {@code wanted} of the {@code stored} bytes. */
  ChunkSampler(long wanted, long stored) {
    this.wanted = wanted;
    this.share = (double) wanted / stored;
  }

  @Override
  public boolean test(long length) {
    boolean picked = credit >= 0 && length <= wanted;
    credit += length * share - (picked ? length : 0);
    return picked;
  }
}
