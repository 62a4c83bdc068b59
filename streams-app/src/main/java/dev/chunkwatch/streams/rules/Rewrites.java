package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Moment;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.rules.Lineage.State;
import dev.chunkwatch.streams.state.Session;
import dev.chunkwatch.streams.state.Signal.Abandoned;
import dev.chunkwatch.streams.state.Signal.Renewed;
import dev.chunkwatch.streams.state.Signal.Verified;
import dev.chunkwatch.streams.state.Target;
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
public final class Rewrites implements Rule {
  /** In place of a version: the writer did not look. */
  static final long NO_VERSION = 0;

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
  record Write(
      Who who,
      boolean inPlace,
      Moment began,
      @Nullable Moment ended,
      long basedOn,
      long replaced,
      long produced,
      @Nullable Integer digest,
      @Nullable Integer basisDigest) {

    /** Whether it replaced another version than the one it read. */
    boolean missedAnUpdate() {
      return basedOn != NO_VERSION && replaced != NO_VERSION && replaced != basedOn;
    }

    /** What it replaced, as far as is known. */
    State before() {
      return basedOn == NO_VERSION || missedAnUpdate() ? new State(replaced, null) : basis();
    }

    /** Whether both are updates of what seems one state, and stored different bytes. */
    boolean rivals(Write other) {
      return basedOn != NO_VERSION && basis().mayBe(other.basis()) && !sameBytes(other);
    }

    /** Nothing is lost when tasks each rewrite a shared coordinate with the values it had. */
    boolean sameBytes(Write other) {
      return (produced == ABSENT && other.produced == ABSENT)
          || (digest != null && digest.equals(other.digest));
    }

    private State basis() {
      return new State(basedOn, basisDigest);
    }
  }

  static final class Chunk {
    final List<Write> writes = new ArrayList<>();
    final Lineage lineage = new Lineage();
  }

  /**
   * Signals a write that has begun or ended.
   *
   * @param forksBefore how many the chunk's lineage had before this write
   */
  record Rewritten(String key, Write write, Act<?> act, Lineage lineage, int forksBefore) {}

  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.onEvent(ChunkOpen.class, Rewrites::open);
    target.onEvent(ChunkWrite.class, Rewrites::write);
    target.onEvent(ChunkRemove.class, Rewrites::remove);
    target.on(Abandoned.class, (step, abandoned) -> cutShort(step, abandoned.session()));
    target.on(Renewed.class, (step, renewed) -> forget(step));
    target.on(Verified.class, (step, verified) -> forgetIfQuiet(step));
    target.onTimer(TIMER, Rewrites::forgetIfQuiet);
  }

  /** Oldest first, as they arrived. */
  static List<Write> of(Step step, String key) {
    Chunk chunk = step.rows().get(CHUNKS, key);
    return chunk == null ? List.of() : chunk.writes;
  }

  private static void open(Step step, Act<ChunkOpen> act) {
    Write write = new Write(Who.of(act.writer()), true, act.moment(), null, 0, 0, 0, null, null);
    add(step, act.body().getKey(), write, act);
  }

  private static void write(Step step, Act<ChunkWrite> act) {
    ChunkWrite write = act.body();
    if (write.getInPlace()
        || write.getBasedOn() != NO_VERSION
        || replaces(write)
        || (step.rows().get(ANY_DELETION) != null && !of(step, write.getKey()).isEmpty())) {
      Moment began = write.getInPlace() ? takeOpen(step, write.getKey(), act.writer()) : null;
      add(
          step,
          write.getKey(),
          new Write(
              Who.of(act.writer()),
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

  private static void remove(Step step, Act<ChunkRemove> act) {
    ChunkRemove remove = act.body();
    if (remove.getKey().endsWith("/")) {
      step.rows()
          .all(CHUNKS, remove.getKey())
          .keySet()
          .forEach(key -> step.rows().remove(CHUNKS, key));
    } else if (remove.getBasedOn() != NO_VERSION || !of(step, remove.getKey()).isEmpty()) {
      step.rows().put(ANY_DELETION, true);
      Moment now = act.moment();
      add(
          step,
          remove.getKey(),
          new Write(
              Who.of(act.writer()),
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

  private static void add(Step step, String key, Write write, Act<?> act) {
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
  private static @Nullable Moment takeOpen(Step step, String key, Writer writer) {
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
  private static void cutShort(Step step, Session session) {
    session.openChunks.forEach(key -> takeOpen(step, key, session.writer));
  }

  private static void forgetIfQuiet(Step step) {
    Target target = Target.of(step);
    if (step.rows().get(ANY) != null
        && target.writers == 0
        && step.hasPassed(KEEP, target.changedAt, TIMER)) {
      forget(step);
    }
  }

  private static void forget(Step step) {
    if (step.rows().get(ANY) != null) {
      step.rows().clear(CHUNKS);
      step.rows().remove(ANY);
      step.rows().remove(ANY_DELETION);
    }
  }
}
