package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.schemas.Key;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The records that a replay needs, from the event log or from an exported file. They can be read
 * once.
 */
public interface ReplaySource {
  Scope scope();

  /** The next record by time, ticks included, or null after the last. */
  @Nullable EventLogRecord next();

  /**
   * Describes the records that a source holds.
   *
   * @param selection what it was read for
   * @param partitions how many the event log has
   * @param partial the keys whose first records are missing
   * @param notes sentences for the user on what else is missing
   */
  record Scope(
      ReplaySelection selection,
      int partitions,
      Set<Key> keys,
      Set<Key> partial,
      List<String> notes) {
    public Scope withNote(String note) {
      List<String> all = Stream.concat(notes.stream(), Stream.of(note)).toList();
      return new Scope(selection, partitions, keys, partial, all);
    }
  }
}
