package dev.chunkwatch.streams.detector.guardskipped;

import dev.chunkwatch.avro.GuardProtection;
import dev.chunkwatch.avro.GuardSkip;
import dev.chunkwatch.avro.Obstacle;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Incident;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** A job asked for the guard, but the guard does not protect this file. */
public final class GuardSkippedDetector implements Detector {
  /** The job would have been protected but for something that its user can mend. */
  private static final Set<Obstacle> WITHOUT_LOG = EnumSet.of(Obstacle.NO_LOG, Obstacle.UNRESTORED);

  /** By job: the name of the obstacle that its alert gives. */
  private static final PrivateTable<String> TOLD =
      new PrivateTable<>("guard-obstacle", String.class);

  private static final String FLUSH = "Have the job flush or close the file itself";

  private record Explanation(String because, String advice) {}

  @Override
  public AlertKind kind() {
    return AlertKind.GUARD_SKIPPED;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(GuardSkip.class, GuardSkippedDetector::skipped);
    target.onEvent(GuardProtection.class, GuardSkippedDetector::protectedAgain);
  }

  private static void skipped(DetectorContext context, WriterEvent<GuardSkip> event) {
    String job = JobId.text(event.writer());
    Obstacle obstacle = event.body().getObstacle();
    // Every rank says the same, and so does a writer each time it opens the file again.
    if (context.alerts().isFiring(job) && obstacle.name().equals(context.rows().get(TOLD, job))) {
      return;
    }
    context.rows().put(TOLD, job, obstacle.name());
    String dataset = event.body().getDataset();
    Explanation explanation =
        explain(obstacle, context.key().path(), dataset.isEmpty() ? "a dataset" : dataset);
    AlertDraft draft =
        AlertDraft.of(WITHOUT_LOG.contains(obstacle) ? Severity.WARNING : Severity.INFO)
            .about(event.writer())
            .summary(
                "The guard does not protect %s, because %s."
                    .formatted(context.key().path(), explanation.because()))
            .advice(explanation.advice())
            .evidence("reason", obstacle.name().toLowerCase(Locale.ROOT).replace('_', '-'))
            .evidence("dataset", dataset.isEmpty() ? null : dataset);
    if (obstacle == Obstacle.NO_ROOM || obstacle == Obstacle.FAILED) {
      draft.partOfIncident(Incident.JOB_DEATH);
    }
    context.alerts().raise(job, event.id(), draft.occurrence(obstacle));
  }

  private static void protectedAgain(DetectorContext context, WriterEvent<GuardProtection> event) {
    String job = JobId.text(event.writer());
    String told = context.rows().get(TOLD, job);
    if (told != null
        && WITHOUT_LOG.contains(Obstacle.valueOf(told))
        && event.body().getProtection() == Protection.ROLLBACK) {
      context.alerts().resolve(job, "The guard protects the file again.");
    }
  }

  private static Explanation explain(Obstacle obstacle, String path, String dataset) {
    return switch (obstacle) {
      case NO_LOG ->
          new Explanation(
              "its rollback log could not be kept, so the job goes on as if unguarded",
              "Check that the file's folder is writable and within its quota, that its name is not"
                  + " close to the longest allowed, and that the job does not map it into memory.");
      case UNRESTORED ->
          new Explanation(
              "an earlier writer's rollback log lies beside it and could not be applied",
              ("Unless that writer is still running, the file can hold wrong values: stop the job,"
                      + " run `%s`, and go on from that copy.")
                  .formatted(Shell.salvage(path)));
      case FILTERED, VARIABLE_LENGTH, COPIED, UPDATED, SELF_FLUSHED ->
          new Explanation(
              "the job ran under release 0.1.0, whose guard left such files alone",
              "Upgrade Chunkwatch on the job's hosts.");
      case VIRTUAL ->
          new Explanation(
              dataset + " is virtual, and a flush would reach its sources",
              "Write to the source datasets directly.");
      case UNEVEN_RECORDS ->
          new Explanation(
              "its record variables are not of one length, so that some would read as fill",
              "Write each record of every variable in turn, or call nc_sync in the job.");
      case NESTED ->
          new Explanation(
              "the job writes it from inside a callback of HDF5 or a signal handler",
              FLUSH + ", outside the callback.");
      case PARALLEL ->
          new Explanation(
              "it is written through MPI-IO, where a flush needs all ranks at once",
              "Have all ranks call H5Fflush together at each checkpoint.");
      case DRIVER ->
          new Explanation(
              "it is not written by HDF5's default file driver",
              FLUSH + ", or use the sec2 driver.");
      case HIDDEN ->
          new Explanation(
              "the job's HDF5 is static or older than 1.10, or reaches it through another file",
              FLUSH + ", or link a shared HDF5 (h5cc -shlib).");
      case NETCDF3 ->
          new Explanation(
              "it is a NetCDF-3 file, and the job's NetCDF is static or another library",
              "Call nc_sync in the job, or link a shared libnetcdf.");
      case FAILED ->
          new Explanation(
              "a flush of it failed, after which HDF5 may lose the chunks that it was writing",
              "Mend what the write-failed alert names, and write the file again.");
      case NO_ROOM ->
          new Explanation(
              "too little space is left for a flush to be sure to succeed",
              "Free space or raise the file size limit; the guard then goes on.");
      case UNKNOWN -> new Explanation("a flush of it is not known to be safe", FLUSH + ".");
    };
  }
}
