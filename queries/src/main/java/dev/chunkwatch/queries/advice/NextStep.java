package dev.chunkwatch.queries.advice;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.queries.listing.ListingSnapshot;
import dev.chunkwatch.queries.listing.TargetSummary;
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.Shell;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The one command that is most worth running on a target, and what it is for. */
public record NextStep(String purpose, String command) {
  private static final Set<String> LEFT_OPEN = Set.of("unclosed", "uncounted-records");

  /** {@code verdict} is null if there is none, or if it is not at hand. */
  public static NextStep of(TargetSummary target, List<Alert> alerts, @Nullable Verdict verdict) {
    List<String> firing =
        alerts.stream().filter(ListingSnapshot::fires).map(Alert::getKind).toList();
    // A file can verify and still lack what its dead writer never flushed.
    boolean abandoned = firing.contains("missing-close");
    String path = Shell.quote(target.path());
    NextStep story =
        new NextStep("See who did what to it, and when", "chunkwatch replay --path " + path);
    NextStep check = new NextStep("Have all of it read again", "chunkwatch revalidate " + path);
    return switch (target.state()) {
      case REMOVED -> story;
      case WRITING ->
          !firing.isEmpty() || target.jobId() == null
              ? story
              : new NextStep(
                  "Wait for its writers and its verdict",
                  "chunkwatch status --wait --job="
                      + Shell.quote(target.jobId().name())
                      + JobQuery.of(target.jobId()).flags());
      case UNCHECKED, UNVERIFIED -> check;
      case INTACT -> {
        if (abandoned) {
          yield mending(target.path(), verdict, true);
        }
        yield firing.isEmpty() ? check : story;
      }
      case DAMAGED, INCOMPLETE -> mending(target.path(), verdict, abandoned);
    };
  }

  private static NextStep mending(String path, @Nullable Verdict verdict, boolean abandoned) {
    if (verdict != null && verdict.getFormat().startsWith("zarr")) {
      return new NextStep("List the slices to rewrite", "chunkwatch salvage " + Shell.quote(path));
    }
    boolean salvageable =
        verdict != null
            && !verdict.getFormat().equals("unknown")
            && (abandoned
                || verdict.getOutcome() == Outcome.DAMAGED
                || verdict.getFindings().stream()
                    .map(Finding::getKind)
                    .anyMatch(LEFT_OPEN::contains));
    return salvageable
        ? new NextStep(
            "Get its data back in a new file, leaving this one as it is", Shell.salvage(path))
        : new NextStep("Get advice on each finding", "chunkwatch verify " + Shell.quote(path));
  }
}
