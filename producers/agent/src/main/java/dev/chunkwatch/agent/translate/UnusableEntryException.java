package dev.chunkwatch.agent.translate;

import dev.chunkwatch.journal.Entry;

/** An entry that makes no sense or passes a limit. It is dropped and counted. */
public final class UnusableEntryException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /** {@code NONE} for one that makes no sense. */
  public final Entry.Limit limit;

  public UnusableEntryException(Entry.Limit limit) {
    this.limit = limit;
  }

  public static void unless(boolean makesSense) {
    if (!makesSense) {
      throw new UnusableEntryException(Entry.Limit.NONE);
    }
  }

  /** A journal can hold millions of these, and nobody reads their traces. */
  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
