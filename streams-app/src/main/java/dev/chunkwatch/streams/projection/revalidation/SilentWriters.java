package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Table;
import java.util.Objects;

/**
 * A target's writers on silent nodes. Until they are back, they may be making writes that have no
 * digest.
 */
final class SilentWriters {
  /** By the writer's id. */
  private static final Table<Boolean> WRITERS = new Table<>("unheard", Boolean.class);

  private static final Table<Integer> COUNT = new Table<>("unheard-count", Integer.class);

  private SilentWriters() {}

  static boolean isEmpty(ProjectionContext context) {
    return count(context) == 0;
  }

  static void add(ProjectionContext context, String writer) {
    if (context.rows().get(WRITERS, writer) == null) {
      context.rows().put(WRITERS, writer, true);
      context.rows().put(COUNT, count(context) + 1);
    }
  }

  static void remove(ProjectionContext context, String writer) {
    if (context.rows().get(WRITERS, writer) != null) {
      context.rows().remove(WRITERS, writer);
      context.rows().put(COUNT, count(context) - 1);
    }
  }

  static void clear(ProjectionContext context) {
    if (!isEmpty(context)) {
      context.rows().clear(WRITERS);
      context.rows().remove(COUNT);
    }
  }

  private static int count(ProjectionContext context) {
    return Objects.requireNonNullElse(context.rows().get(COUNT), 0);
  }
}
