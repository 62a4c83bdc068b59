package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.state.Signal.Replacing;
import dev.chunkwatch.streams.state.Signal.Suspicion;
import dev.chunkwatch.streams.state.Signal.Verified;
import dev.chunkwatch.streams.state.Target;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A cleanly closed target was emptied and nothing took its place, or another job replaced it. Every
 * rerun empties its output first, so the judgement waits for the verdict on what came after.
 */
public final class Overwritten implements Rule {
  static final String KIND = "overwritten";

  static final String REPLACED = "replaced";
  private static final String EMPTIED = "emptied";

  /** A library's open follows its truncation at once, unless it has failed. */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private static final Table<Loss> LOSS = new Table<>("replaced", Loss.class);

  /**
   * What was there, and who did away with it.
   *
   * @param job the job that had written it; null if it was never watched
   * @param bytes how large it was, as far as is known
   */
  record Loss(
      String id,
      Writer by,
      String when,
      long clock,
      @Nullable String job,
      long bytes,
      boolean inPlace) {

    @Nullable String jobName() {
      return job == null ? null : JobId.parse(job).name();
    }
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.on(Replacing.class, (step, replacing) -> replace(step, replacing.act()));
    target.onTimer(KIND, Overwritten::checkEarly);
    target.on(Verified.class, (step, verified) -> judge(step, verified.verdict()));
  }

  private static void replace(Step step, Act<?> act) {
    Target old = Target.of(step);
    boolean truncated = act.body() instanceof Truncate;
    boolean finished = old.closed && old.writers == 0 && old.lastWriter != null;
    // A store is emptied by deleting it; a file that is deleted was meant to go.
    boolean inPlace =
        old.family == Family.ZARR || (!old.removed && !(act.body() instanceof RenameFrom));
    if (finished || (truncated && old.changes == 0)) {
      String job = old.lastWriter == null ? null : JobId.text(old.lastWriter);
      long bytes = bytesOf(old);
      step.rows()
          .put(
              LOSS,
              new Loss(
                  act.id(),
                  act.writer(),
                  act.timeOfDay().toString(),
                  step.clock(),
                  job,
                  bytes,
                  inPlace));
    }
    if (truncated) {
      step.wakeIn(KIND, PATIENCE);
    }
  }

  private static void checkEarly(Step step) {
    Loss loss = step.rows().get(LOSS);
    Target target = Target.of(step);
    if (loss != null
        && target.writers == 0
        && target.bytesWritten == 0
        && step.hasPassed(PATIENCE, loss.clock(), KIND)) {
      step.signal(new Suspicion());
    }
  }

  /** Whether this verdict shows that no array took the place of a finished target. */
  static boolean isEmptied(Step step, Verdict verdict) {
    Loss loss = step.rows().get(LOSS);
    if (loss == null) {
      return verdict.getArrays() == 0 && step.alerts().isFiring(KIND, EMPTIED);
    }
    long bytes = bytesOf(Target.of(step));
    // A file of attributes alone has no arrays either, so it must also have shrunk.
    return loss.inPlace()
        && (bytes == 0 || bytes < loss.bytes())
        && verdict.getArrays() == 0
        && verdict.getOutcome() != Outcome.UNVERIFIED;
  }

  private static long bytesOf(Target target) {
    return target.family == Family.ZARR ? target.bytesWritten : target.extent;
  }

  private static void judge(Step step, Verdict verdict) {
    if (verdict.getArrays() > 0) {
      step.alerts().resolve(KIND, EMPTIED);
    }
    Loss loss = step.rows().get(LOSS);
    if (loss == null || verdict.getMissing()) {
      return;
    }
    boolean emptied = isEmptied(step, verdict);
    step.rows().remove(LOSS);
    if (emptied) {
      String advice =
          bytesOf(Target.of(step)) == 0
              ? "Restore it from a backup or write it again; opening with 'w' empties a file even when the open then fails on another process's lock."
              : "Restore it from a backup or write it again, and open files with 'a', 'r+' or 'x' where 'w' is not meant.";
      raise(
          step,
          EMPTIED,
          loss,
          Notice.of(Severity.CRITICAL).advice(advice).evidence("cause", EMPTIED),
          "emptied",
          ", and nothing took its place");
    } else if (loss.job() != null && !loss.job().equals(JobId.text(loss.by()))) {
      Notice notice =
          Notice.of(Severity.INFO)
              .advice(
                  "Nothing, if that was meant; otherwise give each job an output path of its own.");
      if (!step.alerts().isFiring(KIND)) {
        raise(step, REPLACED, loss, notice.evidence("cause", REPLACED), "replaced", "");
      }
    }
  }

  private static void raise(
      Step step, String slot, Loss loss, Notice notice, String verb, String outcome) {
    String what =
        loss.job() == null
            ? "This finished target"
            : "What job " + loss.jobName() + " had finished here";
    notice.summary(
        "%s was %s by job %s (%s) at %s%s."
            .formatted(what, verb, loss.by().getJob(), Who.of(loss.by()), loss.when(), outcome));
    // Each loss is an alert of its own, so the one before it ends here.
    step.alerts().resolve(KIND, slot);
    String previousJob = loss.job() == null ? null : JobId.parse(loss.job()).name();
    new Culprit(loss.id(), loss.by(), loss.when(), previousJob).raise(step, slot, notice);
  }
}
