package dev.chunkwatch.streams.detector.guardskipped;

import dev.chunkwatch.avro.GuardSkip;
import dev.chunkwatch.avro.Obstacle;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** A job asked for the guard, but the guard does not protect this file. */
public final class GuardSkippedDetector implements Detector {
  private static final Set<Obstacle> LIFTED_BY_SWMR =
      EnumSet.of(
          Obstacle.FILTERED,
          Obstacle.VARIABLE_LENGTH,
          Obstacle.COPIED,
          Obstacle.UPDATED,
          Obstacle.SELF_FLUSHED);

  /** By job: the name of the obstacle that its alert gives. */
  private static final PrivateTable<String> TOLD =
      new PrivateTable<>("guard-obstacle", String.class);

  private static final String FLUSH = "Have the job flush or close the file itself";
  private static final String FLUSH_OR_SWMR = FLUSH + ", or write it in SWMR mode.";

  private record Explanation(String because, String advice) {}

  @Override
  public AlertKind kind() {
    return AlertKind.GUARD_SKIPPED;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(GuardSkip.class, GuardSkippedDetector::skipped);
    target.onEvent(SwmrStart.class, GuardSkippedDetector::startedSwmr);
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
    Explanation explanation = explain(obstacle, dataset.isEmpty() ? "a dataset" : dataset);
    AlertDraft draft =
        AlertDraft.of(Severity.INFO)
            .about(event.writer())
            .summary(
                "The guard does not flush %s, because %s."
                    .formatted(context.key().path(), explanation.because()))
            .advice(explanation.advice())
            .evidence("reason", obstacle.name().toLowerCase(Locale.ROOT).replace('_', '-'))
            .evidence("dataset", dataset.isEmpty() ? null : dataset);
    context.alerts().raise(job, event.id(), draft);
  }

  private static void startedSwmr(DetectorContext context, WriterEvent<SwmrStart> event) {
    String job = JobId.text(event.writer());
    String told = context.rows().get(TOLD, job);
    if (told != null && LIFTED_BY_SWMR.contains(Obstacle.valueOf(told))) {
      context.alerts().resolve(job);
    }
  }

  private static Explanation explain(Obstacle obstacle, String dataset) {
    return switch (obstacle) {
      case FILTERED ->
          new Explanation(
              dataset + " is compressed or filtered, and a flushed chunk's space may be reused",
              "Write the file in SWMR mode or without filters, or close it at each checkpoint.");
      case VARIABLE_LENGTH ->
          new Explanation(
              dataset + " holds variable-length data, which may be moved after a flush",
              "Use fixed-length types, or write such data before starting SWMR mode.");
      case COPIED ->
          new Explanation("objects were copied into it, and may be compressed", FLUSH_OR_SWMR);
      case VIRTUAL ->
          new Explanation(
              dataset + " is virtual, and a flush would reach its sources",
              "Write to the source datasets directly.");
      case UPDATED ->
          new Explanation(
              "it was opened for update, and a kill during a flush could lose what it held",
              "Write to a new file, or in SWMR mode.");
      case SELF_FLUSHED ->
          new Explanation(
              "the job has flushed data to it, which a kill during another flush could lose",
              "Have the job go on flushing, or write in SWMR mode; in NetCDF-4, define every"
                  + " variable before writing any.");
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
              "it is a NetCDF-3 file, which HDF5 does not write",
              "Call nc_sync in the job, or open the file with NC_SHARE.");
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
