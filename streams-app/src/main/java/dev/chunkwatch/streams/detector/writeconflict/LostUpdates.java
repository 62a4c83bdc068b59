package dev.chunkwatch.streams.detector.writeconflict;

import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.ShippingDelay;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.LostBatch;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Rewritten;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.ChunkLineage;
import dev.chunkwatch.streams.projection.content.ChunkRewrites;
import dev.chunkwatch.streams.projection.content.ChunkRewrites.Write;
import dev.chunkwatch.streams.projection.content.ConflictSearch;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Two read-modify-writes of one chunk or shard overlapped, so one undid the other. It shows as a
 * write that replaced a version other than the one it read, or as a fork in the chunk's {@link
 * ChunkLineage}. No time of day enters into it.
 */
final class LostUpdates {
  private static final String TIMER = "write-conflict";

  private static final String FORK_TIMER = "conflict-fork";

  /** How long the other writer's event gets to arrive, and to show that it wrote the same bytes. */
  private static final Duration SUSPECT_TIMEOUT = ShippingDelay.HOLD.plusSeconds(2);

  /** How long a forked chunk must rest, since a write that closes the fork may be on its way. */
  private static final Duration FORK_TIMEOUT = Duration.ofSeconds(10);

  /** By chunk: a write that replaced what it had not read, from a writer not heard of yet. */
  private static final PrivateTable<Suspect> SUSPECTS =
      new PrivateTable<>("conflict-suspect", Suspect.class);

  record Suspect(Write write, Writer writer, long since) {}

  /** By chunk. */
  private static final PrivateTable<Fork> FORKS = new PrivateTable<>("conflict-fork", Fork.class);

  /** Set once events are lost, any of which may have closed a fork. */
  private static final PrivateTable<Boolean> EVENTS_LOST =
      new PrivateTable<>("conflict-loss", Boolean.class);

  /** {@code parties} are the rivals in full, which release 0.1.0 did not store. */
  record Fork(List<WriterName> rivals, @Nullable List<Writer> parties, Writer last, long since) {}

  private LostUpdates() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Rewritten.class, LostUpdates::compare);
    target.onTimer(TIMER, context -> confirmSuspects(context, false));
    target.on(
        Verified.class, (context, verified) -> confirmSuspects(context, hasNoWriter(context)));
    target.onTimer(FORK_TIMER, context -> confirmForks(context, false));
    target.on(Verified.class, (context, verified) -> confirmForks(context, hasNoWriter(context)));
    target.onEvent(Drop.class, (context, event) -> context.rows().put(EVENTS_LOST, true));
    target.on(LostBatch.class, (context, gap) -> context.rows().put(EVENTS_LOST, true));
    target.on(Replaced.class, (context, replaced) -> dropUnconfirmed(context));
    target.on(Gone.class, (context, gone) -> dropUnconfirmed(context));
    target.follow(EVENTS_LOST);
    target.follow(SUSPECTS, (context, old) -> suspect(context, old.write(), old.writer()));
    target.follow(
        FORKS,
        (context, old) -> fork(context, old.rivals(), old.parties(), old.last(), Duration.ZERO));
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
      DetectorContext context,
      List<WriterName> rivals,
      @Nullable List<Writer> parties,
      Writer last,
      Duration passed) {
    context.wakeIn(FORK_TIMER, FORK_TIMEOUT.minus(passed));
    return new Fork(rivals, parties, last, context.now() - passed.toMillis());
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
        List<WriterName> rivals = List.of(other.who(), write.who());
        ChunkConflicts.add(
            context, rewritten.key(), partiesTo(context, rewritten, rivals), rivals, false);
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

  /** The rivals in full, or the writer at hand if none of them is known any more. */
  private static List<Writer> partiesTo(
      DetectorContext context, Rewritten rewritten, List<WriterName> rivals) {
    List<Writer> known = ChunkRewrites.writers(context, rivals);
    return known.isEmpty() ? List.of(rewritten.writer()) : known;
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
      ChunkConflicts.withdrawFork(context, chunk);
    } else if (lineage.forks() > rewritten.forksBefore()
        || (lineage.forks() > 0 && context.rows().get(FORKS, chunk) != null)) {
      Duration age = ageOf(context, rewritten.write());
      List<Writer> parties = partiesTo(context, rewritten, lineage.rivals());
      context
          .rows()
          .put(FORKS, chunk, fork(context, lineage.rivals(), parties, rewritten.writer(), age));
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
    if (context.rows().get(EVENTS_LOST) == null) {
      List<Writer> parties = Objects.requireNonNullElse(fork.parties(), List.of(fork.last()));
      ChunkConflicts.add(context, chunk, parties, fork.rivals(), true);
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
                ChunkConflicts.add(
                    context,
                    chunk,
                    List.of(suspect.writer()),
                    List.of(suspect.write().who()),
                    false);
              }
            });
  }
}
