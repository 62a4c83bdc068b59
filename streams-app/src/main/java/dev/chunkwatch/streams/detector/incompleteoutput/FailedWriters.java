package dev.chunkwatch.streams.detector.incompleteoutput;

import dev.chunkwatch.avro.ChunkList;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.RunFailed;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Incident;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Died;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.KnownFlaws;
import dev.chunkwatch.streams.projection.content.SaveOutcomes;
import dev.chunkwatch.streams.projection.file.Rollbacks;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.TargetSizes;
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
final class FailedWriters {
  private static final int SIGTERM = 15;
  private static final int MAX_KEPT = 20;
  private static final PrivateTable<Failures> FAILURES =
      new PrivateTable<>("failed-writers", Failures.class);

  /** Not {@code certain} for SIGTERM: that is how a healthy job stops its pool of workers. */
  record Failure(Writer writer, String ending, Map<String, Object> facts, boolean certain) {}

  static final class Failures {
    final List<Failure> all = new ArrayList<>();
  }

  private FailedWriters() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Died.class, (context, died) -> end(context, died.writer(), died.end()));
    target.on(Signal.SaveInterrupted.class, (context, save) -> interrupted(context, save.writer()));
    target.on(RunFailed.class, (context, failed) -> confirm(context, failed.getRun()));
    target.on(Finished.class, (context, finished) -> retried(context, finished.session().writer));
    target.on(Verified.class, (context, verified) -> check(context, verified.verdict()));
    target.follow(FAILURES);
    target.on(Signal.Substituted.class, (context, substituted) -> context.rows().remove(FAILURES));
    target.on(Replaced.class, (context, replaced) -> context.rows().remove(FAILURES));
  }

  private static void end(DetectorContext context, Writer writer, WriterEnd end) {
    boolean failed =
        end.getSignal() != null || (end.getExitStatus() != null && end.getExitStatus() != 0);
    if (!failed) {
      return;
    }
    SessionEnding ending = SessionEnding.of(end);
    boolean certain = !Integer.valueOf(SIGTERM).equals(end.getSignal());
    Map<String, Object> facts = WriterName.of(writer).evidence();
    facts.putAll(ending.evidence());
    add(context, new Failure(writer, ending.phrase(), facts, certain));
  }

  /** The writer may live on, as a notebook's kernel does. */
  private static void interrupted(DetectorContext context, Writer writer) {
    Map<String, Object> facts = WriterName.of(writer).evidence();
    facts.put("ended", SaveOutcomes.INTERRUPTED);
    add(context, new Failure(writer, SaveOutcomes.INTERRUPTED, facts, true));
  }

  /** How a writer ended says more than the exception before it, and takes its place. */
  private static void add(DetectorContext context, Failure failure) {
    List<Failure> all = context.rows().edit(FAILURES, Failures::new).all;
    Writer writer = failure.writer();
    if (failure.certain()) {
      all.removeIf(
          old -> old.writer().equals(writer) && old.ending().equals(SaveOutcomes.INTERRUPTED));
    }
    if (all.size() < MAX_KEPT && all.stream().noneMatch(old -> old.writer().equals(writer))) {
      all.add(failure);
      if (failure.certain() && !Rollbacks.wasRestoredFirst(context, writer)) {
        context.requestCheck();
      }
    }
  }

  private static void confirm(DetectorContext context, String run) {
    Failures failures = context.rows().get(FAILURES);
    if (failures != null
        && failures.all.stream().anyMatch(f -> !f.certain() && f.writer().getRun().equals(run))) {
      context
          .rows()
          .edit(FAILURES, Failures::new)
          .all
          .replaceAll(
              f ->
                  new Failure(
                      f.writer(),
                      f.ending(),
                      f.facts(),
                      f.certain() || f.writer().getRun().equals(run)));
      context.requestCheck();
    }
  }

  /** Another worker or task finishing says nothing; a later run of the same task does. */
  private static void retried(DetectorContext context, Writer writer) {
    if (context.rows().get(FAILURES) != null) {
      context.rows().edit(FAILURES, Failures::new).all.removeIf(f -> isRetry(writer, f.writer()));
    }
  }

  private static boolean isRetry(Writer later, Writer failed) {
    return failed.getTask() != null
        && failed.getTask().equals(later.getTask())
        && !later.getRun().equals(failed.getRun());
  }

  private static void check(DetectorContext context, Verdict verdict) {
    Failures failures = Objects.requireNonNullElseGet(context.rows().get(FAILURES), Failures::new);
    List<Failure> certain = failures.all.stream().filter(Failure::certain).toList();
    ChunkList absent =
        verdict.getAbsent() != null ? verdict.getAbsent() : neverFilled(context, verdict);
    if (absent == null && Verdicts.isSound(verdict)) {
      context.alerts().resolveAll("No declared data is absent now.");
      context.rows().remove(FAILURES);
    } else if (certain.isEmpty()) {
      context.alerts().resolveAll("A later run has written the target.");
    } else if (absent != null && !KnownFlaws.isUnclosed(context)) {
      // An unclosed file has an alert of its own, about the same death.
      raise(context, certain, absent);
    }
  }

  /**
   * Contiguous data has its room from the first write on, so only the writes show what it lacks.
   */
  private static @Nullable ChunkList neverFilled(DetectorContext context, Verdict verdict) {
    TrackedTarget target = TrackedTarget.of(context);
    long lacking = verdict.getBytes() - target.bytesWritten();
    return target.family() != Family.ZARR && target.seenWhole() && lacking > 0
        ? new ChunkList(
            1L,
            List.of(
                "at least %s of its %s"
                    .formatted(Units.bytes(lacking), Units.bytes(verdict.getBytes()))))
        : null;
  }

  /** Only a run that made the target anew is sure not to have appended. */
  private static String advice(DetectorContext context, Writer failed) {
    return SaveOutcomes.of(context).failure() != null
            && failed.getRun().equals(SaveOutcomes.of(context).run())
        ? "Run the whole job again, so that it makes the target anew: until then those regions read as the fill value, without any error. Do not repeat an append alone, which would add its steps a second time."
        : "Write those regions in place (in xarray, with `region=`): until then they read as the fill value. Do not repeat an append, which would add its steps a second time.";
  }

  private static void raise(DetectorContext context, List<Failure> failures, ChunkList absent) {
    Failure first = failures.get(0);
    AlertDraft draft =
        AlertDraft.of(Severity.CRITICAL)
            .about(first.writer())
            .atRisk(TargetSizes.whole(context))
            .partOfIncident(Incident.JOB_DEATH)
            .summary(
                "A writer (%s) %s, and declared data was never written: %s."
                    .formatted(
                        WriterName.of(first.writer()),
                        first.ending(),
                        AlertPhrases.list(absent.getNames())))
            .advice(advice(context, first.writer()))
            .evidence("missing", absent.getNames())
            .evidence("missing_regions", absent.getCount())
            .evidence("writers", failures.stream().map(Failure::facts).toList());
    context.alerts().raise("", first.writer().getId(), draft);
  }
}
