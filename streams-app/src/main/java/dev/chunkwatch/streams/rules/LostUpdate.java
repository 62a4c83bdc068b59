package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Output;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.rules.Rewrites.Rewritten;
import dev.chunkwatch.streams.rules.Rewrites.Write;
import dev.chunkwatch.streams.state.Signal.Renewed;
import dev.chunkwatch.streams.state.Signal.Suspicion;
import dev.chunkwatch.streams.state.Signal.Verified;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Two read-modify-writes of one chunk or shard overlapped, so one undid the other. It shows as two
 * writes based on one version, or as a write that replaced a version other than the one it read. No
 * time of day enters into it.
 */
public final class LostUpdate implements Rule {
  static final String KIND = "write-conflict";

  private static final String SLOT = "chunks";
  private static final int MOST_NAMED = 100;

  /** How long the other writer's event gets to arrive, and to show that it wrote the same bytes. */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private static final Table<Conflicts> CONFLICTS = new Table<>("conflicts", Conflicts.class);

  /** By chunk: a write that replaced what it had not read, from a writer not heard of yet. */
  private static final Table<Suspect> SUSPECTS = new Table<>("conflict-suspect", Suspect.class);

  record Suspect(Write write, Writer writer, long since) {}

  static final class Conflicts {
    String cause = "";
    @Nullable Writer last;
    final NavigableSet<String> chunks = new TreeSet<>();
    final List<Who> writers = new ArrayList<>();

    /** Those of them that no later run has written whole. */
    final NavigableSet<String> unmended = new TreeSet<>();

    boolean more;
    boolean threads;
    List<Long> shape = List.of();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.on(Rewritten.class, LostUpdate::compare);
    target.onTimer(KIND, step -> convictSuspects(step, false));
    target.on(Verified.class, (step, verified) -> convictSuspects(step, true));
    target.on(ChunkVerdict.class, LostUpdate::learnShape);
    target.follow(CONFLICTS);
    target.follow(SUSPECTS, (step, old) -> new Suspect(old.write(), old.writer(), step.clock()));
    // A store with a lost update verifies intact, so only writing it anew mends it.
    target.on(Renewed.class, (step, renewed) -> forget(step));
  }

  private static void compare(Step step, Rewritten rewritten) {
    Write write = rewritten.write();
    if (write.ended() == null) {
      return;
    }
    if (write.basedOn() == Rewrites.NO_VERSION) {
      mend(step, rewritten.key(), rewritten.act().writer());
    }
    List<Write> history = Rewrites.of(step, rewritten.key());
    List<Write> others = history.subList(0, history.size() - 1);
    boolean explained = false;
    for (Write other : others) {
      explained |= other.produced() == write.replaced();
      if (clash(write, other, others) && !sameBytes(write, other)) {
        convict(step, rewritten.key(), rewritten.act().writer(), List.of(other.who(), write.who()));
      }
    }
    Suspect suspect = step.rows().get(SUSPECTS, rewritten.key());
    if (suspect != null && suspect.write().replaced() == write.produced()) {
      step.rows().remove(SUSPECTS, rewritten.key());
    }
    // In place, what was replaced may be another's half-written file, which no event will explain.
    if (missedAnUpdate(write) && !explained && !write.inPlace()) {
      step.rows()
          .put(
              SUSPECTS,
              rewritten.key(),
              new Suspect(write, rewritten.act().writer(), step.clock()));
      step.wakeIn(KIND, PATIENCE);
    }
  }

  private static boolean clash(Write one, Write other, List<Write> history) {
    if (overwrote(one, other) || overwrote(other, one)) {
      return true;
    }
    if (one.basedOn() == Rewrites.NO_VERSION || one.basedOn() != other.basedOn()) {
      return false;
    }
    // A version can come again, and is then no common ancestor: a chunk is absent anew after each
    // deletion, and where times are coarse a reused inode gives an old version back.
    boolean absent = one.basedOn() == Rewrites.ABSENT;
    return history.stream()
        .dropWhile(write -> !absent && !write.equals(other))
        .noneMatch(write -> write.produced() == one.basedOn());
  }

  private static boolean overwrote(Write later, Write earlier) {
    return missedAnUpdate(later) && later.replaced() == earlier.produced();
  }

  private static boolean missedAnUpdate(Write write) {
    return write.basedOn() != Rewrites.NO_VERSION
        && write.replaced() != Rewrites.NO_VERSION
        && write.replaced() != write.basedOn();
  }

  /** Nothing is lost when tasks each rewrite a shared coordinate with the values it had. */
  private static boolean sameBytes(Write one, Write other) {
    return (one.produced() == Rewrites.ABSENT && other.produced() == Rewrites.ABSENT)
        || (one.digest() != null && one.digest().equals(other.digest()));
  }

  private static void convictSuspects(Step step, boolean all) {
    step.rows()
        .all(SUSPECTS)
        .forEach(
            (chunk, suspect) -> {
              if (all || step.hasPassed(PATIENCE, suspect.since(), KIND)) {
                step.rows().remove(SUSPECTS, chunk);
                convict(step, chunk, suspect.writer(), List.of(suspect.write().who()));
              }
            });
  }

  private static void convict(Step step, String chunk, Writer last, List<Who> writers) {
    Conflicts conflicts = step.rows().edit(CONFLICTS, Conflicts::new);
    if (conflicts.chunks.isEmpty()) {
      conflicts.cause = Long.toString(step.offset());
      step.publish(new Output.Work(step.key(), new ChunkRequest(chunk), last.getUser()));
      step.signal(new Suspicion());
    }
    if (conflicts.chunks.size() >= MOST_NAMED) {
      conflicts.more |= !conflicts.chunks.contains(chunk);
    } else {
      conflicts.last = last;
      conflicts.threads |= writers.size() == 2 && writers.get(0).equals(writers.get(1));
      conflicts.chunks.add(chunk);
      conflicts.unmended.add(chunk);
      writers.stream()
          .distinct()
          .filter(who -> !conflicts.writers.contains(who) && conflicts.writers.size() < MOST_NAMED)
          .forEach(conflicts.writers::add);
    }
    raise(step, conflicts);
  }

  private static void mend(Step step, String chunk, Writer writer) {
    Conflicts conflicts = step.rows().get(CONFLICTS);
    if (conflicts != null
        && conflicts.last != null
        && !conflicts.last.getRun().equals(writer.getRun())) {
      step.rows().edit(CONFLICTS, Conflicts::new).unmended.remove(chunk);
      if (conflicts.unmended.isEmpty() && !conflicts.more) {
        forget(step);
      }
    }
  }

  private static void learnShape(Step step, ChunkVerdict verdict) {
    Conflicts conflicts = step.rows().get(CONFLICTS);
    if (conflicts != null && conflicts.chunks.contains(verdict.getKey())) {
      step.rows().edit(CONFLICTS, Conflicts::new).shape = List.copyOf(verdict.getShape());
      raise(step, conflicts);
    }
  }

  private static void raise(Step step, Conflicts conflicts) {
    String shape =
        conflicts.shape.isEmpty()
            ? "the array's chunks or shards"
            : "the stored chunk shape "
                + conflicts.shape.toString().replace('[', '(').replace(']', ')');
    Notice notice =
        Notice.of(Severity.CRITICAL)
            .about(conflicts.last)
            .summary(
                "Overlapping updates of %s%s (%s) by %s undid one another; the store reads without error, but data is lost."
                    .formatted(
                        conflicts.more ? "more than " : "",
                        Units.count(conflicts.chunks.size(), "chunk"),
                        Words.list(conflicts.chunks),
                        (conflicts.threads ? "threads of " : "") + Who.names(conflicts.writers)))
            .advice(
                "The writers' regions do not line up with "
                    + shape
                    + ": align them, or rechunk so that no two writers share a chunk, and write the store again.")
            .evidence("chunks", conflicts.chunks)
            .evidence("more_chunks", conflicts.more)
            .evidence("chunk_shape", conflicts.shape)
            .evidence("writers", Who.evidence(conflicts.writers));
    step.alerts().raise(KIND, SLOT, conflicts.cause, notice);
  }

  private static void forget(Step step) {
    if (step.rows().get(CONFLICTS) != null) {
      step.alerts().resolve(KIND, SLOT);
      step.rows().remove(CONFLICTS);
    }
  }
}
