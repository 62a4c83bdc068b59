package dev.chunkwatch.capture;

import static java.util.Comparator.comparingLong;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.journal.JournalView;
import dev.chunkwatch.journal.LastCall;
import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One process's journal so far. File versions differ in each run, so they are kept separately. */
record Journal(
    JournalName name,
    long began,
    List<Entry> entries,
    List<Entry.VersionSeen> versions,
    long dropped,
    Entry.Limit limitPassed,
    int torn,
    LastCall lastCall) {

  /** The journals of a spool, oldest first. */
  static List<Journal> allIn(Path folder) {
    try {
      Spool spool = new Spool(folder);
      List<Journal> journals = new ArrayList<>();
      for (var journal : spool.journals().entrySet()) {
        journals.add(read(spool, journal.getKey(), journal.getValue()));
      }
      try (var parts = Files.newDirectoryStream(folder, "part-*")) {
        parts.forEach(part -> journals.addAll(allIn(part)));
      }
      journals.sort(comparingLong(Journal::began));
      return journals;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Journal read(Spool spool, JournalName name, int oldest) throws IOException {
    List<Entry> entries = new ArrayList<>();
    List<Entry.VersionSeen> versions = new ArrayList<>();
    long[] began = {Long.MAX_VALUE};
    try (JournalReader reader = new JournalReader(spool, name, oldest, 0)) {
      JournalView.EntryConsumer sink =
          (position, time, entry) -> {
            began[0] = Math.min(began[0], time);
            if (entry instanceof Entry.VersionSeen version) {
              versions.add(version);
            } else {
              entries.add(entry);
            }
          };
      boolean atEnd = false;
      while (!atEnd) {
        atEnd = reader.read(sink);
      }
      return new Journal(
          name,
          began[0],
          entries,
          versions,
          reader.dropped(),
          reader.exceededLimit(),
          reader.torn(),
          reader.lastCall());
    }
  }

  <T extends Entry> List<T> all(Class<T> type) {
    return entries.stream().filter(type::isInstance).map(type::cast).toList();
  }

  /** The job's bytes that no flush has reached, reckoned as the agent does. */
  long unflushedBytes() {
    long bytes = 0;
    for (Entry entry : entries) {
      if (entry instanceof Entry.DataWritten data) {
        bytes += data.bytes();
      } else if (entry instanceof Entry.Wrote wrote && wrote.unflushed()) {
        bytes += wrote.length();
      } else if (entry instanceof Entry.Flushed flushed) {
        bytes = flushed.remaining();
      }
    }
    return bytes;
  }
}
