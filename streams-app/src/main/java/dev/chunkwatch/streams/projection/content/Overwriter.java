package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriterName;
import org.jspecify.annotations.Nullable;

/**
 * The writer that destroyed finished data, and when.
 *
 * @param id the id of the event
 * @param when its time of day
 * @param previousJob the job that had written the data; null if that is not known
 * @param previousUser that job's user, likewise
 */
public record Overwriter(
    String id,
    Writer writer,
    String when,
    @Nullable String previousJob,
    @Nullable String previousUser) {
  /** Call it while the {@link TrackedTarget} still describes what is destroyed. */
  public static Overwriter of(RuleContext context, WriterEvent<?> event) {
    TrackedTarget old = TrackedTarget.of(context);
    // In a store, the writer may have begun its own session by deleting chunks.
    Writer last = old.writers() == 0 ? old.lastWriter() : null;
    return new Overwriter(
        event.id(),
        event.writer(),
        event.timeOfDay().toString(),
        last == null ? null : last.getJob(),
        last == null ? null : last.getUser());
  }

  public boolean ranWith(Writer other) {
    return writer.getRun().equals(other.getRun()) && writer.getJob().equals(other.getJob());
  }

  @Override
  public String toString() {
    return "Job %s (%s)".formatted(writer.getJob(), WriterName.of(writer));
  }
}
