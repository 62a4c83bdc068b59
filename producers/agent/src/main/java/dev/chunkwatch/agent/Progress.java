package dev.chunkwatch.agent;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that the agent must remember of a journal's shipped part. It is saved beside the journal, as
 * JSON, so that a later agent can go on when the early segments are gone.
 */
@JsonAutoDetect(fieldVisibility = Visibility.ANY)
@JsonIgnoreProperties(ignoreUnknown = true)
final class Progress {
  static final String SUFFIX = ".shipped";

  private static final int VERSION = 1;

  int version = VERSION;

  /** The first entry that Kafka has not acknowledged. */
  long position;

  Entry.@Nullable Started started;
  long startedAt;

  final Map<Integer, Handle> handles = new HashMap<>();

  /** The position of the last event sent under each key, least recently opened first. */
  final Map<String, Long> previous = new LinkedHashMap<>();

  /** The targets that it has closed since it last opened one for writing, and when the last was. */
  final List<Key> closedLast = new ArrayList<>();

  long closedLastAt;

  @Nullable Integer exitStatus;

  /** Whether the writer is {@code run}, and if its command has ended, how. */
  boolean run;

  @Nullable Integer runWaitStatus;

  /** A target that the writer has open. */
  record Handle(Key key, Entry.Opened opened) {}

  /** What was saved, or a fresh start if there is nothing that this version can use. */
  static Progress load(Path file) {
    try {
      if (Files.isRegularFile(file)) {
        Progress saved = Json.MAPPER.readValue(file.toFile(), Progress.class);
        return saved != null && saved.version == VERSION ? saved : new Progress();
      }
      return new Progress();
    } catch (IOException e) {
      return new Progress();
    }
  }

  void save(Path file) throws IOException {
    Path draft = Path.of(file + ".new");
    try {
      Json.MAPPER.writeValue(draft.toFile(), this);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** Loaded on first use, since most journals come and go without being saved. */
  private static final class Json {
    static final ObjectMapper MAPPER = new ObjectMapper();
  }
}
