package dev.chunkwatch.streams.publish;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.LogSpan;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.Watch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.FiringAlerts;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Expiry;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Publishes where each job's history lies in the log, so that a replay can seek to it and stop
 * after it. Every key speaks for itself: it has a {@link LogSpan} for each job that it has heard
 * from or raised an alert about.
 */
public final class LogSpanPublisher implements Rule {
  /** Stands for the job of a target that was checked and never written. */
  private static final String NO_JOB = "";

  private static final String MARK = "span ";

  /** A span ends this far ahead, or by a share of its age, and so is seldom written again. */
  private static final Duration MIN_SLACK = Duration.ofMinutes(1);

  private static final int AGE_PER_SLACK = 8;

  private static final Table<Origin> ORIGIN = new Table<>("origin", Origin.class);

  /** By job. */
  private static final Table<Span> SPANS = new Table<>("span", Span.class);

  private static final Table<Long> PRUNED = new Table<>("spans-pruned", Long.class);

  /** The key's first record, and the timestamp of the tick before it. */
  record Origin(long offset, long tickedAt) {}

  /** Times are the broker's, but for {@code notedAt}, which is by the log's clock. */
  record Span(long first, long from, long began, long until, long notedAt) {}

  /** Where in the jobs topic a span is. */
  public static String recordKey(String job, Key key) {
    return Topics.jobTargetKey(job, MARK + key);
  }

  /** The key of the log that a key of the jobs topic gives a span of, if it does. */
  public static Optional<Key> spanned(String recordKey) {
    int start = recordKey.indexOf('\0') + 1;
    return start > 0 && recordKey.startsWith(MARK, start)
        ? Optional.of(Key.parse(recordKey.substring(start + MARK.length())))
        : Optional.empty();
  }

  /** A node or a mount serves job after job, and its rules soon forget each. */
  public static boolean isShared(Key key) {
    return key.kind() == Key.Kind.NODE || key.kind() == Key.Kind.MOUNT;
  }

  @Override
  public void register(Reactions reactions) {
    for (Key.Kind kind : EnumSet.complementOf(EnumSet.of(Key.Kind.CLOCK))) {
      reactions
          .of(kind)
          .on(Batch.class, (step, batch) -> note(step, JobId.text(batch.getWriter())));
      reactions.of(kind).on(RuleContext.Last.class, (step, last) -> noteAlerts(step));
      reactions
          .of(kind)
          .on(FiringAlerts.JobChanged.class, (step, moved) -> note(step, moved.fromJob()));
      reactions.of(kind).on(Signal.Expiring.class, (step, e) -> withdraw(step, span -> true));
    }
    reactions
        .of(Key.Kind.NODE)
        .on(Watch.class, (step, watch) -> note(step, JobId.text(watch.getWriter())));
    reactions
        .of(Key.Kind.JOB)
        .on(NodeChange.class, (step, change) -> note(step, step.key().name()));
    reactions.of(Key.Kind.JOB).on(NodePause.class, (step, pause) -> note(step, step.key().name()));
    reactions.of(Key.Kind.TARGET).on(Signal.Verified.class, (step, verified) -> noteVerdict(step));
  }

  private static void noteVerdict(RuleContext step) {
    Writer writer = TrackedTarget.of(step).lastWriter;
    note(step, writer == null ? NO_JOB : JobId.text(writer));
  }

  private static void noteAlerts(RuleContext step) {
    origin(step);
    for (Alert alert : step.changedAlerts()) {
      note(step, JobId.of(alert).map(JobId::toString).orElse(NO_JOB));
    }
  }

  private static void note(RuleContext step, String job) {
    long now = step.timestamp().toEpochMilli();
    Span old = step.rows().get(SPANS, job);
    if (old != null && now <= old.until()) {
      return;
    }
    Origin origin = origin(step);
    if (old == null) {
      prune(step);
      long from = isShared(step.key()) ? step.tickedAt().toEpochMilli() : origin.tickedAt();
      old = new Span(step.offset(), from, now, now, step.now());
    }
    long until = now + Math.max(MIN_SLACK.toMillis(), (now - old.began()) / AGE_PER_SLACK);
    step.rows().put(SPANS, job, new Span(old.first(), old.from(), old.began(), until, step.now()));
    publish(
        step,
        job,
        new LogSpan(
            step.key().toString(),
            origin.offset(),
            old.first(),
            Instant.ofEpochMilli(old.from()),
            Instant.ofEpochMilli(until)));
  }

  private static Origin origin(RuleContext step) {
    Origin origin = step.rows().get(ORIGIN);
    if (origin == null) {
      origin = new Origin(step.offset(), step.tickedAt().toEpochMilli());
      step.rows().put(ORIGIN, origin);
      step.rows().put(PRUNED, step.now());
    }
    return origin;
  }

  /** A key that stays in use never expires, so its spans do. */
  private static void prune(RuleContext step) {
    long cutOff = step.now() - step.setting(Expiry.RETENTION).toMillis();
    if (Objects.requireNonNull(step.rows().get(PRUNED)) < cutOff) {
      step.rows().put(PRUNED, step.now());
      withdraw(step, span -> span.notedAt() < cutOff);
    }
  }

  private static void withdraw(RuleContext step, Predicate<Span> old) {
    step.rows()
        .all(SPANS)
        .forEach(
            (job, span) -> {
              if (old.test(span)) {
                step.rows().remove(SPANS, job);
                publish(step, job, null);
              }
            });
  }

  private static void publish(RuleContext step, String job, @Nullable LogSpan span) {
    step.publish(new EngineOutput.JobChange(recordKey(job, step.key()), span));
  }
}
