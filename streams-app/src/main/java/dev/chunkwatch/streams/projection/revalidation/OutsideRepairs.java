package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.file.TrackedTarget;

/**
 * Notices that something unwatched has written a target's data again, or replaced the file. A
 * {@code touch}, an open for update or a new attribute does neither, and so repairs nothing.
 */
final class OutsideRepairs {
  private static final Table<Left> LEFT = new Table<>("content-left", Left.class);

  /** What the first whole check after a watched change found. */
  record Left(long changes, long content) {}

  private OutsideRepairs() {}

  /** Takes each verdict, and returns whether the target holds other data than its writers left. */
  static boolean isRewritten(ProjectionContext context, Verdict verdict) {
    Long content = verdict.getContent();
    if (content == null) {
      return false;
    }
    long changes = TrackedTarget.of(context).changes();
    Left left = context.rows().get(LEFT);
    if (left == null || left.changes() != changes) {
      context.rows().put(LEFT, new Left(changes, content));
      return false;
    }
    return left.content() != content;
  }
}
