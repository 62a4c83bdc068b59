package dev.chunkwatch.streams.detector.writefailed;

import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Incident;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.TargetSizes;
import java.util.Objects;

/** A write, sync, close or rename failed: on a target, or on any other file of the job. */
public final class WriteFailedDetector implements Detector {
  /** By run, under a job's key: those that began after a failure and have had none. */
  private static final PrivateTable<Boolean> LATER =
      new PrivateTable<>("run-after-failure", Boolean.class);

  @Override
  public AlertKind kind() {
    return AlertKind.WRITE_FAILED;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(WriteFailure.class, WriteFailedDetector::failed);
    target.on(
        Signal.Repaired.class,
        (context, repaired) -> context.alerts().resolveAll(Signal.Repaired.REASON));
    var job = reactions.of(Key.Kind.JOB);
    job.onEvent(WriteFailure.class, WriteFailedDetector::failed);
    job.onEvent(RunStart.class, WriteFailedDetector::startRun);
    job.onEvent(RunEnd.class, WriteFailedDetector::endRun);
  }

  private static void startRun(DetectorContext context, WriterEvent<RunStart> event) {
    if (context.alerts().isAnyFiring()) {
      context.rows().put(LATER, event.writer().getRun(), true);
    }
  }

  /** Other files are never checked, so only a later run's success resolves their alerts. */
  private static void endRun(DetectorContext context, WriterEvent<RunEnd> event) {
    Writer run = event.writer();
    if (context.rows().get(LATER, run.getRun()) != null
        && Integer.valueOf(0).equals(event.body().getStatus())) {
      context
          .alerts()
          .resolveIf(
              alert -> Objects.equals(run.getTask(), alert.getTask()),
              "A later run has succeeded.");
    }
    context.rows().remove(LATER, run.getRun());
  }

  private static void failed(DetectorContext context, WriterEvent<WriteFailure> event) {
    WriteFailure failure = event.body();
    context.requestCheck();
    context.rows().remove(LATER, event.writer().getRun());
    // The first failure is the cause; what a library tries afterwards fails for the same reason.
    String slot =
        String.join(" ", failure.getErrno(), failure.getMount(), JobId.text(event.writer()));
    if (context.alerts().hasTold(slot, event.writer())) {
      return;
    }
    String free =
        failure.getFreeBytes() == null
            ? ""
            : ", with " + Units.bytes(failure.getFreeBytes()) + " free";
    AlertDraft draft =
        AlertDraft.of(Severity.CRITICAL)
            .about(event.writer())
            .atRisk(TargetSizes.whole(context))
            .partOfIncident(Incident.JOB_DEATH)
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
            .evidence("pid", event.writer().getPid());
    context
        .alerts()
        .raise(
            slot,
            event.id(),
            AlertPhrases.withMount(
                draft, failure.getMount(), failure.getFileSystem(), failure.getShared()));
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
