package dev.chunkwatch.queries.advice;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.listing.TargetSummary;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Shell;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The one command that is most worth running on a target, and what it is for. */
public record NextStep(String purpose, String command) {
  /** {@code verdict} is null if there is none, or if it is not at hand. */
  public static NextStep of(TargetSummary target, List<Alert> alerts, @Nullable Verdict verdict) {
    List<Alert> firing = alerts.stream().filter(AlertQueries::isFiring).toList();
    // A file can verify and still lack what its dead writer never flushed.
    boolean abandoned = firing.stream().anyMatch(AlertKind.MISSING_CLOSE::matches);
    NextStep replay = new NextStep("See who did what to it, and when", Shell.replay(target.path()));
    NextStep check = new NextStep("Have all of it read again", Shell.revalidate(target.path()));
    return switch (target.state()) {
      case REMOVED -> replay;
      case WRITING ->
          !firing.isEmpty() || target.jobId() == null
              ? replay
              : new NextStep(
                  "Wait for its writers and its verdict", Shell.status(target.jobId(), true));
      case UNCHECKED, UNVERIFIED -> check;
      case INTACT -> {
        if (abandoned) {
          yield recover(target.path(), verdict, true);
        }
        yield firing.isEmpty() ? check : replay;
      }
      case DAMAGED, INCOMPLETE -> recover(target.path(), verdict, abandoned);
    };
  }

  private static NextStep recover(String path, @Nullable Verdict verdict, boolean abandoned) {
    Recovery recovery =
        verdict == null
            ? Recovery.NOTHING
            : Recovery.of(
                verdict.getFormat(),
                abandoned || verdict.getOutcome() == Outcome.DAMAGED,
                verdict.getFindings().stream()
                    .filter(finding -> finding.getOutcome() != Outcome.INTACT)
                    .map(finding -> new FindingKind(finding.getKind()))
                    .collect(Collectors.toSet()));
    return switch (recovery) {
      case NEW_FILE ->
          new NextStep(
              "Get its data back in a new file, leaving this one as it is", recovery.command(path));
      case SLICES -> new NextStep("List the slices to rewrite", recovery.command(path));
      case NOTHING -> new NextStep("Get advice on each finding", Shell.verify(path));
    };
  }
}
