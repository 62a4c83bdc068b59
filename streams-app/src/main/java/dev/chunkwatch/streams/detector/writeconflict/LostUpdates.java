package dev.chunkwatch.streams.detector.writeconflict;

import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.LostBatch;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Suspicion;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.ChunkLineage;
import dev.chunkwatch.streams.projection.content.ChunkRewrites;
import dev.chunkwatch.streams.projection.content.ChunkRewrites.Rewritten;
import dev.chunkwatch.streams.projection.content.ChunkRewrites.Write;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Two read-modify-writes of one chunk or shard overlapped, so one undid the other. It shows as a
 * write that replaced a version other than the one it read, or as a fork in the chunk's {@link
 * ChunkLineage}. No time of day enters into it.
 */
public final class LostUpdates implements Rule {
  static final String KIND = "write-conflict";

  private static final String SLOT = "chunks";
  private static final String FORK_TIMER = "conflict-fork";
  private static final int MAX_NAMED = 100;

  /** How long the other writer's event gets to arrive, and to show that it wrote the same bytes. */
  private static final Duration SUSPECT_TIMEOUT = Duration.ofSeconds(2);

  /** How long a forked chunk must rest, since a write that closes the fork may be on its way. */
  private static final Duration FORK_TIMEOUT = Duration.ofSeconds(10);

  private static final Table<Conflicts> CONFLICTS = new Table<>("conflicts", Conflicts.class);

  /** By chunk: a write that replaced what it had not read, from a writer not heard of yet. */
  private static final Table<Suspect> SUSPECTS = new Table<>("conflict-suspect", Suspect.class);

  record Suspect(Write write, Writer writer, long since) {}

  /** By chunk. */
  private static final Table<Fork> FORKS = new Table<>("conflict-fork", Fork.class);

  /** Set once events are lost, any of which may have closed a fork. */
  private static final Table<Boolean> EVENTS_LOST = new Table<>("conflict-loss", Boolean.class);

  record Fork(List<WriterName> rivals, Writer last, long since) {}

  static final class Conflicts {
    String cause = "";
    @Nullable Writer last;
    final NavigableSet<String> chunks = new TreeSet<>();
    final List<WriterName> writers = new ArrayList<>();

    /** Those of them that no later run has written whole. */
    final NavigableSet<String> unmended = new TreeSet<>();

    /** Those of them that only a fork speaks against. */
    final NavigableSet<String> forked = new TreeSet<>();

    boolean more;
    boolean threads;
    List<Long> shape = List.of();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(Rewritten.class, LostUpdates::compare);
    target.onTimer(KIND, step -> confirmSuspects(step, false));
    target.on(Verified.class, (step, verified) -> noteOutsideEdits(step, verified.verdict()));
    target.on(Verified.class, (step, verified) -> confirmSuspects(step, true));
    target.onTimer(FORK_TIMER, step -> confirmForks(step, false));
    target.on(Verified.class, (step, verified) -> confirmForks(step, true));
    target.onEvent(Drop.class, (step, act) -> step.rows().put(EVENTS_LOST, true));
    target.on(LostBatch.class, (step, gap) -> step.rows().put(EVENTS_LOST, true));
    target.on(ChunkVerdict.class, LostUpdates::learnShape);
    target.on(Replaced.class, (step, renewed) -> dropUnconfirmed(step));
    // A store with a lost update verifies intact, so only writing it anew mends it.
    target.on(Replaced.class, (step, renewed) -> forget(step));
    target.on(Gone.class, (step, gone) -> dropUnconfirmed(step));
    target.follow(CONFLICTS);
    target.follow(EVENTS_LOST);
    target.follow(SUSPECTS, (step, old) -> suspect(step, old.write(), old.writer()));
    target.follow(FORKS, (step, old) -> fork(step, old.rivals(), old.last()));
  }

  private static void dropUnconfirmed(RuleContext step) {
    step.rows().clear(SUSPECTS);
    step.rows().clear(FORKS);
    step.rows().remove(EVENTS_LOST);
  }

  /** Starts a suspect's time-out. */
  private static Suspect suspect(RuleContext step, Write write, Writer writer) {
    step.wakeIn(KIND, SUSPECT_TIMEOUT);
    return new Suspect(write, writer, step.now());
  }

  /** Starts a fork's time-out. */
  private static Fork fork(RuleContext step, List<WriterName> rivals, Writer last) {
    step.wakeIn(FORK_TIMER, FORK_TIMEOUT);
    return new Fork(rivals, last, step.now());
  }

  private static void compare(RuleContext step, Rewritten rewritten) {
    Write write = rewritten.write();
    if (write.ended() == null) {
      return;
    }
    if (write.basedOn() == ChunkRewrites.NO_VERSION) {
      noteRewrite(step, rewritten.key(), rewritten.act().writer());
    }
    List<Write> history = ChunkRewrites.of(step, rewritten.key());
    List<Write> others = history.subList(0, history.size() - 1);
    boolean explained = false;
    for (Write other : others) {
      explained |= other.produced() == write.replaced();
      if (clash(write, other)) {
        addConflict(
            step, rewritten.key(), rewritten.act().writer(), List.of(other.who(), write.who()));
      }
    }
    followFork(step, rewritten);
    Suspect suspect = step.rows().get(SUSPECTS, rewritten.key());
    if (suspect != null && suspect.write().replaced() == write.produced()) {
      step.rows().remove(SUSPECTS, rewritten.key());
    }
    // In place, what was replaced may be another's half-written file, which no event will explain.
    if (write.missedAnUpdate() && !explained && !write.inPlace()) {
      step.rows().put(SUSPECTS, rewritten.key(), suspect(step, write, rewritten.act().writer()));
    }
  }

  private static boolean clash(Write one, Write other) {
    return overwrote(one, other) || overwrote(other, one);
  }

  private static boolean overwrote(Write later, Write earlier) {
    return later.missedAnUpdate()
        && (later.rivals(earlier)
            || (later.replaced() == earlier.produced() && !later.sameBytes(earlier)));
  }

  private static void followFork(RuleContext step, Rewritten rewritten) {
    String chunk = rewritten.key();
    ChunkLineage lineage = rewritten.lineage();
    if (rewritten.forksBefore() > 0 && lineage.forks() == 0) {
      step.rows().remove(FORKS, chunk);
      withdraw(step, chunk);
    } else if (lineage.forks() > rewritten.forksBefore()
        || (lineage.forks() > 0 && step.rows().get(FORKS, chunk) != null)) {
      step.rows().put(FORKS, chunk, fork(step, lineage.rivals(), rewritten.act().writer()));
    }
  }

  private static void confirmForks(RuleContext step, boolean all) {
    step.rows()
        .all(FORKS)
        .forEach(
            (chunk, fork) -> {
              if (all || step.hasPassed(FORK_TIMEOUT, fork.since(), FORK_TIMER)) {
                step.rows().remove(FORKS, chunk);
                confirmFork(step, chunk, fork);
              }
            });
  }

  private static void confirmFork(RuleContext step, String chunk, Fork fork) {
    Conflicts known = step.rows().get(CONFLICTS);
    if (step.rows().get(EVENTS_LOST) != null || (known != null && known.unmended.contains(chunk))) {
      return;
    }
    addConflict(step, chunk, fork.last(), fork.rivals());
    Conflicts conflicts = step.rows().edit(CONFLICTS, Conflicts::new);
    if (conflicts.chunks.contains(chunk)) {
      conflicts.forked.add(chunk);
    }
  }

  /** A write that came late has shown that the writers took turns after all. */
  private static void withdraw(RuleContext step, String chunk) {
    Conflicts known = step.rows().get(CONFLICTS);
    if (known == null || !known.forked.contains(chunk)) {
      return;
    }
    Conflicts conflicts = step.rows().edit(CONFLICTS, Conflicts::new);
    List.of(conflicts.forked, conflicts.chunks, conflicts.unmended)
        .forEach(set -> set.remove(chunk));
    if (conflicts.unmended.isEmpty() && !conflicts.more) {
      forget(step);
    } else {
      raise(step, conflicts);
    }
  }

  private static void confirmSuspects(RuleContext step, boolean all) {
    step.rows()
        .all(SUSPECTS)
        .forEach(
            (chunk, suspect) -> {
              if (all || step.hasPassed(SUSPECT_TIMEOUT, suspect.since(), KIND)) {
                step.rows().remove(SUSPECTS, chunk);
                addConflict(step, chunk, suspect.writer(), List.of(suspect.write().who()));
              }
            });
  }

  private static void addConflict(
      RuleContext step, String chunk, Writer last, List<WriterName> writers) {
    Conflicts conflicts = step.rows().edit(CONFLICTS, Conflicts::new);
    conflicts.forked.remove(chunk);
    if (conflicts.chunks.isEmpty()) {
      conflicts.cause = Long.toString(step.offset());
      step.publish(
          new EngineOutput.RevalidatorWork(step.key(), new ChunkRequest(chunk), last.getUser()));
      step.signal(new Suspicion());
    }
    if (conflicts.chunks.size() >= MAX_NAMED) {
      conflicts.more |= !conflicts.chunks.contains(chunk);
    } else {
      conflicts.last = last;
      conflicts.threads |= writers.size() == 2 && writers.get(0).equals(writers.get(1));
      conflicts.chunks.add(chunk);
      conflicts.unmended.add(chunk);
      writers.stream()
          .distinct()
          .filter(who -> !conflicts.writers.contains(who) && conflicts.writers.size() < MAX_NAMED)
          .forEach(conflicts.writers::add);
    }
    raise(step, conflicts);
  }

  private static void noteRewrite(RuleContext step, String chunk, Writer writer) {
    Conflicts conflicts = step.rows().get(CONFLICTS);
    if (conflicts != null
        && conflicts.last != null
        && !conflicts.last.getRun().equals(writer.getRun())) {
      markRepaired(step, List.of(chunk));
    }
  }

  /** Takes chunks that were written again outside {@code run} for repaired. */
  private static void noteOutsideEdits(RuleContext step, Verdict verdict) {
    if (verdict.getEdited() != null && step.rows().get(CONFLICTS) != null) {
      markRepaired(step, verdict.getEdited().getNames());
    }
  }

  private static void markRepaired(RuleContext step, List<String> chunks) {
    Conflicts conflicts = step.rows().edit(CONFLICTS, Conflicts::new);
    chunks.forEach(conflicts.unmended::remove);
    if (conflicts.unmended.isEmpty() && !conflicts.more) {
      forget(step);
    }
  }

  private static void learnShape(RuleContext step, ChunkVerdict verdict) {
    Conflicts conflicts = step.rows().get(CONFLICTS);
    if (conflicts != null && conflicts.chunks.contains(verdict.getKey())) {
      step.rows().edit(CONFLICTS, Conflicts::new).shape = List.copyOf(verdict.getShape());
      raise(step, conflicts);
    }
  }

  private static void raise(RuleContext step, Conflicts conflicts) {
    String shape =
        conflicts.shape.isEmpty()
            ? "the array's chunks or shards"
            : "the stored chunk shape "
                + conflicts.shape.toString().replace('[', '(').replace(']', ')');
    AlertDraft notice =
        AlertDraft.of(Severity.CRITICAL)
            .about(conflicts.last)
            .summary(
                "Overlapping updates of %s%s (%s) by %s undid one another; the store reads without error, but data is lost."
                    .formatted(
                        conflicts.more ? "more than " : "",
                        Units.count(conflicts.chunks.size(), "chunk"),
                        AlertPhrases.list(conflicts.chunks),
                        (conflicts.threads ? "threads of " : "")
                            + WriterName.listed(conflicts.writers)))
            .advice(
                "The writers' regions do not line up with "
                    + shape
                    + ": align them, or rechunk so that no two writers share a chunk, and write the store again.")
            .evidence("chunks", conflicts.chunks)
            .evidence("more_chunks", conflicts.more)
            .evidence("chunk_shape", conflicts.shape)
            .evidence("writers", WriterName.evidence(conflicts.writers));
    step.alerts().raise(KIND, SLOT, conflicts.cause, notice);
  }

  private static void forget(RuleContext step) {
    if (step.rows().get(CONFLICTS) != null) {
      step.alerts().resolve(KIND, SLOT);
      step.rows().remove(CONFLICTS);
    }
  }
}
