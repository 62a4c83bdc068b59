package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.schemas.Key;
import org.jspecify.annotations.Nullable;

/** Something that rules want published. A null value deletes its key from a compacted topic. */
public sealed interface EngineOutput {
  /** For the log, under another key. */
  record Fact(Key key, Object body) implements EngineOutput {}

  /** For a revalidator, preferably one that runs as {@code user}. */
  record RevalidatorWork(Key key, Object body, @Nullable String user, @Nullable String host)
      implements EngineOutput {
    public Request request() {
      return new Request(body, user, host, null);
    }
  }

  /** An alert that has fired, changed or resolved. */
  record AlertChange(Alert alert) implements EngineOutput {}

  /** An alert as it was last published, so that retention does not remove it. */
  record AlertRepeat(Alert alert) implements EngineOutput {}

  /** For the files topic. */
  record FileChange(Key key, @Nullable FileState state) implements EngineOutput {}

  /** For the jobs topic. */
  record JobChange(String key, @Nullable Object body) implements EngineOutput {}

  /** A part of the current record has failed and changed nothing, such as one timer of a tick. */
  record DeadLetter(String reason) implements EngineOutput {}

  /** For the silences topic. */
  record SilenceChange(Key key, @Nullable Silence silence) implements EngineOutput {}

  /** For the health topic. */
  record HealthChange(Key key, @Nullable Object body) implements EngineOutput {}
}
