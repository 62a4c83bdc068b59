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
 * Turns batches, which arrive at least once and in any cut, into events that rules see exactly once
 * and in their writer's order. A batch whose predecessor is missing waits for it, and so does a
 * {@link Settle}, whose answer would otherwise leave that batch out.
 */
final class BatchSequencer implements Rule {
  private static final String TIMER = "gap";
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** By writer: the position of the last event that rules have seen. */
  private static final Table<Long> SEEN = new Table<>("seen", Long.class);

  /** By writer, predecessor and arrival. */
  private static final Table<Waiting> WAITING = new Table<>("waiting", Waiting.class);

  /** Present while any batch waits, to spare all other batches the search. */
  private static final Table<Boolean> ANY_WAITING = new Table<>("any-waiting", Boolean.class);

  /** By its id. */
  private static final Table<Settle> QUESTIONS = new Table<>("waiting-question", Settle.class);

  /** {@code arrived} is by the log's clock, and {@code appended} by the broker's. */
  record Waiting(Batch batch, long arrived, long appended) {}

  @Override
  public void register(Reactions reactions) {
    for (Key.Kind kind : Key.Kind.values()) {
      reactions.of(kind).on(Batch.class, BatchSequencer::arrive);
      reactions.of(kind).onTimer(TIMER, BatchSequencer::release);
    }
  }

  /** Returns whether the question has to wait. A held key's time-out would never end the wait. */
  static boolean postpones(RuleContext step, Settle settle) {
    boolean waits = step.rows().get(ANY_WAITING) != null && !step.isHeld();
    if (waits) {
      step.rows().put(QUESTIONS, settle.getId(), settle);
    }
    return waits;
  }

  private static void arrive(RuleContext step, Batch batch) {
    if (isNext(step, batch)) {
      deliver(step, batch, step.now(), step.timestamp());
    } else {
      HexFormat hex = HexFormat.of();
      String id = hex.toHexDigits(batch.getPrevious()) + hex.toHexDigits(step.offset());
      step.rows()
          .put(
              WAITING,
              batch.getWriter().getId() + "/" + id,
              new Waiting(batch, step.now(), step.timestamp().toEpochMilli()));
      step.rows().put(ANY_WAITING, true);
    }
    if (step.rows().get(ANY_WAITING) != null) {
      release(step);
    }
  }

  private static void release(RuleContext step) {
    step.rows().remove(ANY_WAITING);
    step.rows()
        .all(WAITING)
        .forEach(
            (id, waiting) -> {
              Batch batch = waiting.batch();
              if (!isNext(step, batch)) {
                if (!step.hasPassed(TIMEOUT, waiting.arrived(), TIMER)) {
                  step.rows().put(ANY_WAITING, true);
                  return;
                }
                Drop drop = new Drop(1L, "a batch of events never reached Kafka");
                step.dispatch(
                    new WriterEvent<>(
                        batch.getWriter(),
                        -1,
                        batch.getSentAt(),
                        step.now(),
                        step.timestamp(),
                        step.timestamp(),
                        drop));
                step.signal(new LostBatch(batch.getWriter(), drop));
                step.rows().put(SEEN, batch.getWriter().getId(), batch.getPrevious());
              }
              step.rows().remove(WAITING, id);
              deliver(step, batch, waiting.arrived(), Instant.ofEpochMilli(waiting.appended()));
            });
    if (step.rows().get(ANY_WAITING) == null) {
      step.rows().all(QUESTIONS).values().forEach(step::signal);
      step.rows().clear(QUESTIONS);
    }
  }

  private static boolean isNext(RuleContext step, Batch batch) {
    return batch.getPrevious() <= seen(step, batch.getWriter());
  }

  private static long seen(RuleContext step, Writer writer) {
    return Objects.requireNonNullElse(step.rows().get(SEEN, writer.getId()), -1L);
  }

  private static void deliver(RuleContext step, Batch batch, long arrived, Instant appended) {
    long before = seen(step, batch.getWriter());
    long seen = before;
    boolean admitted = step.admits(batch);
    Instant sent = Objects.requireNonNullElse(batch.getRecordedAt(), appended);
    for (Event event : batch.getEvents()) {
      long position = event.getPosition();
      // One entry can make several events under one key, so they share a position.
      if (position < 0 || position > before) {
        long age = Math.max(0, batch.getSentAt() - event.getTime()) / 1_000_000;
        if (admitted) {
          step.dispatch(
              new WriterEvent<>(
                  batch.getWriter(),
                  position,
                  event.getTime(),
                  arrived - age,
                  sent.minusMillis(age),
                  sent,
                  event.getBody()));
        }
        seen = Math.max(seen, position);
      }
    }
    if (seen != before) {
      step.rows().put(SEEN, batch.getWriter().getId(), seen);
    }
  }
}
