package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a target's mount point and size, and from those how many bytes a fault puts at risk. Each
 * answer is null while the size is not known.
 */
public final class TargetSizes implements Projection {
  private static final Table<Found> FOUND = new Table<>("size", Found.class);

  /** What the last check that could read the target found. */
  record Found(long bytes, long bytesPerChunk) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(Open.class, (context, event) -> noteMount(context, event.body().getMount()));
    target.on(Signal.Verified.class, (context, verified) -> checked(context, verified.verdict()));
    target.on(Signal.Reviewed.class, (context, reviewed) -> showSize(context));
    target.on(Signal.Replaced.class, (context, replaced) -> context.rows().remove(FOUND));
    target.follow(FOUND);
  }

  /** All that the target holds, or was given to hold. */
  public static @Nullable Long whole(RuleContext context) {
    TrackedTarget target = TrackedTarget.of(context);
    Found found = context.rows().get(FOUND);
    long written =
        target.family() == Family.ZARR && found == null ? target.bytesWritten() : target.extent();
    long bytes = Math.max(written, found == null ? 0 : found.bytes());
    return bytes == 0 ? null : bytes;
  }

  /** So many chunks of the mean stored size. */
  public static @Nullable Long ofChunks(RuleContext context, long count) {
    Found found = context.rows().get(FOUND);
    if (found == null) {
      return null;
    }
    return found.bytesPerChunk() == 0
        ? found.bytes()
        : Math.min(found.bytes(), count * found.bytesPerChunk());
  }

  /**
   * What a writer's death leaves in doubt. SWMR, the guard and NetCDF-3 keep what was flushed. Any
   * other file may not open at all.
   */
  public static @Nullable Long leftBy(RuleContext context, WriteSession session) {
    Family family = TrackedTarget.of(context).family();
    if (family == Family.ZARR) {
      return ofChunks(context, session.openChunks().size());
    }
    boolean keepsFlushed =
        session.protection == Protection.ROLLBACK
            || session.protection == Protection.FLUSHES
            || (family == Family.NETCDF3 && session.lastFlush != null);
    if (session.swmr || (keepsFlushed && session.unflushed > 0)) {
      return session.unflushed;
    }
    long bytes = Math.max(session.unflushed, Objects.requireNonNullElse(whole(context), 0L));
    return bytes == 0 ? null : bytes;
  }

  private static void noteMount(ProjectionContext context, @Nullable String mount) {
    if (mount != null) {
      context.alertNotes().setMount(mount);
    }
  }

  private static void checked(ProjectionContext context, Verdict verdict) {
    if (!verdict.getMissing()) {
      noteMount(context, verdict.getMount());
    }
    Inventory inventory = verdict.getInventory();
    long bytes = Math.max(verdict.getBytes(), inventory == null ? 0 : inventory.getFileBytes());
    if (bytes > 0) {
      long chunks = verdict.getChunks();
      long perChunk = chunks == 0 ? 0 : verdict.getBytes() / chunks;
      Found before = context.rows().get(FOUND);
      if (before != null && verdict.getUndecodable() != null) {
        // Damage may have cut chunks short.
        bytes = Math.max(bytes, before.bytes());
        perChunk = Math.max(perChunk, before.bytesPerChunk());
      }
      context.rows().put(FOUND, new Found(bytes, perChunk));
    }
  }

  private static void showSize(ProjectionContext context) {
    Long bytes = whole(context);
    if (bytes != null) {
      context.alertNotes().showSize(bytes);
    }
  }
}
