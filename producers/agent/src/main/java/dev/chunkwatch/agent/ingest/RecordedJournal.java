package dev.chunkwatch.agent.ingest;

import dev.chunkwatch.agent.liveness.ProcessLiveness;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalView;
import dev.chunkwatch.journal.LastCall;
import dev.chunkwatch.journal.RecordingReader.TimedEntry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A journal in a recording. Its loaded entries become readable as the node's clock reaches them.
 */
final class RecordedJournal implements JournalView {
  /** About what an entry takes in a journal. */
  private static final int ENTRY_BYTES = 40;

  final JournalName name;

  private final LongSupplier clock;
  private final Deque<Item> items = new ArrayDeque<>();
  private long loaded;
  private long latest = Long.MIN_VALUE;
  private long position;
  private boolean startLoaded;
  private int pid;
  private int gaps;
  private Entry.@Nullable JournalCopied header;
  private Entry.@Nullable JournalEnded end;

  /**
   * Held back until the recorder ends the journal, so that all losses are reported before the run
   * ends.
   */
  private @Nullable TimedEntry runEnded;

  /** An entry and when it is due. A null entry marks a loss. */
  private record Item(long due, long position, long time, @Nullable Entry entry) {}

  RecordedJournal(JournalName name, LongSupplier clock) {
    this.name = name;
    this.clock = clock;
  }

  /**
   * Loads a frame, without the entries that are loaded already: a restarted recorder copies some
   * again.
   *
   * @param length how many bytes the entries take
   */
  void load(@Nullable TimedEntry started, TimedEntry copy, List<TimedEntry> entries, int length) {
    Entry.JournalCopied copied = (Entry.JournalCopied) copy.entry();
    long first = entries.isEmpty() ? copy.time() : Math.min(copy.time(), entries.get(0).time());
    if (!startLoaded && started != null && copied.after() > 0) {
      add(first, 0, started);
    }
    startLoaded |= started != null;
    pid = pid == 0 && started != null ? copied.pid() : pid;
    if (copied.after() > loaded) {
      markLoss(first);
    }
    for (TimedEntry entry : entries) {
      long at = copied.position() + entry.offset() - entries.get(0).offset();
      if (entry.entry() instanceof Entry.RunEnded) {
        runEnded = entry;
      } else if (at >= loaded) {
        // An entry from an earlier boot may have any time, so limit it to the time of the copy.
        add(Math.min(entry.time(), copy.time()), at, entry);
      }
    }
    loaded = Math.max(loaded, copied.position() + length);
    add(copy.time(), loaded, copy);
  }

  void end(Entry.JournalEnded ended) {
    if (end == null) {
      end = ended;
      latest = Math.max(latest, ended.seenAt());
      if (runEnded != null) {
        add(latest, loaded, runEnded);
      }
    }
  }

  /** Notes that a part of it may be missing. */
  void markLoss(long time) {
    latest = Math.max(latest, time);
    items.add(new Item(latest, loaded, latest, null));
  }

  /**
   * Ends a journal whose end is missing from the recording. {@code runStatus} is its run's, if
   * known.
   */
  void abandon(long time, @Nullable Integer runStatus) {
    if (end == null) {
      markLoss(time);
      if (runStatus != null) {
        runEnded = new TimedEntry(0, time, new Entry.RunEnded(runStatus));
      }
      end(new Entry.JournalEnded(name.toString(), time, 0, 0, false));
    }
  }

  /** When the next entry is due; {@code Long.MAX_VALUE} if none is loaded. */
  long nextDue() {
    return !items.isEmpty() ? items.getFirst().due() : end != null ? latest : Long.MAX_VALUE;
  }

  ProcessLiveness liveness() {
    return new ProcessLiveness() {
      @Override
      public void probe(long now) {
        if (end != null && now >= latest) {
          dead = true;
          seenDeadAt = end.seenAt();
          waitStatus = end.waitStatus() == 0 ? null : end.waitStatus();
          residentBytes = end.residentBytes() > 0 ? end.residentBytes() : null;
        }
      }

      @Override
      public int pid() {
        return pid;
      }

      @Override
      protected boolean hasOomKillBeenCounted() {
        return end != null && end.oomKillCounted();
      }
    };
  }

  @Override
  public boolean read(EntryConsumer sink, int windowBytes) {
    long now = clock.getAsLong();
    for (int left = windowBytes / ENTRY_BYTES; isDue(now) && left >= 0; left--) {
      Item item = items.removeFirst();
      position = item.position();
      if (item.entry() == null) {
        gaps++;
      } else if (item.entry() instanceof Entry.JournalCopied copied) {
        header = copied;
      } else {
        sink.accept(position, item.time(), item.entry());
      }
    }
    return !isDue(now);
  }

  @Override
  public long position() {
    return position;
  }

  @Override
  public long dropped() {
    return header == null ? 0 : Math.max(0, Math.min(Integer.MAX_VALUE, header.dropped()));
  }

  @Override
  public Entry.Limit exceededLimit() {
    return header == null ? Entry.Limit.NONE : header.limit();
  }

  @Override
  public LastCall lastCall() {
    return header == null ? new LastCall(0, "") : new LastCall(header.calls(), header.lastCall());
  }

  @Override
  public int torn() {
    return gaps + (header == null ? 0 : header.torn());
  }

  @Override
  public long notBefore() {
    return 0;
  }

  private boolean isDue(long now) {
    return !items.isEmpty() && items.getFirst().due() <= now;
  }

  private void add(long due, long at, TimedEntry entry) {
    latest = Math.max(latest, due);
    items.add(new Item(latest, at, entry.time(), entry.entry()));
  }
}
