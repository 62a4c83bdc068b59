package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Family;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how far ranks had written a NetCDF-3 file when they closed it. PnetCDF neither fills
 * nor pads, so a file may rightly end before its header says, and only this distinguishes it from a
 * truncated one.
 */
public final class ClosedLengths implements Projection {
  private static final Table<Long> LENGTH = new Table<>("closed-length", Long.class);

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Signal.Finished.class, (context, finished) -> note(context, finished.session()));
    target.on(Signal.Replaced.class, (context, replaced) -> context.rows().remove(LENGTH));
    target.follow(LENGTH);
  }

  /** The length at which ranks closed the current generation, or null if none did. */
  public static @Nullable Long closedLength(RuleContext context) {
    return context.rows().get(LENGTH);
  }

  private static void note(ProjectionContext context, WriteSession session) {
    TrackedTarget target = TrackedTarget.of(context);
    if (session.collective && target.family == Family.NETCDF3) {
      Long before = closedLength(context);
      context.rows().put(LENGTH, before == null ? target.extent : Math.max(before, target.extent));
    }
  }
}
