package dev.chunkwatch.agent.translate;

import dev.chunkwatch.journal.Entry;

/** An entry is invalid or exceeds a limit. It is dropped and counted. */
public final class UnusableEntryException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /** The limit that it exceeds, or {@code NONE} if it is invalid. */
  public final Entry.Limit limit;

  public UnusableEntryException(Entry.Limit limit) {
    this.limit = limit;
  }

  public static void unless(boolean valid) {
    if (!valid) {
      throw new UnusableEntryException(Entry.Limit.NONE);
    }
  }

  /** Records no stack trace, since a journal can hold millions of such entries. */
  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
