package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.UserChecks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One target's revalidation: what is wanted, what is under way, and what was found last. */
final class TargetChecks {
  static final Table<TargetChecks> TABLE = new Table<>("revalidation", TargetChecks.class);

  CheckDemand demand = CheckDemand.NONE;
  CheckStage stage = new CheckStage.Idle();
  @Nullable AcceptedVerdict last;
  Repair repair = new Repair(0, false);

  /** The ids of the Revalidate records that no verdict has answered yet. */
  final List<String> asks = new ArrayList<>();

  /** Who made those asks, unless an operator did. */
  final Map<String, OnBehalf> askers = new HashMap<>();

  /** Answers to asks that were refused, which go out with the next verdict. */
  final List<String> refusals = new ArrayList<>();

  /** The last writer on whose behalf it was checked, and whether they have been able to read it. */
  @Nullable String triedWriter;

  boolean writerCouldRead;

  /** Whether the writer has been tried again for the ask at hand. */
  boolean retriedWriter;

  /** Whether there are {@link WaitingSettles}. It spares other targets the search. */
  boolean settling;

  /** How many requests were made. It keeps their ids unique. */
  long requests;

  /** How many verdicts in a row were discarded because the target changed during the check. */
  int discardedVerdicts;

  /** The offset of the last suspicion, or 0, and whether a later writer has finished the target. */
  record Repair(long suspectedAt, boolean rewritten) {
    Repair afterRewrite() {
      return new Repair(suspectedAt, true);
    }
  }

  static @Nullable TargetChecks of(RuleContext context) {
    return context.rows().get(TABLE);
  }

  static TargetChecks edit(ProjectionContext context) {
    return context.rows().edit(TABLE, TargetChecks::new);
  }

  /** Whether a user waits for an answer, so that the check is made even while others write. */
  boolean isAwaited() {
    return !asks.stream().allMatch(UserChecks::isUnasked);
  }

  List<String> takeRefusals() {
    List<String> taken = List.copyOf(refusals);
    refusals.clear();
    return taken;
  }

  void want(CheckDemand more) {
    demand = demand.plus(more);
  }
}
