package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.schemas.Key;
import org.jspecify.annotations.Nullable;

/** Something that rules want published. A null value deletes its key from a compacted topic. */
public sealed interface Output {
  /** For the log, under another key. */
  record Fact(Key key, Object body) implements Output {}

  /** For a revalidator, and best for one that runs as {@code user}. */
  record Work(Key key, Object body, @Nullable String user) implements Output {}

  /** An alert that has fired, changed or resolved. */
  record AlertChange(Alert alert) implements Output {}

  /** For the files topic. */
  record FileChange(Key key, @Nullable FileState state) implements Output {}

  /** For the jobs topic. */
  record JobChange(String key, @Nullable Object body) implements Output {}

  /** A part of the record in hand has failed and changed nothing, such as one timer of a tick. */
  record DeadLetter(String reason) implements Output {}

  /** For the health topic. */
  record HealthChange(Key key, @Nullable Object body) implements Output {}
}
