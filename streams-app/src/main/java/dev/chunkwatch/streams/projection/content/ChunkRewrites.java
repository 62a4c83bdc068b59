package dev.chunkwatch.streams.projection.content;

import static dev.chunkwatch.schemas.ShortVersions.ABSENT;
import static dev.chunkwatch.schemas.ShortVersions.UNKNOWN;

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.ShortVersions;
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
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Follows the last few writes of each chunk on which a conflict is suspected. That is so once a
 * read of it has failed, a write has replaced another version than it read, or two writes have read
 * the same. Its earlier writes then come from the {@link ChangeLog}, so other chunks cost no row.
 */
public final class ChunkRewrites implements Projection {
  private static final String TIMER = "rewrites";
  private static final int MAX_PER_CHUNK = 12;

  /** Time for the last events of slower nodes to arrive. */
  private static final Duration KEEP = Duration.ofMinutes(1);

  private static final Table<Chunk> CHUNKS = new Table<>("rewrite", Chunk.class);

  /** Present while there are writes that may conflict; true once any chunk is followed. */
  private static final Table<Boolean> ANY = new Table<>("any-rewrite", Boolean.class);

  /** By id: the writers of changes that may conflict, of whom the log has too little. */
  private static final Table<Rewriter> WRITERS = new Table<>("rewriter", Rewriter.class);

  /** What an abandoned writer has open is lasting damage, and no write in progress. */
  record Rewriter(Writer writer, boolean abandoned) {}

  /**
   * One write of a chunk; a deletion is one that produces {@link ShortVersions#ABSENT}.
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
    public Write {
      basedOn = ShortVersions.of(basedOn);
      replaced = ShortVersions.of(replaced);
      produced = ShortVersions.of(produced);
    }

    /** Whether it replaced another version than the one it read. */
    public boolean missedAnUpdate() {
      return basedOn != UNKNOWN && replaced != UNKNOWN && replaced != basedOn;
    }

    /** What it replaced, as far as is known. */
    State before() {
      return basedOn == UNKNOWN || missedAnUpdate() ? new State(replaced, null) : basis();
    }

    /** Whether both are updates of what seems one state, and stored different bytes. */
    public boolean rivals(Write other) {
      return basedOn != UNKNOWN && basis().mayBe(other.basis()) && !sameBytes(other);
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
    target.onEvent(ChunkOpen.class, ChunkRewrites::take);
    target.onEvent(ChunkWrite.class, ChunkRewrites::take);
    target.onEvent(ChunkRemove.class, ChunkRewrites::take);
    ConflictSearch.register(reactions);
    target.on(Abandoned.class, (context, abandoned) -> cutShort(context, abandoned.session()));
    target.on(Replaced.class, (context, replaced) -> forget(context));
    target.on(Verified.class, (context, verified) -> forgetIfQuiet(context));
    target.onTimer(TIMER, ChunkRewrites::forgetIfQuiet);
  }

  /** Oldest first, as they arrived. */
  public static List<Write> of(RuleContext context, String key) {
    Chunk chunk = followsAny(context) ? context.rows().get(CHUNKS, key) : null;
    return chunk == null ? List.of() : Collections.unmodifiableList(chunk.writes);
  }

  /** Those of these writers of followed chunks that are still known. */
  public static List<Writer> writers(RuleContext context, List<WriterName> names) {
    return names.stream()
        .map(name -> context.rows().get(WRITERS, name.id()))
        .filter(Objects::nonNull)
        .map(Rewriter::writer)
        .toList();
  }

  static boolean isFollowed(RuleContext context, String key) {
    return followsAny(context) && context.rows().get(CHUNKS, key) != null;
  }

  static boolean followsAny(RuleContext context) {
    return Boolean.TRUE.equals(context.rows().get(ANY));
  }

  private static void take(ProjectionContext context, WriterEvent<?> event) {
    if (TrackedTarget.isOfEarlierGeneration(context, event)) {
      return;
    }
    Change change = new Change(event.body(), event.moment());
    String key = Objects.requireNonNull(change.key());
    Writer writer = event.writer();
    if (change.removesFolder()) {
      if (followsAny(context)) {
        context.rows().all(CHUNKS, key).keySet().forEach(it -> context.rows().remove(CHUNKS, it));
      }
    } else if (isFollowed(context, key)) {
      remember(context, writer);
      Write write = add(context, key, writer, change);
      if (write != null && write.ended() == null) {
        signalOpen(context, key, write, writer);
      }
    } else if (!change.onlyCreates() || context.rows().get(ANY) != null) {
      remember(context, writer);
      ConflictSearch.consider(context, key, change);
    }
  }

  private static void remember(ProjectionContext context, Writer writer) {
    if (context.rows().get(WRITERS, writer.getId()) == null) {
      context.rows().put(WRITERS, writer.getId(), new Rewriter(writer, false));
      context.rows().put(ANY, followsAny(context));
    }
  }

  /** Starts to follow these chunks, and signals the writes that the log has of them. */
  static void follow(ProjectionContext context, Collection<String> keys) {
    NavigableMap<String, List<Logged>> histories = new TreeMap<>();
    keys.forEach(key -> histories.put(key, new ArrayList<>()));
    Map<String, List<Logged>> byKey = new HashMap<>(histories);
    ChangeLog.readHistory(
        context,
        run -> {
          for (Change change : run.changes()) {
            String key = change.key();
            List<Logged> history = byKey.get(key);
            if (change.removesFolder()) {
              histories.subMap(key, key + Character.MAX_VALUE).values().forEach(List::clear);
            } else if (history != null && change.time() != null) {
              history.add(new Logged(run.writer(), change));
            }
          }
        });
    context.rows().put(ANY, true);
    histories.forEach((key, history) -> replay(context, key, history));
  }

  private record Logged(String writer, Change change) {}

  private static void replay(ProjectionContext context, String key, List<Logged> history) {
    Chunk chunk = context.rows().edit(CHUNKS, key, Chunk::new);
    for (Logged logged : history) {
      Rewriter by = context.rows().get(WRITERS, logged.writer());
      if (by != null) {
        add(context, key, by.writer(), logged.change());
      }
    }
    for (Write write : List.copyOf(chunk.writes)) {
      Rewriter by = write.ended() == null ? context.rows().get(WRITERS, write.who().id()) : null;
      if (by != null && by.abandoned()) {
        chunk.writes.remove(write);
      } else if (by != null) {
        signalOpen(context, key, write, by.writer());
      }
    }
  }

  /** Returns the write if it is kept, and signals it if it has ended. */
  private static @Nullable Write add(
      ProjectionContext context, String key, Writer writer, Change change) {
    Chunk chunk = context.rows().edit(CHUNKS, key, Chunk::new);
    Write write = writeOf(change, WriterName.of(writer), chunk);
    if (write == null) {
      return null;
    }
    int forksBefore = chunk.lineage.forks();
    if (write.ended() != null) {
      chunk.lineage.add(write, chunk.writes.stream().filter(write::rivals).findAny().orElse(null));
    }
    chunk.writes.add(write);
    if (chunk.writes.size() > MAX_PER_CHUNK) {
      chunk.writes.remove(0);
    }
    if (write.ended() != null) {
      context.signal(new Signal.Rewritten(key, write, writer, chunk.lineage, forksBefore));
    }
    return write;
  }

  private static void signalOpen(ProjectionContext context, String key, Write open, Writer writer) {
    ChunkLineage lineage = context.rows().edit(CHUNKS, key, Chunk::new).lineage;
    context.signal(new Signal.Rewritten(key, open, writer, lineage, lineage.forks()));
  }

  /** Null for a change that can conflict with nothing. */
  private static @Nullable Write writeOf(Change change, WriterName who, Chunk chunk) {
    EventTime time = Objects.requireNonNull(change.time());
    if (change.body() instanceof ChunkOpen) {
      return new Write(who, true, time, null, 0, 0, 0, null, null);
    } else if (change.body() instanceof ChunkWrite write) {
      if (change.onlyCreates() && chunk.writes.stream().noneMatch(it -> it.produced == ABSENT)) {
        return null;
      }
      EventTime began = write.getInPlace() ? takeOpen(chunk, who.id()) : null;
      return new Write(
          who,
          write.getInPlace(),
          began == null ? time : began,
          time,
          write.getBasedOn(),
          write.getReplaced(),
          write.getProduced(),
          write.getDigest(),
          write.getBasisDigest());
    }
    return change.basedOn() == UNKNOWN && chunk.writes.isEmpty()
        ? null
        : new Write(
            who, false, time, time, change.basedOn(), change.replaced(), ABSENT, null, null);
  }

  /** Removes the writer's open write of a chunk, and returns when it began. */
  private static @Nullable EventTime takeOpen(Chunk chunk, String writer) {
    for (Iterator<Write> all = chunk.writes.iterator(); all.hasNext(); ) {
      Write write = all.next();
      if (write.ended() == null && write.who().id().equals(writer)) {
        all.remove();
        return write.began();
      }
    }
    return null;
  }

  private static void cutShort(ProjectionContext context, WriteSession session) {
    String writer = session.writer.getId();
    for (String key : session.openChunks()) {
      if (isFollowed(context, key)) {
        takeOpen(context.rows().edit(CHUNKS, key, Chunk::new), writer);
      } else if (context.rows().get(ANY) != null) {
        context.rows().put(WRITERS, writer, new Rewriter(session.writer, true));
      }
    }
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
      context.rows().clear(WRITERS);
      ConflictSearch.forget(context);
      ChangeLog.endHistory(context);
    }
  }
}
