package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;

/**
 * Holds back the death of a writer that had dropped events, because its close may be among them.
 * The next verdict shows whether it left the target unfinished.
 */
public final class UnconfirmedDeaths implements Projection {
  private static final Table<WriterDeath> UNCONFIRMED =
      new Table<>("doubted-death", WriterDeath.class);

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Signal.Abandoned.class, UnconfirmedDeaths::hold);
    target.on(Signal.Verified.class, (context, verified) -> decide(context, verified.verdict()));
    target.follow(UNCONFIRMED);
  }

  private static void hold(ProjectionContext context, Signal.Abandoned abandoned) {
    if (abandoned.session().dropped && TrackedTarget.of(context).exists()) {
      context.rows().put(UNCONFIRMED, WriterDeath.of(abandoned.session(), abandoned.ending()));
    }
  }

  private static void decide(ProjectionContext context, Verdict verdict) {
    WriterDeath death = context.rows().get(UNCONFIRMED);
    context.rows().remove(UNCONFIRMED);
    if (death != null && verdict.getOutcome().compareTo(Outcome.INCOMPLETE) >= 0) {
      context.signal(new Signal.DeathConfirmed(death));
    }
  }
}
