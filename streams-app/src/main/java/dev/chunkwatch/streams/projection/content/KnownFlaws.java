package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.streams.engine.RuleContext;

/**
 * Says what is already known to be wrong with a target, judging by its firing alerts. A detector
 * that needs the effect of a new verdict asks on {@link Signal.Reviewed}.
 */
public final class KnownFlaws {
  private KnownFlaws() {}

  /** Whether a writer died before it had finished the target. */
  public static boolean isUnclosed(RuleContext context) {
    return context.hasFiring(AlertKind.MISSING_CLOSE);
  }

  /** Whether a writer failed and left declared data unwritten. */
  public static boolean lacksData(RuleContext context) {
    return context.hasFiring(AlertKind.INCOMPLETE_OUTPUT);
  }

  /** Whether either is so, or a write to it has failed. */
  public static boolean any(RuleContext context) {
    return isUnclosed(context) || lacksData(context) || context.hasFiring(AlertKind.WRITE_FAILED);
  }
}
