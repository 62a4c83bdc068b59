package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.Attempt;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import java.util.ArrayList;
import java.util.List;

/**
 * Sends a run's attempt number to each key where its alerts may fire. Writers know of requeues, but
 * only the job knows that its name was used before.
 */
public final class AttemptNumbers implements Projection {
  /** A node serves job after job and never expires, so it forgets all but its latest runs. */
  private static final int MAX_ON_A_NODE = 512;

  private static final Table<Runs> NUMBERED = new Table<>("numbered-runs", Runs.class);

  /** Oldest first. */
  static final class Runs {
    final List<String> ids = new ArrayList<>();
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    reactions
        .of(Key.Kind.TARGET)
        .on(Attempt.class, (context, attempt) -> context.alertNotes().setAttempt(attempt));
    reactions.of(Key.Kind.NODE).on(Attempt.class, AttemptNumbers::reachNode);
  }

  /** Notes the number under the job's key, as a run starts. */
  static void number(ProjectionContext context, Writer run, int number) {
    if (number != run.getAttempt()) {
      context.alertNotes().setAttempt(new Attempt(run.getRun(), number));
    }
  }

  /** Tells a target or node the writer's attempt, if that is not what the writer itself says. */
  static void tell(ProjectionContext context, Key other, Writer writer) {
    int number = context.alertNotes().attemptOf(writer);
    if (number != writer.getAttempt()) {
      context.tell(other, new Attempt(writer.getRun(), number));
    }
  }

  private static void reachNode(ProjectionContext context, Attempt attempt) {
    context.alertNotes().setAttempt(attempt);
    List<String> runs = context.rows().edit(NUMBERED, Runs::new).ids;
    runs.remove(attempt.getRun());
    runs.add(attempt.getRun());
    if (runs.size() > MAX_ON_A_NODE) {
      context.alertNotes().forgetAttempt(runs.remove(0));
    }
  }
}
