package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import java.util.Objects;

/** A target's writers on silent nodes. Until they are back, they may be writing unheard. */
final class SilentWriters {
  /** By the writer's id. */
  private static final Table<Boolean> WRITERS = new Table<>("unheard", Boolean.class);

  private static final Table<Integer> COUNT = new Table<>("unheard-count", Integer.class);

  private SilentWriters() {}

  static boolean isEmpty(RuleContext step) {
    return count(step) == 0;
  }

  static void add(RuleContext step, String writer) {
    if (step.rows().get(WRITERS, writer) == null) {
      step.rows().put(WRITERS, writer, true);
      step.rows().put(COUNT, count(step) + 1);
    }
  }

  static void remove(RuleContext step, String writer) {
    if (step.rows().get(WRITERS, writer) != null) {
      step.rows().remove(WRITERS, writer);
      step.rows().put(COUNT, count(step) - 1);
    }
  }

  static void clear(RuleContext step) {
    if (!isEmpty(step)) {
      step.rows().clear(WRITERS);
      step.rows().remove(COUNT);
    }
  }

  private static int count(RuleContext step) {
    return Objects.requireNonNullElse(step.rows().get(COUNT), 0);
  }
}
