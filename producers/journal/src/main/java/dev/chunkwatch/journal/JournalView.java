package dev.chunkwatch.journal;

import java.io.IOException;

/**
 * One journal as far as it has been read, from its spool or from a recording.
 *
 * <p>A position is a segment's number in the high 32 bits and an offset in the low.
 */
public interface JournalView {
  /** Takes entries in the order they were written. */
  interface EntryConsumer {
    void accept(long position, long time, Entry entry);
  }

  /**
   * Reads about {@code windowBytes}, but at least one entry, and returns whether that was all for
   * now.
   */
  boolean read(EntryConsumer sink, int windowBytes) throws IOException;

  /** Where the next entry will be. */
  long position();

  /** How many entries the writer says it has lost. */
  long dropped();

  /** The limit for which the writer last dropped an entry. */
  Entry.Limit exceededLimit();

  /** What the writer was doing at the last {@link #read}. */
  LastCall lastCall();

  /** How many segments could not be read to their end. */
  int torn();

  /**
   * The earliest monotonic time at which the entries being read can have been written, whatever
   * their timestamps say.
   */
  long notBefore();
}
