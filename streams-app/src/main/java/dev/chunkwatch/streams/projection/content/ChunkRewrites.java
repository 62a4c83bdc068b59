package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EventTime;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.ChunkLineage.State;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the last few writes of each chunk that could have got in somebody's way, for the rules
 * about races. It raises nothing itself. The common write, a new chunk renamed into place, is not
 * kept.
 */
public final class ChunkRewrites implements Rule {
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

  /**
   * Signals a write that has begun or ended.
   *
   * @param forksBefore how many the chunk's lineage had before this write
   */
  public record Rewritten(
      String key, Write write, WriterEvent<?> act, ChunkLineage lineage, int forksBefore) {}

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(ChunkOpen.class, ChunkRewrites::open);
    target.onEvent(ChunkWrite.class, ChunkRewrites::write);
    target.onEvent(ChunkRemove.class, ChunkRewrites::remove);
    target.on(Abandoned.class, (step, abandoned) -> cutShort(step, abandoned.session()));
    target.on(Replaced.class, (step, renewed) -> forget(step));
    target.on(Verified.class, (step, verified) -> forgetIfQuiet(step));
    target.onTimer(TIMER, ChunkRewrites::forgetIfQuiet);
  }

  /** Oldest first, as they arrived. */
  public static List<Write> of(RuleContext step, String key) {
    Chunk chunk = step.rows().get(CHUNKS, key);
    return chunk == null ? List.of() : chunk.writes;
  }

  private static void open(RuleContext step, WriterEvent<ChunkOpen> act) {
    Write write =
        new Write(WriterName.of(act.writer()), true, act.moment(), null, 0, 0, 0, null, null);
    add(step, act.body().getKey(), write, act);
  }

  private static void write(RuleContext step, WriterEvent<ChunkWrite> act) {
    ChunkWrite write = act.body();
    if (write.getInPlace()
        || write.getBasedOn() != NO_VERSION
        || replaces(write)
        || (step.rows().get(ANY_DELETION) != null && !of(step, write.getKey()).isEmpty())) {
      EventTime began = write.getInPlace() ? takeOpen(step, write.getKey(), act.writer()) : null;
      add(
          step,
          write.getKey(),
          new Write(
              WriterName.of(act.writer()),
              write.getInPlace(),
              began == null ? act.moment() : began,
              act.moment(),
              write.getBasedOn(),
              write.getReplaced(),
              write.getProduced(),
              write.getDigest(),
              write.getBasisDigest()),
          act);
    }
  }

  private static boolean replaces(ChunkWrite write) {
    return write.getReplaced() != NO_VERSION && write.getReplaced() != ABSENT;
  }

  private static void remove(RuleContext step, WriterEvent<ChunkRemove> act) {
    ChunkRemove remove = act.body();
    if (remove.getKey().endsWith("/")) {
      step.rows()
          .all(CHUNKS, remove.getKey())
          .keySet()
          .forEach(key -> step.rows().remove(CHUNKS, key));
    } else if (remove.getBasedOn() != NO_VERSION || !of(step, remove.getKey()).isEmpty()) {
      step.rows().put(ANY_DELETION, true);
      EventTime now = act.moment();
      add(
          step,
          remove.getKey(),
          new Write(
              WriterName.of(act.writer()),
              false,
              now,
              now,
              remove.getBasedOn(),
              remove.getReplaced(),
              ABSENT,
              null,
              null),
          act);
    }
  }

  private static void add(RuleContext step, String key, Write write, WriterEvent<?> act) {
    Chunk chunk = step.rows().edit(CHUNKS, key, Chunk::new);
    List<Write> writes = chunk.writes;
    int forksBefore = chunk.lineage.forks();
    if (write.ended() != null) {
      chunk.lineage.add(write, writes.stream().filter(write::rivals).findAny().orElse(null));
    }
    writes.add(write);
    if (writes.size() > MAX_PER_CHUNK) {
      writes.remove(0);
    }
    if (step.rows().get(ANY) == null) {
      step.rows().put(ANY, true);
    }
    step.signal(new Rewritten(key, write, act, chunk.lineage, forksBefore));
  }

  /** Removes the writer's open write of a chunk, and returns when it began. */
  private static @Nullable EventTime takeOpen(RuleContext step, String key, Writer writer) {
    for (Iterator<Write> all = step.rows().edit(CHUNKS, key, Chunk::new).writes.iterator();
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
  private static void cutShort(RuleContext step, WriteSession session) {
    session.openChunks.forEach(key -> takeOpen(step, key, session.writer));
  }

  private static void forgetIfQuiet(RuleContext step) {
    TrackedTarget target = TrackedTarget.of(step);
    if (step.rows().get(ANY) != null
        && target.writers == 0
        && step.hasPassed(KEEP, target.changedAt, TIMER)) {
      forget(step);
    }
  }

  private static void forget(RuleContext step) {
    if (step.rows().get(ANY) != null) {
      step.rows().clear(CHUNKS);
      step.rows().remove(ANY);
      step.rows().remove(ANY_DELETION);
    }
  }
}
