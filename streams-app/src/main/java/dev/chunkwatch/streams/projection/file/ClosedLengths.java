package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Family;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how far ranks had written a NetCDF-3 file when they closed it. PnetCDF neither fills
 * nor pads, so a file may rightly end before its header says, and only this tells it from a cut.
 */
public final class ClosedLengths implements Rule {
  private static final Table<Long> LENGTH = new Table<>("closed-length", Long.class);

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(Signal.Finished.class, (step, finished) -> note(step, finished.session()));
    target.on(Signal.Replaced.class, (step, renewed) -> step.rows().remove(LENGTH));
    target.follow(LENGTH);
  }

  /** The length at which ranks closed the present generation, or null if none did. */
  public static @Nullable Long closedLength(RuleContext step) {
    return step.rows().get(LENGTH);
  }

  private static void note(RuleContext step, WriteSession session) {
    TrackedTarget target = TrackedTarget.of(step);
    if (session.collective && target.family == Family.NETCDF3) {
      Long before = closedLength(step);
      step.rows().put(LENGTH, before == null ? target.extent : Math.max(before, target.extent));
    }
  }
}
