package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns the row of flags that release 0.1.0 kept for each target into {@link TargetChecks}. */
final class ChecksMigration {
  private static final Table<OldChecks> OLD = new Table<>("checks", OldChecks.class);

  private record OldChecks(
      @Nullable Verdict verdict,
      long verdictChanges,
      List<String> answers,
      @Nullable CheckRequest pending,
      long requests,
      @Nullable String nextPage,
      long pagesSent,
      int voidVerdicts,
      @Nullable Verdict unconfirmed,
      long unconfirmedSince,
      boolean urgent,
      boolean whole,
      boolean again,
      List<String> asks,
      boolean settling,
      long suspectedAt,
      boolean mending) {}

  private ChecksMigration() {}

  static void migrate(ProjectionContext context) {
    OldChecks old = context.rows().get(OLD);
    if (old == null) {
      return;
    }
    context.rows().remove(OLD);
    TargetChecks checks = TargetChecks.edit(context);
    checks.demand = new CheckDemand(old.urgent(), old.whole(), old.again());
    checks.stage = stageOf(old);
    if (old.verdict() != null) {
      checks.last =
          new AcceptedVerdict(
              old.verdict(),
              old.verdictChanges(),
              old.answers(),
              AcceptedVerdict.Validity.FINAL,
              null);
    }
    checks.repair = new TargetChecks.Repair(old.suspectedAt(), old.mending());
    checks.asks.addAll(old.asks());
    checks.settling = old.settling();
    checks.requests = old.requests();
    checks.discardedVerdicts = old.voidVerdicts();
  }

  private static CheckStage stageOf(OldChecks old) {
    if (old.pending() == null) {
      return new CheckStage.Idle();
    } else if (old.unconfirmed() != null) {
      return new CheckStage.Confirming(old.pending(), old.unconfirmed(), old.unconfirmedSince());
    } else if (old.nextPage() != null) {
      return new CheckStage.Sending(old.pending(), old.nextPage(), old.pagesSent());
    }
    return new CheckStage.Awaiting(old.pending());
  }
}
