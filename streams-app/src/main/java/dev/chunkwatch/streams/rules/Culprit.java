package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.state.Target;
import org.jspecify.annotations.Nullable;

/**
 * Who destroyed finished data, for the rules that raise {@code overwritten}.
 *
 * @param id names the event
 * @param when its time of day
 * @param previousJob the job that had written the data; null if that is not known
 */
record Culprit(String id, Writer writer, String when, @Nullable String previousJob) {
  /** Call it while the {@link Target} still describes what is destroyed. */
  static Culprit of(Step step, Act<?> act) {
    Target old = Target.of(step);
    // In a store, the writer may have begun its own session by deleting chunks.
    Writer last = old.writers == 0 ? old.lastWriter : null;
    return new Culprit(
        act.id(), act.writer(), act.timeOfDay().toString(), last == null ? null : last.getJob());
  }

  boolean ranWith(Writer other) {
    return writer.getRun().equals(other.getRun()) && writer.getJob().equals(other.getJob());
  }

  /** Fires or updates the alert in a slot. One of substance takes the place of the mere notice. */
  void raise(Step step, String slot, Notice notice) {
    if (!slot.equals(Overwritten.REPLACED)) {
      step.alerts().resolve(Overwritten.KIND, Overwritten.REPLACED);
    }
    notice
        .about(writer)
        .evidence("who", Who.of(writer).evidence())
        .evidence("when", when)
        .evidence("program", writer.getProgram())
        .evidence("previous_job", previousJob);
    step.alerts().raise(Overwritten.KIND, slot, id, notice);
  }

  @Override
  public String toString() {
    return "Job %s (%s)".formatted(writer.getJob(), Who.of(writer));
  }
}
