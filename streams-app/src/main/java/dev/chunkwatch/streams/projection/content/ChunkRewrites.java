package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EventTime;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.ChunkLineage.State;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the last few writes of each chunk that may conflict with another write or a read. The
 * common write, a new chunk renamed into place, is not kept.
 */
public final class ChunkRewrites implements Projection {
  /** In place of a version: the writer did not look. */
  public static final long NO_VERSION = 0;

  /** The version of a chunk that has no file. */
  static final long ABSENT = 1;

  private static final String TIMER = "rewrites";
  private static final int MAX_PER_CHUNK = 12;

  /** Time for the last events of slower nodes to arrive. */
  private static final Duration KEEP = Duration.ofMinutes(1);

  private static final Table<Chunk> CHUNKS = new Table<>("rewrite", Chunk.class);
  private static final Table<Boolean> ANY = new Table<>("any-rewrite", Boolean.class);

  /** Set once a deletion is kept, after which a new chunk may have a history. */
  private static final Table<Boolean> ANY_DELETION = new Table<>("any-deletion", Boolean.class);

  /**
   * One write of a chunk; a deletion is one that produces {@link #ABSENT}.
   *
   * @param ended null while the chunk is still open
   */
  public record Write(
      WriterName who,
      boolean inPlace,
      EventTime began,
      @Nullable EventTime ended,
      long basedOn,
      long replaced,
      long produced,
      @Nullable Integer digest,
      @Nullable Integer basisDigest) {

    /** Whether it replaced another version than the one it read. */
    public boolean missedAnUpdate() {
      return basedOn != NO_VERSION && replaced != NO_VERSION && replaced != basedOn;
    }

    /** What it replaced, as far as is known. */
    State before() {
      return basedOn == NO_VERSION || missedAnUpdate() ? new State(replaced, null) : basis();
    }

    /** Whether both are updates of what seems one state, and stored different bytes. */
    public boolean rivals(Write other) {
      return basedOn != NO_VERSION && basis().mayBe(other.basis()) && !sameBytes(other);
    }

    /** Nothing is lost when tasks each rewrite a shared coordinate with the values it had. */
    public boolean sameBytes(Write other) {
      return (produced == ABSENT && other.produced == ABSENT)
          || (digest != null && digest.equals(other.digest));
    }

    private State basis() {
      return new State(basedOn, basisDigest);
    }
  }

  static final class Chunk {
    final List<Write> writes = new ArrayList<>();
    final ChunkLineage lineage = new ChunkLineage();
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(ChunkOpen.class, ChunkRewrites::open);
    target.onEvent(ChunkWrite.class, ChunkRewrites::write);
    target.onEvent(ChunkRemove.class, ChunkRewrites::remove);
    target.on(Abandoned.class, (context, abandoned) -> cutShort(context, abandoned.session()));
    target.on(Replaced.class, (context, replaced) -> forget(context));
    target.on(Verified.class, (context, verified) -> forgetIfQuiet(context));
    target.onTimer(TIMER, ChunkRewrites::forgetIfQuiet);
  }

  /** Oldest first, as they arrived. */
  public static List<Write> of(RuleContext context, String key) {
    Chunk chunk = context.rows().get(CHUNKS, key);
    return chunk == null ? List.of() : Collections.unmodifiableList(chunk.writes);
  }

  private static void open(ProjectionContext context, WriterEvent<ChunkOpen> event) {
    Write write =
        new Write(WriterName.of(event.writer()), true, event.moment(), null, 0, 0, 0, null, null);
    add(context, event.body().getKey(), write, event);
  }

  private static void write(ProjectionContext context, WriterEvent<ChunkWrite> event) {
    ChunkWrite write = event.body();
    if (write.getInPlace()
        || write.getBasedOn() != NO_VERSION
        || replaces(write)
        || (context.rows().get(ANY_DELETION) != null && !of(context, write.getKey()).isEmpty())) {
      EventTime began =
          write.getInPlace() ? takeOpen(context, write.getKey(), event.writer()) : null;
      add(
          context,
          write.getKey(),
          new Write(
              WriterName.of(event.writer()),
              write.getInPlace(),
              began == null ? event.moment() : began,
              event.moment(),
              write.getBasedOn(),
              write.getReplaced(),
              write.getProduced(),
              write.getDigest(),
              write.getBasisDigest()),
          event);
    }
  }

  private static boolean replaces(ChunkWrite write) {
    return write.getReplaced() != NO_VERSION && write.getReplaced() != ABSENT;
  }

  private static void remove(ProjectionContext context, WriterEvent<ChunkRemove> event) {
    ChunkRemove remove = event.body();
    if (remove.getKey().endsWith("/")) {
      context
          .rows()
          .all(CHUNKS, remove.getKey())
          .keySet()
          .forEach(key -> context.rows().remove(CHUNKS, key));
    } else if (remove.getBasedOn() != NO_VERSION || !of(context, remove.getKey()).isEmpty()) {
      context.rows().put(ANY_DELETION, true);
      EventTime now = event.moment();
      add(
          context,
          remove.getKey(),
          new Write(
              WriterName.of(event.writer()),
              false,
              now,
              now,
              remove.getBasedOn(),
              remove.getReplaced(),
              ABSENT,
              null,
              null),
          event);
    }
  }

  private static void add(
      ProjectionContext context, String key, Write write, WriterEvent<?> event) {
    Chunk chunk = context.rows().edit(CHUNKS, key, Chunk::new);
    List<Write> writes = chunk.writes;
    int forksBefore = chunk.lineage.forks();
    if (write.ended() != null) {
      chunk.lineage.add(write, writes.stream().filter(write::rivals).findAny().orElse(null));
    }
    writes.add(write);
    if (writes.size() > MAX_PER_CHUNK) {
      writes.remove(0);
    }
    if (context.rows().get(ANY) == null) {
      context.rows().put(ANY, true);
    }
    context.signal(new Signal.Rewritten(key, write, event, chunk.lineage, forksBefore));
  }

  /** Removes the writer's open write of a chunk, and returns when it began. */
  private static @Nullable EventTime takeOpen(
      ProjectionContext context, String key, Writer writer) {
    for (Iterator<Write> all = context.rows().edit(CHUNKS, key, Chunk::new).writes.iterator();
        all.hasNext(); ) {
      Write write = all.next();
      if (write.ended() == null && write.who().id().equals(writer.getId())) {
        all.remove();
        return write.began();
      }
    }
    return null;
  }

  /** What a dead writer left half-written is lasting damage, and no write in progress. */
  private static void cutShort(ProjectionContext context, WriteSession session) {
    session.openChunks().forEach(key -> takeOpen(context, key, session.writer));
  }

  private static void forgetIfQuiet(ProjectionContext context) {
    TrackedTarget target = TrackedTarget.of(context);
    if (context.rows().get(ANY) != null
        && target.writers() == 0
        && context.hasPassed(KEEP, target.changedAt(), TIMER)) {
      forget(context);
    }
  }

  private static void forget(ProjectionContext context) {
    if (context.rows().get(ANY) != null) {
      context.rows().clear(CHUNKS);
      context.rows().remove(ANY);
      context.rows().remove(ANY_DELETION);
    }
  }
}
