package dev.chunkwatch.streams.publish;

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.JobBytes;
import dev.chunkwatch.avro.RangeWrite;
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
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Publishes how much each job has written to a target, once a second job writes it. Until then the
 * file's own state has the figure.
 */
public final class JobBytesPublisher implements Publisher {
  private static final String TIMER = "job-bytes";
  private static final Duration BETWEEN_UPDATES = Duration.ofSeconds(5);

  /** By job: its bytes in what is now at this path. */
  private static final PrivateTable<Long> BYTES = PrivateTable.ofBusyRows("job-bytes", Long.class);

  /** By job. */
  private static final PrivateTable<Published> PUBLISHED =
      new PrivateTable<>("job-bytes-published", Published.class);

  /** Present once the path has had two jobs. */
  private static final PrivateTable<Shared> SHARED =
      new PrivateTable<>("job-bytes-shared", Shared.class);

  record Published(long bytes, long at) {}

  record Shared(long prunedAt) {}

  @Override
  public void register(Reactions<PublisherContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(
        RangeWrite.class,
        (context, event) -> add(context, context.jobOf(event.writer()), event.body().getLength()));
    target.onEvent(
        ChunkWrite.class,
        (context, event) -> add(context, context.jobOf(event.writer()), event.body().getLength()));
    target.on(Signal.Joined.class, (context, it) -> update(context, it.session().writer));
    target.on(Signal.Finished.class, (context, it) -> update(context, it.session().writer));
    target.on(Signal.Abandoned.class, (context, it) -> update(context, it.session().writer));
    target.on(Signal.Replacing.class, (context, it) -> restart(context, it.event().writer()));
    target.on(Signal.Leaving.class, (context, leaving) -> context.rows().clear(BYTES));
    target.on(Signal.Gone.class, (context, gone) -> publishAll(context));
    target.follow(
        BYTES,
        (context, job, bytes) -> {
          add(context, job, bytes);
          publish(context, job);
        });
    target.on(EngineSignal.BeforeCommit.class, (context, end) -> publishGrowth(context));
    target.on(Signal.Expiring.class, (context, expiring) -> withdraw(context, any -> true));
  }

  private static void add(PublisherContext context, String job, long bytes) {
    Long before = context.rows().get(BYTES, job);
    if (before == null
        && context.rows().get(SHARED) == null
        && !context.rows().all(BYTES).isEmpty()) {
      context.rows().put(SHARED, new Shared(context.now()));
      publishAll(context);
    }
    context.rows().put(BYTES, job, Objects.requireNonNullElse(before, 0L) + bytes);
  }

  private static void update(PublisherContext context, Writer writer) {
    String job = JobId.text(writer);
    add(context, job, 0);
    publish(context, job);
  }

  /** The other jobs keep the figures that they had reached. */
  private static void restart(PublisherContext context, Writer by) {
    add(context, JobId.text(by), 0);
    publishAll(context);
    context.rows().clear(BYTES);
    update(context, by);
  }

  private static void publishGrowth(PublisherContext context) {
    Shared shared = context.rows().get(SHARED);
    Writer writer = TrackedTarget.of(context).lastWriter();
    if (shared == null || writer == null) {
      return;
    }
    String job = JobId.text(writer);
    Published last = context.rows().get(PUBLISHED, job);
    Long bytes = context.rows().get(BYTES, job);
    if (last != null
        && bytes != null
        && last.bytes() != bytes
        && context.hasPassed(BETWEEN_UPDATES, last.at(), TIMER)) {
      publish(context, job);
    }
    // A path that stays in use never expires.
    long cutOff = context.now() - context.setting(Expiry.RETENTION).toMillis();
    if (shared.prunedAt() < cutOff) {
      context.rows().put(SHARED, new Shared(context.now()));
      withdraw(context, published -> published.at() < cutOff);
    }
  }

  private static void publishAll(PublisherContext context) {
    context.rows().all(BYTES).keySet().forEach(job -> publish(context, job));
  }

  private static void publish(PublisherContext context, String job) {
    Long bytes = context.rows().get(BYTES, job);
    if (bytes == null || context.rows().get(SHARED) == null) {
      return;
    }
    Published last = context.rows().get(PUBLISHED, job);
    if (last == null || last.bytes() != bytes) {
      context.rows().put(PUBLISHED, job, new Published(bytes, context.now()));
      send(context, job, new JobBytes(context.key().toString(), bytes));
    }
  }

  private static void withdraw(PublisherContext context, Predicate<Published> old) {
    context
        .rows()
        .all(PUBLISHED)
        .forEach(
            (job, published) -> {
              if (old.test(published)) {
                context.rows().remove(PUBLISHED, job);
                context.rows().remove(BYTES, job);
                send(context, job, null);
              }
            });
  }

  private static void send(PublisherContext context, String job, @Nullable JobBytes body) {
    context.publish(
        new EngineOutput.JobChange(Topics.jobTargetKey(job, "bytes " + context.key()), body));
  }
}
