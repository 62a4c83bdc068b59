package dev.chunkwatch.streams.state;

import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.streams.engine.Output;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Asks the revalidator for a target's stamp, which tells without reading the target whether its
 * verdict still holds. A target that was not found has a stamp too, so this also notices its
 * return.
 */
final class Stamps {
  private static final String TIMER = "stamp";

  /** How long an NFS client remembers "no such file". */
  private static final Duration NEGATIVE_CACHE = Duration.ofSeconds(60);

  /** How long a target that was not found is looked for with nobody asking. */
  private static final Duration SEARCH = Duration.ofMinutes(3);

  private static final long MIN_PAUSE_MILLIS = 2000;

  private static final Table<Looks> LOOKS = new Table<>("stamps", Looks.class);

  static final class Looks {
    /** The id of the request that is out. */
    @Nullable String pending;

    /** When the last verdict came, and the last look began. */
    long verdictAt;

    long lookedAt;

    /** The target's count of changes when a check last found something at its path. */
    long foundChanges;
  }

  private Stamps() {}

  static void ask(Step step) {
    Looks looks = edit(step);
    String id = Long.toString(step.offset());
    looks.pending = id;
    looks.lookedAt = step.clock();
    step.publish(new Output.Work(step.key(), new StampRequest(id), Target.of(step).owner()));
  }

  static boolean isPending(Step step) {
    return of(step).pending != null;
  }

  /** Ignores the answer to the request that is out, since a check takes its place. */
  static void cancel(Step step) {
    if (isPending(step)) {
      edit(step).pending = null;
    }
  }

  /** Takes an answer, and returns whether it shows that the verdict may no longer hold. */
  static boolean outdates(Step step, Stamp stamp, @Nullable Verdict verdict) {
    if (!stamp.getRequest().equals(of(step).pending)) {
      return false;
    }
    cancel(step);
    return verdict != null
        && (stamp.getValue() == null || !stamp.getValue().equals(verdict.getStamp()));
  }

  static void noteVerdict(Step step, Verdict verdict) {
    Looks looks = edit(step);
    looks.verdictAt = looks.lookedAt = step.clock();
    if (!verdict.getMissing()) {
      looks.foundChanges = Target.of(step).changes;
    }
  }

  /** Whether to look for a missing target now. The pauses grow; the timer comes after each. */
  static boolean isSearchDue(Step step, Verdict verdict) {
    Looks looks = of(step);
    long searched = looks.lookedAt - looks.verdictAt;
    Duration pause = Duration.ofMillis(Math.max(MIN_PAUSE_MILLIS, searched / 4));
    return verdict.getMissing()
        && searched < SEARCH.toMillis()
        && step.hasPassed(pause, looks.lookedAt, TIMER);
  }

  /** Whether a missing target was written so lately that a cache on another host may hide it. */
  static boolean mayBeHidden(Step step, Verdict verdict) {
    Target target = Target.of(step);
    Looks looks = of(step);
    return verdict.getMissing()
        && step.key().host() == null
        && looks.foundChanges != target.changes
        && looks.lookedAt - target.changedAt < NEGATIVE_CACHE.toMillis();
  }

  private static Looks of(Step step) {
    return Objects.requireNonNullElseGet(step.rows().get(LOOKS), Looks::new);
  }

  private static Looks edit(Step step) {
    return step.rows().edit(LOOKS, Looks::new);
  }
}
