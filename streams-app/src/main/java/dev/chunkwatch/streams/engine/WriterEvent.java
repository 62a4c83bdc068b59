package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Writer;
import java.time.Instant;

/**
 * An event with its writer.
 *
 * @param position its place in the journal, or -1 for the agent's own observation
 * @param nanos when it happened, by the monotonic clock of the writer's host
 * @param clock when it happened by the log's clock, as well as its age at sending tells
 * @param time the same by the broker's clock, which runs on while the log's stands still
 * @param arrived when it reached the log, by the broker's clock; if it was recorded, when it would
 *     have
 */
public record WriterEvent<B>(
    Writer writer, long position, long nanos, long clock, Instant time, Instant arrived, B body) {
  /** Names this event among all. */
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
        arrived.toEpochMilli());
  }
}
