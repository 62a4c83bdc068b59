package dev.chunkwatch.streams.detector.writefailed;

import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import java.util.Objects;

/** A write, sync, close or rename failed: on a target, or on any other file of the job. */
public final class WriteFailedDetector implements Rule {
  public static final String KIND = "write-failed";

  /** By run, under a job's key: those that began after a failure and have had none. */
  private static final Table<Boolean> LATER = new Table<>("run-after-failure", Boolean.class);

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(WriteFailure.class, WriteFailedDetector::failed);
    target.on(Signal.Repaired.class, (step, mended) -> step.alerts().resolve(KIND));
    Reactions.ForKind job = reactions.of(Key.Kind.JOB);
    job.onEvent(WriteFailure.class, WriteFailedDetector::failed);
    job.onEvent(RunStart.class, WriteFailedDetector::startRun);
    job.onEvent(RunEnd.class, WriteFailedDetector::endRun);
  }

  private static void startRun(RuleContext step, WriterEvent<RunStart> act) {
    if (step.alerts().isFiring(KIND)) {
      step.rows().put(LATER, act.writer().getRun(), true);
    }
  }

  /** Other files are never checked, so only a later run's success speaks for them. */
  private static void endRun(RuleContext step, WriterEvent<RunEnd> act) {
    Writer run = act.writer();
    if (step.rows().get(LATER, run.getRun()) != null
        && Integer.valueOf(0).equals(act.body().getStatus())) {
      step.alerts().resolveIf(KIND, alert -> Objects.equals(run.getTask(), alert.getTask()));
    }
    step.rows().remove(LATER, run.getRun());
  }

  private static void failed(RuleContext step, WriterEvent<WriteFailure> act) {
    WriteFailure failure = act.body();
    step.signal(new Signal.Suspicion());
    step.rows().remove(LATER, act.writer().getRun());
    // The first failure is the cause; what a library tries afterwards fails for the same reason.
    String slot =
        String.join(" ", failure.getErrno(), failure.getMount(), JobId.text(act.writer()));
    if (step.alerts().isFiring(KIND, slot)) {
      return;
    }
    String free =
        failure.getFreeBytes() == null
            ? ""
            : ", with " + Units.bytes(failure.getFreeBytes()) + " free";
    AlertDraft notice =
        AlertDraft.of(Severity.CRITICAL)
            .about(act.writer())
            .partOfIncident(AlertPhrases.JOB_DEATH)
            .summary(
                "%s failed on %s with %s (%s) on %s%s."
                    .formatted(
                        failure.getCall(),
                        failure.getPath(),
                        failure.getErrno(),
                        meaning(failure.getErrno()),
                        AlertPhrases.mount(
                            failure.getMount(), failure.getFileSystem(), failure.getShared()),
                        free))
            .advice(advice(failure.getErrno()))
            .evidence("errno", failure.getErrno())
            .evidence("call", failure.getCall())
            .evidence("file", failure.getPath())
            .evidence("free_bytes", failure.getFreeBytes())
            .evidence("pid", act.writer().getPid());
    step.alerts()
        .raise(
            KIND,
            slot,
            act.id(),
            AlertPhrases.withMount(
                notice, failure.getMount(), failure.getFileSystem(), failure.getShared()));
  }

  private static String meaning(String errno) {
    return switch (errno) {
      case "ENOSPC" -> "no space left";
      case "EDQUOT" -> "over quota";
      case "EFBIG" -> "file too large";
      case "EROFS" -> "read-only file system";
      case "ESTALE" -> "stale file handle";
      case "EIO" -> "input/output error";
      default -> "a fault of the file system";
    };
  }

  private static String advice(String errno) {
    String remedy =
        switch (errno) {
          case "ENOSPC" ->
              "Free space or inodes there, or point the job and its TMPDIR at a larger file system";
          case "EDQUOT" ->
              "Delete files or ask for more quota, which may count files as well as bytes";
          case "EFBIG" -> "Raise the file size limit (ulimit -f), or split the output";
          case "ESTALE" ->
              "See that nothing on another host deletes or replaces the file or its folder";
          default -> "Report the node and the mount to your site";
        };
    return remedy + ", and write the file again.";
  }
}
