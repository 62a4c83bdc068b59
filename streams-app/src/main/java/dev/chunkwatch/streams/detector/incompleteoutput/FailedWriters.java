package dev.chunkwatch.streams.detector.incompleteoutput;

import dev.chunkwatch.avro.ChunkList;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RunFailed;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.detector.missingclose.MissingCloseDetector;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal.Died;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Suspicion;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.SaveOutcomes;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A writer failed and left declared data unwritten, in a file that it closed on its way out or in a
 * store. Absent chunks alone are legal, and so is a failure alone: it takes both.
 */
public final class FailedWriters implements Rule {
  public static final String KIND = "incomplete-output";

  private static final int SIGTERM = 15;
  private static final int MAX_KEPT = 20;
  private static final Table<Failures> FAILURES = new Table<>("failed-writers", Failures.class);

  /** Not {@code certain} for SIGTERM: that is how a healthy job dismisses its pool of workers. */
  record Failure(Writer writer, String ending, Map<String, Object> facts, boolean certain) {}

  static final class Failures {
    final List<Failure> all = new ArrayList<>();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(Died.class, (step, died) -> end(step, died.writer(), died.end()));
    target.on(SaveOutcomes.Interrupted.class, (step, save) -> interrupted(step, save.writer()));
    target.on(RunFailed.class, (step, failed) -> confirm(step, failed.getRun()));
    target.on(Finished.class, (step, finished) -> retried(step, finished.session().writer));
    target.on(Verified.class, (step, verified) -> check(step, verified.verdict()));
    target.follow(FAILURES);
    target.on(Replaced.class, (step, renewed) -> step.rows().remove(FAILURES));
  }

  private static void end(RuleContext step, Writer writer, WriterEnd end) {
    boolean failed =
        end.getSignal() != null || (end.getExitStatus() != null && end.getExitStatus() != 0);
    if (!failed) {
      return;
    }
    SessionEnding ending = SessionEnding.of(end);
    boolean certain = !Integer.valueOf(SIGTERM).equals(end.getSignal());
    Map<String, Object> facts = WriterName.of(writer).evidence();
    facts.putAll(ending.evidence());
    add(step, new Failure(writer, ending.phrase(), facts, certain));
  }

  /** The writer may live on, as a notebook's kernel does. */
  private static void interrupted(RuleContext step, Writer writer) {
    Map<String, Object> facts = WriterName.of(writer).evidence();
    facts.put("ended", SaveOutcomes.INTERRUPTED);
    add(step, new Failure(writer, SaveOutcomes.INTERRUPTED, facts, true));
  }

  /** How a writer ended says more than the exception before it, and takes its place. */
  private static void add(RuleContext step, Failure failure) {
    List<Failure> all = step.rows().edit(FAILURES, Failures::new).all;
    Writer writer = failure.writer();
    if (failure.certain()) {
      all.removeIf(
          old -> old.writer().equals(writer) && old.ending().equals(SaveOutcomes.INTERRUPTED));
    }
    if (all.size() < MAX_KEPT && all.stream().noneMatch(old -> old.writer().equals(writer))) {
      all.add(failure);
      if (failure.certain()) {
        step.signal(new Suspicion());
      }
    }
  }

  private static void confirm(RuleContext step, String run) {
    Failures failures = step.rows().get(FAILURES);
    if (failures != null
        && failures.all.stream().anyMatch(f -> !f.certain() && f.writer().getRun().equals(run))) {
      step.rows()
          .edit(FAILURES, Failures::new)
          .all
          .replaceAll(
              f ->
                  new Failure(
                      f.writer(),
                      f.ending(),
                      f.facts(),
                      f.certain() || f.writer().getRun().equals(run)));
      step.signal(new Suspicion());
    }
  }

  /** Another worker or task finishing says nothing; a later run of the same task does. */
  private static void retried(RuleContext step, Writer writer) {
    if (step.rows().get(FAILURES) != null) {
      step.rows().edit(FAILURES, Failures::new).all.removeIf(f -> isRetry(writer, f.writer()));
    }
  }

  private static boolean isRetry(Writer later, Writer failed) {
    return failed.getTask() != null
        && failed.getTask().equals(later.getTask())
        && !later.getRun().equals(failed.getRun());
  }

  private static void check(RuleContext step, Verdict verdict) {
    Failures failures = Objects.requireNonNullElseGet(step.rows().get(FAILURES), Failures::new);
    List<Failure> certain = failures.all.stream().filter(Failure::certain).toList();
    ChunkList absent =
        verdict.getAbsent() != null ? verdict.getAbsent() : neverFilled(step, verdict);
    if (absent == null && verdict.getOutcome() == Outcome.INTACT) {
      step.alerts().resolve(KIND);
      step.rows().remove(FAILURES);
    } else if (certain.isEmpty()) {
      step.alerts().resolve(KIND);
    } else if (absent != null && !step.alerts().isFiring(MissingCloseDetector.KIND)) {
      // An unclosed file has an alert of its own, which tells the same story.
      raise(step, certain, absent);
    }
  }

  /**
   * Contiguous data has its room from the first write on, so only the writes show what it lacks.
   */
  private static @Nullable ChunkList neverFilled(RuleContext step, Verdict verdict) {
    TrackedTarget target = TrackedTarget.of(step);
    long lacking = verdict.getBytes() - target.bytesWritten;
    return target.family != Family.ZARR && target.seenWhole && lacking > 0
        ? new ChunkList(
            1L,
            List.of(
                "at least %s of its %s"
                    .formatted(Units.bytes(lacking), Units.bytes(verdict.getBytes()))))
        : null;
  }

  /** Only a run that made the target anew is sure not to have appended. */
  private static String advice(RuleContext step, Writer failed) {
    return SaveOutcomes.of(step).failure != null
            && failed.getRun().equals(SaveOutcomes.of(step).run)
        ? "Run the whole job again, so that it makes the target anew: until then those regions read as the fill value, without any error. Do not repeat an append alone, which would add its steps a second time."
        : "Write those regions in place (in xarray, with `region=`): until then they read as the fill value. Do not repeat an append, which would add its steps a second time.";
  }

  private static void raise(RuleContext step, List<Failure> failures, ChunkList absent) {
    Failure first = failures.get(0);
    AlertDraft notice =
        AlertDraft.of(Severity.CRITICAL)
            .about(first.writer())
            .partOfIncident(AlertPhrases.JOB_DEATH)
            .summary(
                "A writer (%s) %s, and declared data was never written: %s."
                    .formatted(
                        WriterName.of(first.writer()),
                        first.ending(),
                        AlertPhrases.list(absent.getNames())))
            .advice(advice(step, first.writer()))
            .evidence("missing", absent.getNames())
            .evidence("missing_regions", absent.getCount())
            .evidence("writers", failures.stream().map(Failure::facts).toList());
    step.alerts().raise(KIND, "", first.writer().getId(), notice);
  }
}
