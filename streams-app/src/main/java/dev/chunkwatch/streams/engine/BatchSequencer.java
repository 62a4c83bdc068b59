package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Objects;

/**
 * Turns batches, which may be repeated and split differently each time, into events that rules see
 * exactly once and in their writer's order. A batch whose predecessor is missing waits for it, and
 * so does a {@link Settle}, whose answer would otherwise leave that batch out.
 */
final class BatchSequencer implements Projection {
  private static final String TIMER = "gap";
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** By writer: the position of the last event that rules have seen. */
  private static final Table<Long> SEEN = Table.ofBusyRows("seen", Long.class);

  /** By writer, predecessor and arrival. */
  private static final Table<Waiting> WAITING = new Table<>("waiting", Waiting.class);

  /** Present while any batch waits, to spare all other batches the search. */
  private static final Table<Boolean> ANY_WAITING = new Table<>("any-waiting", Boolean.class);

  /** By its id. */
  private static final Table<Settle> SETTLES = new Table<>("waiting-question", Settle.class);

  /** {@code arrived} is by the log's clock, and {@code appended} by the broker's. */
  record Waiting(Batch batch, long arrived, long appended) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    for (Key.Kind kind : Key.Kind.values()) {
      reactions.of(kind).on(Batch.class, BatchSequencer::arrive);
      reactions.of(kind).onTimer(TIMER, BatchSequencer::release);
    }
  }

  /**
   * Returns whether the Settle has to wait for a missing batch. It never does while the key follows
   * a recording, where the time-out might never come.
   */
  static boolean postpones(ProjectionContext context, Settle settle) {
    boolean waits = context.rows().get(ANY_WAITING) != null && !context.awaitsEvents();
    if (waits) {
      context.rows().put(SETTLES, settle.getId(), settle);
    }
    return waits;
  }

  private static void arrive(ProjectionContext context, Batch batch) {
    if (isNext(context, batch)) {
      deliver(context, batch, context.now(), context.timestamp());
    } else {
      context.signal(new EngineSignal.OutOfSequence());
      HexFormat hex = HexFormat.of();
      String id = hex.toHexDigits(batch.getPrevious()) + hex.toHexDigits(context.offset());
      context
          .rows()
          .put(
              WAITING,
              batch.getWriter().getId() + "/" + id,
              new Waiting(batch, context.now(), context.timestamp().toEpochMilli()));
      context.rows().put(ANY_WAITING, true);
    }
    if (context.rows().get(ANY_WAITING) != null) {
      release(context);
    }
  }

  private static void release(ProjectionContext context) {
    context.rows().remove(ANY_WAITING);
    context
        .rows()
        .all(WAITING)
        .forEach(
            (id, waiting) -> {
              Batch batch = waiting.batch();
              if (!isNext(context, batch)) {
                if (!context.hasPassed(TIMEOUT, waiting.arrived(), TIMER)) {
                  context.rows().put(ANY_WAITING, true);
                  return;
                }
                Drop drop = new Drop(1L, "a batch of events never reached Kafka");
                context.transaction.deliver(
                    new WriterEvent<>(
                        batch.getWriter(),
                        -1,
                        batch.getSentAt(),
                        context.now(),
                        context.timestamp(),
                        context.timestamp(),
                        false,
                        drop));
                context.signal(new LostBatch(batch.getWriter(), drop));
                context.rows().put(SEEN, batch.getWriter().getId(), batch.getPrevious());
              }
              context.rows().remove(WAITING, id);
              deliver(context, batch, waiting.arrived(), Instant.ofEpochMilli(waiting.appended()));
            });
    if (context.rows().get(ANY_WAITING) == null) {
      context.rows().all(SETTLES).values().forEach(context::signal);
      context.rows().clear(SETTLES);
    }
  }

  private static boolean isNext(ProjectionContext context, Batch batch) {
    return batch.getPrevious() <= seen(context, batch.getWriter());
  }

  private static long seen(ProjectionContext context, Writer writer) {
    return Objects.requireNonNullElse(context.rows().get(SEEN, writer.getId()), -1L);
  }

  private static void deliver(
      ProjectionContext context, Batch batch, long arrived, Instant appended) {
    long before = seen(context, batch.getWriter());
    long seen = before;
    boolean repeats = false;
    boolean admitted = context.transaction.admits(batch);
    Instant sent = Objects.requireNonNullElse(batch.getRecordedAt(), appended);
    for (Event event : batch.getEvents()) {
      long position = event.getPosition();
      // One entry can make several events under one key, so they share a position.
      if (position < 0 || position > before) {
        long age = Math.max(0, batch.getSentAt() - event.getTime()) / 1_000_000;
        if (admitted) {
          context.transaction.deliver(
              new WriterEvent<>(
                  batch.getWriter(),
                  position,
                  event.getTime(),
                  arrived - age,
                  sent.minusMillis(age),
                  sent,
                  batch.getRecordedAt() != null,
                  event.getBody()));
        }
        seen = Math.max(seen, position);
      } else {
        repeats = true;
      }
    }
    if (repeats) {
      context.signal(new EngineSignal.OutOfSequence());
    }
    if (seen != before) {
      context.rows().put(SEEN, batch.getWriter().getId(), seen);
    }
  }
}
