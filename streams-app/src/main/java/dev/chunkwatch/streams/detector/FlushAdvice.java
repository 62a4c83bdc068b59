package dev.chunkwatch.streams.detector;

import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterDeath;
import org.jspecify.annotations.Nullable;

/**
 * How a job can make its data survive a kill, in the terms of the library that it uses.
 *
 * @param flush completes "have the job ..."
 * @param offersGuard whether the job has no guard, and one could help it
 */
public record FlushAdvice(String flush, boolean offersGuard) {
  public static FlushAdvice of(RuleContext context, WriteSession session) {
    return of(
        context,
        session.netcdf(),
        session.collective(),
        hasNoUseForGuard(session.writer, session.protection()));
  }

  public static FlushAdvice of(RuleContext context, WriterDeath death) {
    return of(
        context,
        death.netcdf(),
        death.collective(),
        hasNoUseForGuard(death.writer(), death.protection()));
  }

  /** The guard works inside the C libraries, which the Java API's writers do not use. */
  private static boolean hasNoUseForGuard(Writer writer, @Nullable Protection protection) {
    return protection != null || writer.getProgram().startsWith("java ");
  }

  private static FlushAdvice of(
      RuleContext context, boolean netcdf, boolean collective, boolean guarded) {
    Family family = TrackedTarget.of(context).family();
    if (family != Family.HDF5 && family != Family.NETCDF3) {
      return new FlushAdvice("flush the file", false);
    }
    String call =
        netcdf || family == Family.NETCDF3
            ? "call nc_sync (sync() in Python)"
            : "call H5Fflush (flush() in h5py)";
    return new FlushAdvice(collective ? call + " on all ranks" : call, !collective && !guarded);
  }

  /** A clause that starts in lower case. {@code when} says when the job should flush. */
  public String clause(String when) {
    String own = "have the job %s or close the file %s".formatted(flush, when);
    return offersGuard ? own + ", or next time start it with `chunkwatch run --guard`" : own;
  }
}
