package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.detector.overwritten.ReplacedTarget;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriterName;
import org.jspecify.annotations.Nullable;

/**
 * Who destroyed finished data, for the rules that raise {@code overwritten}.
 *
 * @param id names the event
 * @param when its time of day
 * @param previousJob the job that had written the data; null if that is not known
 */
public record Overwriter(String id, Writer writer, String when, @Nullable String previousJob) {
  /** Call it while the {@link TrackedTarget} still describes what is destroyed. */
  public static Overwriter of(RuleContext step, WriterEvent<?> act) {
    TrackedTarget old = TrackedTarget.of(step);
    // In a store, the writer may have begun its own session by deleting chunks.
    Writer last = old.writers == 0 ? old.lastWriter : null;
    return new Overwriter(
        act.id(), act.writer(), act.timeOfDay().toString(), last == null ? null : last.getJob());
  }

  public boolean ranWith(Writer other) {
    return writer.getRun().equals(other.getRun()) && writer.getJob().equals(other.getJob());
  }

  /** Fires or updates the alert in a slot. One of substance takes the place of the mere notice. */
  public void raise(RuleContext step, String slot, AlertDraft notice) {
    if (!slot.equals(ReplacedTarget.REPLACED)) {
      step.alerts().resolve(ReplacedTarget.KIND, ReplacedTarget.REPLACED);
    }
    notice
        .about(writer)
        .evidence("who", WriterName.of(writer).evidence())
        .evidence("when", when)
        .evidence("program", writer.getProgram())
        .evidence("previous_job", previousJob);
    step.alerts().raise(ReplacedTarget.KIND, slot, id, notice);
  }

  @Override
  public String toString() {
    return "Job %s (%s)".formatted(writer.getJob(), WriterName.of(writer));
  }
}
