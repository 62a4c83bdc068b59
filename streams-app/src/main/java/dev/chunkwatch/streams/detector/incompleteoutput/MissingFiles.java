package dev.chunkwatch.streams.detector.incompleteoutput;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.Checked;
import dev.chunkwatch.avro.FoundFiles;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Glob;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Incident;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.job.ExpectedFiles;
import dev.chunkwatch.streams.projection.job.ExpectedFiles.Expected;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import java.util.List;
import java.util.Objects;

/**
 * A job ended without the files that {@code --expect} named. They are counted on disk, and not in
 * the log: a rerun rightly skips what an earlier attempt has made.
 */
final class MissingFiles {
  private static final int MAX_NAMED = 100;

  /** By glob. */
  private static final PrivateTable<Found> FOUND = new PrivateTable<>("census", Found.class);

  /** By path: the verdict of an expected file that is not in order. */
  private static final PrivateTable<Outcome> BAD = new PrivateTable<>("bad-output", Outcome.class);

  record Found(long count, List<String> gaps) {}

  private MissingFiles() {}

  static void register(Reactions<DetectorContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.on(
        Signal.ExpectationWithdrawn.class,
        (context, gone) ->
            context.alerts().resolve(gone.glob(), "A new attempt no longer expects these files."));
    job.onEvent(RunStart.class, (context, event) -> context.rows().clear(FOUND));
    job.on(Checked.class, MissingFiles::checked);

    job.on(Census.class, MissingFiles::counted);
  }

  private static void checked(DetectorContext context, Checked checked) {
    String path = Key.parse(checked.getTarget()).path();
    Outcome outcome = checked.getOutcome();
    context.rows().remove(BAD, path);
    if (ExpectedFiles.globs(context).stream().anyMatch(glob -> Glob.matches(glob, path))) {
      if (outcome == Outcome.INCOMPLETE || outcome == Outcome.DAMAGED) {
        context.rows().put(BAD, path, outcome);
      }
      context.rows().all(FOUND).forEach((glob, found) -> check(context, glob, found));
    }
  }

  private static void counted(DetectorContext context, Census census) {
    Expected files = ExpectedFiles.of(context, census.getGlob());
    if (files == null) {
      return;
    }

    if (TrackedJob.of(context).activeRuns() == 0 && TrackedJob.of(context).tasksToCome() == 0) {
      long count = Objects.requireNonNullElse(census.getCount(), files.written());
      check(
          context,
          census.getGlob(),
          context
              .rows()
              .put(FOUND, census.getGlob(), new Found(count, List.copyOf(census.getGaps()))));
    }
  }

  private static void check(DetectorContext context, String glob, Found found) {
    Expected files = Objects.requireNonNull(ExpectedFiles.of(context, glob));
    Writer run = ExpectedFiles.lastRun(context);
    long missing = Math.max(0, files.count() - found.count());
    List<String> bad =
        context.rows().all(BAD).keySet().stream().filter(path -> Glob.matches(glob, path)).toList();
    if (missing == 0 && bad.isEmpty()) {
      context.alerts().resolve(glob, "No expected file is known to be missing or bad now.");
      return;
    }
    String gaps =
        missing == 0 || found.gaps().isEmpty() ? "" : " (" + AlertPhrases.list(found.gaps()) + ")";
    AlertDraft draft =
        AlertDraft.of(Severity.CRITICAL)
            .about(run)
            .files(new FoundFiles(glob, files.count(), found.count()))
            .partOfIncident(Incident.JOB_DEATH)
            .summary(
                "Of %s expected at %s, %,d %s missing%s and %,d bad%s."
                    .formatted(
                        Units.count(files.count(), "file"),
                        glob,
                        missing,
                        missing == 1 ? "is" : "are",
                        gaps,
                        bad.size(),
                        bad.isEmpty() ? "" : " (" + AlertPhrases.list(bad) + ")"))
            .advice(
                "Run the tasks again that should have made them, before anything reads this output.")
            .evidence("glob", glob)
            .evidence("expected", files.count())
            .evidence("found", found.count())
            .evidence("missing", missing)
            .evidence("missing_names", missing == 0 ? List.of() : found.gaps())
            .evidence("bad", bad.stream().limit(MAX_NAMED).toList())
            .evidence("bad_count", bad.size());
    context.alerts().raise(glob, run.getId(), draft);
  }
}
