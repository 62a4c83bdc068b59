package dev.chunkwatch.streams.projection.file;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.ProjectionContext;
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

  static final Table<WriteSession> TABLE = Table.ofBusyRows("session", WriteSession.class);

  /** By node, a zero byte and writer: the sessions that began while the target had many. */
  private static final Table<Boolean> BY_NODE = new Table<>("session-by-node", Boolean.class);

  private static final int MANY = 16;

  /** The id of its first Open. */
  public final String id;

  public final Writer writer;

  /** The offset of the record that began it. */
  long offset;

  /** When that was, by the monotonic clock of the writer's host. */
  long openedNanos;

  boolean collective;
  private boolean indexed;

  /** A process can have one file open several times. */
  int opens;

  /** Whether some of its events are lost, so that a missing close or flush proves nothing. */
  boolean dropped;

  /** Whether its node is silent. */
  boolean lost;

  boolean swmr;

  /** Whether the NetCDF library writes this HDF5 file. */
  boolean netcdf;

  /** What the guard does for the file; null if the job has no guard. */
  @Nullable Protection protection;

  /** The job's bytes that no flush has made reachable. */
  long unflushed;

  /** When the oldest of them came, by {@link RuleContext#now}. */
  long unflushedSince;

  /** What the last flush left out. */
  long leftOut;

  long flushes;

  /** The time of day of the last flush. */
  @Nullable String lastFlush;

  /** The files of a store that it is rewriting in place, and how many more found no room here. */
  private final NavigableSet<String> openChunks = new TreeSet<>();

  private int moreOpenChunks;

  @JsonCreator
  WriteSession(
      @JsonProperty("id") String id,
      @JsonProperty("writer") Writer writer,
      @JsonProperty("offset") long offset) {
    this.id = id;
    this.writer = writer;
    this.offset = offset;
  }

  public static @Nullable WriteSession of(RuleContext context, Writer writer) {
    return context.rows().get(TABLE, writer.getId());
  }

  public static Collection<WriteSession> all(RuleContext context) {
    return context.rows().all(TABLE).values();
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
   * The sessions on one node, by index: with thousands of ranks, reading all for each node would
   * stall the monitor.
   */
  public static Collection<WriteSession> onNode(RuleContext context, String node) {
    List<WriteSession> indexed =
        context.rows().all(BY_NODE, node + "\0").keySet().stream()
            .map(id -> context.rows().get(TABLE, id.substring(node.length() + 1)))
            .filter(Objects::nonNull)
            .toList();
    return indexed.size() == NodeWatches.writersOn(context, node)
        ? indexed
        : all(context).stream().filter(session -> session.writer.getNode().equals(node)).toList();
  }

  void addToIndex(ProjectionContext context) {
    if (TrackedTarget.of(context).writers > MANY) {
      indexed = true;
      context.rows().put(BY_NODE, writer.getNode() + "\0" + writer.getId(), true);
    }
  }

  void remove(ProjectionContext context) {
    context.rows().remove(TABLE, writer.getId());
    if (indexed) {
      context.rows().remove(BY_NODE, writer.getNode() + "\0" + writer.getId());
    }
  }

  /** Changes the writer's session, if it has one. */
  static void edit(ProjectionContext context, Writer writer, Consumer<WriteSession> change) {
    WriteSession session = of(context, writer);
    if (session != null) {
      change.accept(context.rows().put(TABLE, writer.getId(), session));
    }
  }

  public long offset() {
    return offset;
  }

  public boolean collective() {
    return collective;
  }

  public int opens() {
    return opens;
  }

  public boolean dropped() {
    return dropped;
  }

  public boolean lost() {
    return lost;
  }

  public boolean swmr() {
    return swmr;
  }

  public boolean netcdf() {
    return netcdf;
  }

  public @Nullable Protection protection() {
    return protection;
  }

  public long unflushed() {
    return unflushed;
  }

  public long unflushedSince() {
    return unflushedSince;
  }

  public long flushes() {
    return flushes;
  }

  public @Nullable String lastFlush() {
    return lastFlush;
  }

  public List<String> openChunks() {
    return List.copyOf(openChunks);
  }
}
