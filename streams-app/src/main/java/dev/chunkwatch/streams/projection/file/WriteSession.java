package dev.chunkwatch.streams.projection.file;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.node.NodeWatches;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One writer's work on one target, from its open to its close. {@link TargetLifecycle} keeps it.
 */
public final class WriteSession {
  private static final int MAX_OPEN_CHUNKS = 200;

  static final Table<WriteSession> TABLE = new Table<>("session", WriteSession.class);

  /** By node, a zero byte and writer: the sessions that began while the target had many. */
  private static final Table<Boolean> BY_NODE = new Table<>("session-by-node", Boolean.class);

  private static final int MANY = 16;

  /** The id of its first Open. */
  public final String id;

  public final Writer writer;

  /** The offset of the record that began it. */
  public long offset;

  public boolean collective;
  private boolean indexed;

  /** A process can have one file open several times. */
  public int opens;

  /** Whether some of its events are lost, so that what is missing proves nothing. */
  public boolean dropped;

  /** Whether its node is silent. */
  public boolean lost;

  public boolean swmr;

  /** The job's bytes that no flush has made reachable. */
  public long unflushed;

  /** When the oldest of them came, by the log's clock. */
  public long unflushedSince;

  /** What the last flush left out. */
  long leftOut;

  public long flushes;

  /** The time of day of the last. */
  public @Nullable String lastFlush;

  /** The files of a store that it is rewriting in place, and how many more found no room here. */
  public final NavigableSet<String> openChunks = new TreeSet<>();

  int moreOpenChunks;

  @JsonCreator
  WriteSession(
      @JsonProperty("id") String id,
      @JsonProperty("writer") Writer writer,
      @JsonProperty("offset") long offset) {
    this.id = id;
    this.writer = writer;
    this.offset = offset;
  }

  public static @Nullable WriteSession of(RuleContext step, Writer writer) {
    return step.rows().get(TABLE, writer.getId());
  }

  public static Collection<WriteSession> all(RuleContext step) {
    return step.rows().all(TABLE).values();
  }

  void openChunk(String key) {
    if (openChunks.size() < MAX_OPEN_CHUNKS) {
      openChunks.add(key);
    } else if (!openChunks.contains(key)) {
      moreOpenChunks++;
    }
  }

  void closeChunk(String key) {
    if (!openChunks.remove(key) && moreOpenChunks > 0) {
      moreOpenChunks--;
    }
  }

  boolean hasOpenChunks() {
    return !openChunks.isEmpty() || moreOpenChunks > 0;
  }

  /**
   * Those on one node. With thousands of ranks, reading all for each node would stall the monitor.
   */
  public static Collection<WriteSession> onNode(RuleContext step, String node) {
    List<WriteSession> indexed =
        step.rows().all(BY_NODE, node + "\0").keySet().stream()
            .map(id -> step.rows().get(TABLE, id.substring(node.length() + 1)))
            .filter(Objects::nonNull)
            .toList();
    return indexed.size() == NodeWatches.writersOn(step, node)
        ? indexed
        : all(step).stream().filter(session -> session.writer.getNode().equals(node)).toList();
  }

  void addToIndex(RuleContext step) {
    if (TrackedTarget.of(step).writers > MANY) {
      indexed = true;
      step.rows().put(BY_NODE, writer.getNode() + "\0" + writer.getId(), true);
    }
  }

  void remove(RuleContext step) {
    step.rows().remove(TABLE, writer.getId());
    if (indexed) {
      step.rows().remove(BY_NODE, writer.getNode() + "\0" + writer.getId());
    }
  }

  /** Changes the writer's session, if it has one. */
  static void edit(RuleContext step, Writer writer, Consumer<WriteSession> change) {
    WriteSession session = of(step, writer);
    if (session != null) {
      change.accept(step.rows().put(TABLE, writer.getId(), session));
    }
  }
}
