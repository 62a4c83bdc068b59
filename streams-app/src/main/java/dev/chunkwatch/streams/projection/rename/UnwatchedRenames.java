package dev.chunkwatch.streams.projection.rename;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Readers;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Follows a target that was renamed outside capture. When the revalidator has found it under a new
 * name, this appends the two events that a watched rename would have made.
 */
public final class UnwatchedRenames implements Projection {
  private static final Table<Seen> SEEN = new Table<>("identity", Seen.class);

  /** The target's identity at its last verdict, and its count of changes then. */
  record Seen(String identity, long changes) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Signal.Verified.class, (context, verified) -> remember(context, verified.verdict()));
    target.on(Verdict.class, UnwatchedRenames::follow);
  }

  /** What to look for if nothing is at the path; null if the target has changed since. */
  public static @Nullable String identity(ProjectionContext context) {
    Seen seen = context.rows().get(SEEN);
    return seen != null && seen.changes() == TrackedTarget.of(context).changes()
        ? seen.identity()
        : null;
  }

  private static void remember(ProjectionContext context, Verdict verdict) {
    if (verdict.getIdentity() != null) {
      context
          .rows()
          .put(SEEN, new Seen(verdict.getIdentity(), TrackedTarget.of(context).changes()));
    }
  }

  private static void follow(ProjectionContext context, Verdict verdict) {
    TrackedTarget target = TrackedTarget.of(context);
    if (verdict.getMovedTo() == null
        || identity(context) == null
        || target.lastWriter() == null
        || !Readers.nextIsOwners(context)) {
      return;
    }
    Key to = Key.target(context.key().host(), verdict.getMovedTo());
    Writer renamer =
        Writer.newBuilder(target.lastWriter())
            .setId(
                "outside-"
                    + Integer.toHexString(context.key().toString().hashCode())
                    + "-"
                    + context.offset())
            .setPid(0)
            .setProgram("a program outside capture")
            .setClockOffset(context.timestamp().toEpochMilli() * 1_000_000)
            .build();
    context.tell(to, batch(renamer, new RenameFrom(context.key().toString(), target.family())));
    // It takes effect before a waiting Settle is answered. The copy in the log is for the history.
    Batch leaving = batch(renamer, new RenameTo(to.toString()));
    context.tell(context.key(), leaving);
    context.signal(leaving);
  }

  private static Batch batch(Writer writer, Object body) {
    return new Batch(writer, -1L, List.of(new Event(0L, 0L, body)), 0L, null);
  }
}
