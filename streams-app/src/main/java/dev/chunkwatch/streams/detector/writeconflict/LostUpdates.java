package dev.chunkwatch.streams.detector.writeconflict;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.ShippingDelay;
import dev.chunkwatch.schemas.ShortVersions;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.LostBatch;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Rewritten;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.ChunkLineage;
import dev.chunkwatch.streams.projection.content.ChunkRewrites;
import dev.chunkwatch.streams.projection.content.ChunkRewrites.Write;
import dev.chunkwatch.streams.projection.content.ConflictSearch;
import dev.chunkwatch.streams.projection.file.TargetSizes;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Two read-modify-writes of one chunk or shard overlapped, so one undid the other. It shows as a
 * write that replaced a version other than the one it read, or as a fork in the chunk's {@link
 * ChunkLineage}. No time of day enters into it.
 */
final class LostUpdates {
  private static final String TIMER = "write-conflict";

  private static final String SLOT = "chunks";
  private static final String FORK_TIMER = "conflict-fork";
  private static final int MAX_NAMED = 100;

  /** How long the other writer's event gets to arrive, and to show that it wrote the same bytes. */
  private static final Duration SUSPECT_TIMEOUT = ShippingDelay.HOLD.plusSeconds(2);

  /** How long a forked chunk must rest, since a write that closes the fork may be on its way. */
  private static final Duration FORK_TIMEOUT = Duration.ofSeconds(10);

  private static final PrivateTable<Conflicts> CONFLICTS =
      new PrivateTable<>("conflicts", Conflicts.class);

  /** By chunk: a write that replaced what it had not read, from a writer not heard of yet. */
  private static final PrivateTable<Suspect> SUSPECTS =
      new PrivateTable<>("conflict-suspect", Suspect.class);

  record Suspect(Write write, Writer writer, long since) {}

  /** By chunk. */
  private static final PrivateTable<Fork> FORKS = new PrivateTable<>("conflict-fork", Fork.class);

  /** Set once events are lost, any of which may have closed a fork. */
  private static final PrivateTable<Boolean> EVENTS_LOST =
      new PrivateTable<>("conflict-loss", Boolean.class);

  record Fork(List<WriterName> rivals, Writer last, long since) {}

  static final class Conflicts {
    String cause = "";
    @Nullable Writer last;
    final NavigableSet<String> chunks = new TreeSet<>();
    final List<WriterName> writers = new ArrayList<>();

    /** Those of them that no later run has written whole. */
    @JsonProperty("unmended")
    final NavigableSet<String> unrepaired = new TreeSet<>();

    /** Those of them for which a fork is the only evidence. */
    final NavigableSet<String> forked = new TreeSet<>();

    boolean more;
    boolean threads;
    List<Long> shape = List.of();
  }

  private LostUpdates() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Rewritten.class, LostUpdates::compare);
    target.onEvent(ChunkWrite.class, LostUpdates::noteWrite);
    target.onEvent(ChunkRemove.class, LostUpdates::noteFill);
    target.onTimer(TIMER, context -> confirmSuspects(context, false));
    target.on(Verified.class, (context, verified) -> noteOutsideEdits(context, verified.verdict()));
    target.on(
        Verified.class, (context, verified) -> confirmSuspects(context, hasNoWriter(context)));
    target.onTimer(FORK_TIMER, context -> confirmForks(context, false));
    target.on(Verified.class, (context, verified) -> confirmForks(context, hasNoWriter(context)));
    target.on(Verified.class, (context, verified) -> showSize(context));
    target.onEvent(Drop.class, (context, event) -> context.rows().put(EVENTS_LOST, true));
    target.on(LostBatch.class, (context, gap) -> context.rows().put(EVENTS_LOST, true));
    target.on(ChunkVerdict.class, LostUpdates::learnShape);
    target.on(Replaced.class, (context, replaced) -> dropUnconfirmed(context));
    // A store with a lost update verifies intact, so only writing it anew repairs it.
    target.on(
        Replaced.class, (context, replaced) -> forget(context, "The store was written anew."));
    target.on(Gone.class, (context, gone) -> dropUnconfirmed(context));
    target.follow(CONFLICTS);
    target.on(Signal.Substituted.class, (context, substituted) -> context.rows().remove(CONFLICTS));
    target.follow(EVENTS_LOST);
    target.follow(SUSPECTS, (context, old) -> suspect(context, old.write(), old.writer()));
    target.follow(FORKS, (context, old) -> fork(context, old.rivals(), old.last(), Duration.ZERO));
  }

  /** Whether every write has arrived. A live writer's agent may still hold some. */
  private static boolean hasNoWriter(DetectorContext context) {
    return TrackedTarget.of(context).writers() == 0;
  }

  private static void dropUnconfirmed(DetectorContext context) {
    context.rows().clear(SUSPECTS);
    context.rows().clear(FORKS);
    context.rows().remove(EVENTS_LOST);
  }

  /** Starts a suspect's time-out. */
  private static Suspect suspect(DetectorContext context, Write write, Writer writer) {
    context.wakeIn(TIMER, SUSPECT_TIMEOUT);
    return new Suspect(write, writer, context.now());
  }

  /** Starts a fork's time-out. */
  private static Fork fork(
      DetectorContext context, List<WriterName> rivals, Writer last, Duration passed) {
    context.wakeIn(FORK_TIMER, FORK_TIMEOUT.minus(passed));
    return new Fork(rivals, last, context.now() - passed.toMillis());
  }

  /** How long a write has been in the log, up to the time that the search for forks takes. */
  private static Duration ageOf(DetectorContext context, Write write) {
    long age = context.timestamp().toEpochMilli() - Objects.requireNonNull(write.ended()).latest();
    return Duration.ofMillis(Math.max(0, Math.min(age, ConflictSearch.INTERVAL.toMillis())));
  }

  private static void compare(DetectorContext context, Rewritten rewritten) {
    Write write = rewritten.write();
    if (write.ended() == null) {
      return;
    }
    List<Write> history = ChunkRewrites.of(context, rewritten.key());
    List<Write> others = history.subList(0, history.size() - 1);
    boolean explained = false;
    for (Write other : others) {
      explained |= other.produced() == write.replaced();
      if (clash(write, other)) {
        addConflict(
            context, rewritten.key(), rewritten.writer(), List.of(other.who(), write.who()));
      }
    }
    followFork(context, rewritten);
    Suspect suspect = context.rows().get(SUSPECTS, rewritten.key());
    if (suspect != null && suspect.write().replaced() == write.produced()) {
      context.rows().remove(SUSPECTS, rewritten.key());
    }
    // In place, what was replaced may be another's half-written file, which no event will explain.
    if (write.missedAnUpdate() && !explained && !write.inPlace()) {
      context.rows().put(SUSPECTS, rewritten.key(), suspect(context, write, rewritten.writer()));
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

  private static void followFork(DetectorContext context, Rewritten rewritten) {
    String chunk = rewritten.key();
    ChunkLineage lineage = rewritten.lineage();
    if (rewritten.forksBefore() > 0 && lineage.forks() == 0) {
      context.rows().remove(FORKS, chunk);
      withdraw(context, chunk);
    } else if (lineage.forks() > rewritten.forksBefore()
        || (lineage.forks() > 0 && context.rows().get(FORKS, chunk) != null)) {
      Duration age = ageOf(context, rewritten.write());
      context.rows().put(FORKS, chunk, fork(context, lineage.rivals(), rewritten.writer(), age));
    }
  }

  private static void confirmForks(DetectorContext context, boolean all) {
    context
        .rows()
        .all(FORKS)
        .forEach(
            (chunk, fork) -> {
              if (all || context.hasPassed(FORK_TIMEOUT, fork.since(), FORK_TIMER)) {
                context.rows().remove(FORKS, chunk);
                confirmFork(context, chunk, fork);
              }
            });
  }

  private static void confirmFork(DetectorContext context, String chunk, Fork fork) {
    Conflicts known = context.rows().get(CONFLICTS);
    if (context.rows().get(EVENTS_LOST) != null
        || (known != null && known.unrepaired.contains(chunk))) {
      return;
    }
    addConflict(context, chunk, fork.last(), fork.rivals());
    Conflicts conflicts = context.rows().edit(CONFLICTS, Conflicts::new);
    if (conflicts.chunks.contains(chunk)) {
      conflicts.forked.add(chunk);
    }
  }

  /** A write that came late has shown that the writers took turns after all. */
  private static void withdraw(DetectorContext context, String chunk) {
    Conflicts known = context.rows().get(CONFLICTS);
    if (known == null || !known.forked.contains(chunk)) {
      return;
    }
    Conflicts conflicts = context.rows().edit(CONFLICTS, Conflicts::new);
    List.of(conflicts.forked, conflicts.chunks, conflicts.unrepaired)
        .forEach(set -> set.remove(chunk));
    if (conflicts.unrepaired.isEmpty() && !conflicts.more) {
      context.alerts().resolveHarmless(SLOT, "Late events show that the writers took turns.");
      context.rows().remove(CONFLICTS);
    } else {
      raise(context, conflicts);
    }
  }

  private static void confirmSuspects(DetectorContext context, boolean all) {
    context
        .rows()
        .all(SUSPECTS)
        .forEach(
            (chunk, suspect) -> {
              if (all || context.hasPassed(SUSPECT_TIMEOUT, suspect.since(), TIMER)) {
                context.rows().remove(SUSPECTS, chunk);
                addConflict(context, chunk, suspect.writer(), List.of(suspect.write().who()));
              }
            });
  }

  private static void addConflict(
      DetectorContext context, String chunk, Writer last, List<WriterName> writers) {
    Conflicts conflicts = context.rows().edit(CONFLICTS, Conflicts::new);
    conflicts.forked.remove(chunk);
    if (conflicts.chunks.isEmpty()) {
      conflicts.cause = Long.toString(context.offset());
      context.askRevalidator(new ChunkRequest(chunk), last);
      context.requestCheck();
    }
    if (conflicts.chunks.size() >= MAX_NAMED) {
      conflicts.more |= !conflicts.chunks.contains(chunk);
    } else {
      conflicts.last = last;
      conflicts.threads |= writers.size() == 2 && writers.get(0).equals(writers.get(1));
      conflicts.chunks.add(chunk);
      conflicts.unrepaired.add(chunk);
      writers.stream()
          .distinct()
          .filter(who -> !conflicts.writers.contains(who) && conflicts.writers.size() < MAX_NAMED)
          .forEach(conflicts.writers::add);
    }
    raise(context, conflicts);
  }

  private static void noteWrite(DetectorContext context, WriterEvent<ChunkWrite> event) {
    if (event.body().getBasedOn() == ShortVersions.UNKNOWN) {
      noteRewrite(context, event.body().getKey(), event.writer());
    }
  }

  /** A library writes the fill value by removing the chunk. */
  private static void noteFill(DetectorContext context, WriterEvent<ChunkRemove> event) {
    String chunk = event.body().getKey();
    if (event.body().getBasedOn() == ShortVersions.UNKNOWN
        && !ChunkRewrites.of(context, chunk).isEmpty()) {
      noteRewrite(context, chunk, event.writer());
    }
  }

  private static void noteRewrite(DetectorContext context, String chunk, Writer writer) {
    Conflicts conflicts = context.rows().get(CONFLICTS);
    if (conflicts != null
        && conflicts.last != null
        && !conflicts.last.getRun().equals(writer.getRun())) {
      markRepaired(context, List.of(chunk));
    }
  }

  /** Takes chunks that were written again outside {@code run} for repaired. */
  private static void noteOutsideEdits(DetectorContext context, Verdict verdict) {
    if (verdict.getEdited() != null && context.rows().get(CONFLICTS) != null) {
      markRepaired(context, verdict.getEdited().getNames());
    }
  }

  private static void markRepaired(DetectorContext context, List<String> chunks) {
    Conflicts conflicts = context.rows().edit(CONFLICTS, Conflicts::new);
    chunks.forEach(conflicts.unrepaired::remove);
    if (conflicts.unrepaired.isEmpty() && !conflicts.more) {
      forget(context, "The chunks were written again.");
    }
  }

  /** The first verdict tells how large the chunks are. */
  private static void showSize(DetectorContext context) {
    Conflicts conflicts = context.rows().get(CONFLICTS);
    if (conflicts != null && context.alerts().isFiring(SLOT)) {
      raise(context, conflicts);
    }
  }

  private static void learnShape(DetectorContext context, ChunkVerdict verdict) {
    Conflicts conflicts = context.rows().get(CONFLICTS);
    if (conflicts != null && conflicts.chunks.contains(verdict.getKey())) {
      context.rows().edit(CONFLICTS, Conflicts::new).shape = List.copyOf(verdict.getShape());
      raise(context, conflicts);
    }
  }

  private static void raise(DetectorContext context, Conflicts conflicts) {
    String shape =
        conflicts.shape.isEmpty()
            ? "the array's chunks or shards"
            : "the stored chunk shape "
                + conflicts.shape.toString().replace('[', '(').replace(']', ')');
    AlertDraft draft =
        AlertDraft.of(Severity.CRITICAL)
            .about(conflicts.last)
            .occurrence(conflicts.chunks)
            .atRisk(TargetSizes.ofChunks(context, conflicts.chunks.size()))
            .summary(
                "Overlapping updates of %s%s (%s) by %s undid one another; the store reads without error, but data is lost."
                    .formatted(
                        conflicts.more ? "more than " : "",
                        Units.count(conflicts.chunks.size(), "chunk"),
                        AlertPhrases.list(conflicts.chunks),
                        (conflicts.threads ? "threads of " : "")
                            + AlertPhrases.writers(conflicts.writers)))
            .advice(
                "The writers' regions do not line up with "
                    + shape
                    + ": align them, or rechunk so that no two writers share a chunk, and write the store again.")
            .evidence("chunks", conflicts.chunks)
            .evidence("more_chunks", conflicts.more)
            .evidence("chunk_shape", conflicts.shape)
            .evidence("writers", WriterName.evidence(conflicts.writers));
    context.alerts().raise(SLOT, conflicts.cause, draft);
  }

  private static void forget(DetectorContext context, String reason) {
    if (context.rows().get(CONFLICTS) != null) {
      context.alerts().resolve(SLOT, reason);
      context.rows().remove(CONFLICTS);
    }
  }
}
