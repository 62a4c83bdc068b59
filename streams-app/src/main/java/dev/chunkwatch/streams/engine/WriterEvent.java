package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.ShippingDelay;
import java.time.Instant;

/**
 * One thing that a writer did, with the writer and the time.
 *
 * @param position its place in the journal, or negative if it has none, as an agent's observation
 * @param nanos when it happened, by the monotonic clock of the writer's host
 * @param clock when it happened by {@link RuleContext#now}, judging by its age when it was sent
 * @param time the same by the broker's clock, which runs on while the monitor is down
 * @param arrived when it reached the log, by the broker's clock; if it was recorded, when it would
 *     have
 * @param recorded whether it comes from a recording, and so may be far older than other events
 */
public record WriterEvent<B>(
    Writer writer,
    long position,
    long nanos,
    long clock,
    Instant time,
    Instant arrived,
    boolean recorded,
    B body) {
  /** Unique among all events. */
  public String id() {
    return writer.getId() + "@" + position;
  }

  /** The time of day by the writer's host: for people, never for rules. */
  public Instant timeOfDay() {
    return Instant.ofEpochMilli((nanos + writer.getClockOffset()) / 1_000_000);
  }

  public EventTime moment() {
    return new EventTime(
        writer.getBootId().hashCode() * 31L + writer.getHost().hashCode(),
        nanos,
        time.toEpochMilli(),
        Math.max(time.toEpochMilli(), arrived.toEpochMilli() - ShippingDelay.HOLD.toMillis()));
  }
}
