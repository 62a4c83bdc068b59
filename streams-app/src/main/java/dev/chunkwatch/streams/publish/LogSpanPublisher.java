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
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Publisher;
import dev.chunkwatch.streams.engine.PublisherContext;
import dev.chunkwatch.streams.engine.Reactions;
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
 * after it. Each key publishes its own {@link LogSpan} for each job that it has heard from or
 * raised an alert about.
 */
public final class LogSpanPublisher implements Publisher {
  /** Stands for the job of a target that was checked and never written. */
  private static final String NO_JOB = "";

  private static final String MARK = "span ";

  /**
   * A span ends this far in the future, or further if it is old, so that it is seldom rewritten.
   */
  private static final Duration MIN_SLACK = Duration.ofMinutes(1);

  private static final int AGE_PER_SLACK = 8;

  private static final PrivateTable<Origin> ORIGIN = new PrivateTable<>("origin", Origin.class);

  /** By job. */
  private static final PrivateTable<Span> SPANS = new PrivateTable<>("span", Span.class);

  private static final PrivateTable<Long> PRUNED = new PrivateTable<>("spans-pruned", Long.class);

  /** The key's first record, and the timestamp of the tick before it. */
  record Origin(long offset, long tickedAt) {}

  /** Times are the broker's, except {@code notedAt}, which is by {@code now()}. */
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

  /** Whether the key serves job after job. Its rules then need no history from before a job. */
  public static boolean isShared(Key key) {
    return key.kind() == Key.Kind.NODE || key.kind() == Key.Kind.MOUNT;
  }

  @Override
  public void register(Reactions<PublisherContext> reactions) {
    for (Key.Kind kind : EnumSet.complementOf(EnumSet.of(Key.Kind.CLOCK, Key.Kind.SILENCE))) {
      reactions
          .of(kind)
          .on(Batch.class, (context, batch) -> note(context, context.jobOf(batch.getWriter())));
      reactions.of(kind).on(EngineSignal.BeforeCommit.class, (context, end) -> noteAlerts(context));

      reactions
          .of(kind)
          .on(Signal.Expiring.class, (context, expiring) -> withdraw(context, span -> true));
    }
    reactions
        .of(Key.Kind.NODE)
        .on(Watch.class, (context, watch) -> note(context, JobId.text(watch.getWriter())));
    reactions
        .of(Key.Kind.JOB)
        .on(NodeChange.class, (context, change) -> note(context, context.key().name()));
    reactions
        .of(Key.Kind.JOB)
        .on(NodePause.class, (context, pause) -> note(context, context.key().name()));
    reactions
        .of(Key.Kind.TARGET)
        .on(Signal.Verified.class, (context, verified) -> noteVerdict(context));
  }

  private static void noteVerdict(PublisherContext context) {
    Writer writer = TrackedTarget.of(context).lastWriter();
    note(context, writer == null ? NO_JOB : JobId.text(writer));
  }

  private static void noteAlerts(PublisherContext context) {
    origin(context);
    context.formerJobsOfAlerts().forEach(job -> note(context, job.toString()));
    for (Alert alert : context.changedAlerts()) {
      note(context, JobId.of(alert).map(JobId::toString).orElse(NO_JOB));
    }
  }

  private static void note(PublisherContext context, String job) {
    long now = context.timestamp().toEpochMilli();
    Span old = context.rows().get(SPANS, job);
    if (old != null && now <= old.until()) {
      return;
    }
    Origin origin = origin(context);
    if (old == null) {
      prune(context);
      long from = isShared(context.key()) ? context.tickedAt().toEpochMilli() : origin.tickedAt();
      old = new Span(context.offset(), from, now, now, context.now());
    }
    long until = now + Math.max(MIN_SLACK.toMillis(), (now - old.began()) / AGE_PER_SLACK);
    context
        .rows()
        .put(SPANS, job, new Span(old.first(), old.from(), old.began(), until, context.now()));
    publish(
        context,
        job,
        new LogSpan(
            context.key().toString(),
            origin.offset(),
            old.first(),
            Instant.ofEpochMilli(old.from()),
            Instant.ofEpochMilli(until)));
  }

  private static Origin origin(PublisherContext context) {
    Origin origin = context.rows().get(ORIGIN);
    if (origin == null) {
      origin = new Origin(context.offset(), context.tickedAt().toEpochMilli());
      context.rows().put(ORIGIN, origin);
      context.rows().put(PRUNED, context.now());
    }
    return origin;
  }

  /** Withdraws old spans, because a key that stays in use never expires. */
  private static void prune(PublisherContext context) {
    long cutOff = context.now() - context.setting(Expiry.RETENTION).toMillis();
    if (Objects.requireNonNull(context.rows().get(PRUNED)) < cutOff) {
      context.rows().put(PRUNED, context.now());
      withdraw(context, span -> span.notedAt() < cutOff);
    }
  }

  private static void withdraw(PublisherContext context, Predicate<Span> old) {
    context
        .rows()
        .all(SPANS)
        .forEach(
            (job, span) -> {
              if (old.test(span)) {
                context.rows().remove(SPANS, job);
                publish(context, job, null);
              }
            });
  }

  private static void publish(PublisherContext context, String job, @Nullable LogSpan span) {
    context.publish(new EngineOutput.JobChange(recordKey(job, context.key()), span));
  }
}
