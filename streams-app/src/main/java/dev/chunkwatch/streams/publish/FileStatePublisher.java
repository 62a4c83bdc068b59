package dev.chunkwatch.streams.publish;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Publishes a target's state: at once when its standing changes, and now and then as it grows. */
public final class FileStatePublisher implements Rule {
  private static final String TIMER = "file-state";
  private static final Duration BETWEEN_UPDATES = Duration.ofSeconds(5);
  private static final Table<Published> PUBLISHED = new Table<>("published", Published.class);

  /** What is news at once. */
  record Milestones(boolean writing, boolean removed, @Nullable String verdict) {}

  record Published(Milestones standing, long changes, long unflushed, long at) {}

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(RuleContext.Last.class, (step, last) -> publish(step));
    target.on(
        Signal.Expiring.class,
        (step, e) -> step.publish(new EngineOutput.FileChange(step.key(), null)));
  }

  private static void publish(RuleContext step) {
    TrackedTarget target = TrackedTarget.of(step);
    if (!target.known) {
      return;
    }
    Verdict verdict = Revalidation.current(step);
    Milestones standing =
        new Milestones(
            target.writers > 0, target.removed, verdict == null ? null : verdict.getRequest());
    Published last = step.rows().get(PUBLISHED);
    if (last != null && last.standing().equals(standing)) {
      boolean same = last.changes() == target.changes && last.unflushed() == target.unflushed;
      if (same || !step.hasPassed(BETWEEN_UPDATES, last.at(), TIMER)) {
        return;
      }
    }
    step.rows()
        .put(PUBLISHED, new Published(standing, target.changes, target.unflushed, step.now()));
    FileState state =
        new FileState(
            step.key().path(),
            step.key().host(),
            target.lastWriter == null ? null : target.lastWriter.getJob(),
            target.writers,
            target.removed,
            target.bytesWritten,
            target.unflushed,
            verdict,
            verdict == null ? List.of() : Revalidation.answers(step),
            step.timestamp(),
            target.lastWriter == null ? null : JobId.text(target.lastWriter));
    step.publish(new EngineOutput.FileChange(step.key(), state));
  }
}
