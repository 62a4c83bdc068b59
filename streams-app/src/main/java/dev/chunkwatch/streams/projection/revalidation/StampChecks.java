package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Asks the revalidator for a target's stamp, which tells without reading the target whether its
 * verdict still holds. A target that was not found has a stamp too, so this also notices its
 * return.
 */
final class StampChecks {
  private static final String TIMER = "stamp";

  /** How long an NFS client remembers "no such file". */
  private static final Duration NEGATIVE_CACHE = Duration.ofSeconds(60);

  /** How long a target that was not found is looked for with nobody asking. */
  private static final Duration SEARCH = Duration.ofMinutes(3);

  private static final long MIN_PAUSE_MILLIS = 2000;

  private static final Table<StampState> STATE = new Table<>("stamps", StampState.class);

  static final class StampState {
    /** The id of the unanswered request. */
    @Nullable String pending;

    /** When the last verdict came, and the last stamp was requested. */
    long verdictAt;

    long lookedAt;

    /** The target's count of changes when a check last found something at its path. */
    long foundChanges;
  }

  private StampChecks() {}

  static void ask(ProjectionContext context) {
    StampState state = edit(context);
    String id = Long.toString(context.offset());
    state.pending = id;
    state.lookedAt = context.now();
    Readers.ask(context, new StampRequest(id));
  }

  static boolean isPending(ProjectionContext context) {
    return of(context).pending != null;
  }

  /** Ignores the answer to the open request, since a check takes its place. */
  static void cancel(ProjectionContext context) {
    if (isPending(context)) {
      edit(context).pending = null;
    }
  }

  /** Takes an answer, and returns whether it shows that the verdict may no longer hold. */
  static boolean outdates(ProjectionContext context, Stamp stamp, @Nullable Verdict verdict) {
    if (!stamp.getRequest().equals(of(context).pending)) {
      return false;
    }
    cancel(context);
    return verdict != null
        && (stamp.getValue() == null || !stamp.getValue().equals(verdict.getStamp()));
  }

  static void noteVerdict(ProjectionContext context, Verdict verdict) {
    StampState state = edit(context);
    state.verdictAt = state.lookedAt = context.now();
    if (!verdict.getMissing()) {
      state.foundChanges = TrackedTarget.of(context).changes();
    }
  }

  /** Whether to look for a missing target now. The pauses grow; the timer fires after each. */
  static boolean isSearchDue(ProjectionContext context, Verdict verdict) {
    StampState state = of(context);
    long searched = state.lookedAt - state.verdictAt;
    Duration pause = Duration.ofMillis(Math.max(MIN_PAUSE_MILLIS, searched / 4));
    return verdict.getMissing()
        && searched < SEARCH.toMillis()
        && context.hasPassed(pause, state.lookedAt, TIMER);
  }

  /** Whether a missing target was written so lately that a cache on another host may hide it. */
  static boolean mayBeHidden(ProjectionContext context, Verdict verdict) {
    TrackedTarget target = TrackedTarget.of(context);
    StampState state = of(context);
    return verdict.getMissing()
        && context.key().host() == null
        && state.foundChanges != target.changes()
        && state.lookedAt - target.changedAt() < NEGATIVE_CACHE.toMillis();
  }

  private static StampState of(ProjectionContext context) {
    return Objects.requireNonNullElseGet(context.rows().get(STATE), StampState::new);
  }

  private static StampState edit(ProjectionContext context) {
    return context.rows().edit(STATE, StampState::new);
  }
}
