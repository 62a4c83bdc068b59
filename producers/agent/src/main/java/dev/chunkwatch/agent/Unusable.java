package dev.chunkwatch.agent;

import dev.chunkwatch.journal.Entry;

/** An entry that makes no sense or passes a limit. It is dropped and counted. */
final class Unusable extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /** {@code NONE} for one that makes no sense. */
  final Entry.Limit limit;

  Unusable(Entry.Limit limit) {
    this.limit = limit;
  }

  static void unless(boolean makesSense) {
    if (!makesSense) {
      throw new Unusable(Entry.Limit.NONE);
    }
  }

  /** A journal can hold millions of these, and nobody reads their traces. */
  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
