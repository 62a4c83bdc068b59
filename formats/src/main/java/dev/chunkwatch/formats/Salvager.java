package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.plugin.FormatPlugin;
import dev.chunkwatch.formats.plugin.FormatPlugins;
import dev.chunkwatch.formats.plugin.OpenTarget;
import dev.chunkwatch.formats.plugin.SalvageJob;
import dev.chunkwatch.formats.salvage.FullCheck;
import dev.chunkwatch.formats.salvage.RollbackMode;
import dev.chunkwatch.formats.salvage.SalvageOutput;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.SubstituteLocation;
import dev.chunkwatch.formats.workers.ResourceLimits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Salvages a target with its format's plug-in. The result appears whole or not at all. */
public final class Salvager {
  private Salvager() {}

  /** Whether salvage lists what must be written again in a target, in place of copying it. */
  public static boolean salvagesByListing(Location target) throws IOException {
    try (OpenTarget open = OpenTarget.open(target)) {
      return FormatPlugins.forSalvage(open).salvagesByListing();
    }
  }

  /**
   * Writes {@code out}, unless the report says that there is nothing to recover.
   *
   * @param out the repaired copy or the list; may be null only if {@link #salvagesByListing}
   * @param progress gets amounts of work that add up to about the target's size
   * @throws FileAlreadyExistsException if {@code out} exists
   */
  public static SalvageReport salvage(
      Location target, @Nullable Path out, SalvageHints hints, LongConsumer progress)
      throws IOException, InterruptedException {
    String versionAtStart = target.version();
    try (OpenTarget open = OpenTarget.open(target);
        SalvageOutput output = out == null ? null : new SalvageOutput(out)) {
      if (open instanceof OpenTarget.File file && file.bytes().size() == 0) {
        return SalvageReport.nothing(target.toString(), Format.UNKNOWN, "the file is empty");
      }
      FormatPlugin plugin = FormatPlugins.forSalvage(open);
      if (hints.rollback() == RollbackMode.REQUIRED && !plugin.hasRollbackLogs()) {
        throw new IOException(
            target + " cannot be rolled back: only HDF5 and NetCDF-4 files have a rollback log");
      }
      FullCheck fullCheck = new TargetCheck(target, progress);
      SalvageReport report =
          plugin.salvage(new SalvageJob(open, output, hints, progress, fullCheck));
      if (!plugin.salvagesByListing() && !target.version().equals(versionAtStart)) {
        return SalvageReport.changed(target.toString(), report.format());
      }
      if (output != null && report.nothingBecause() == null) {
        output.publish();
      }
      return report;
    } catch (UncheckedIOException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }

  private record TargetCheck(Location target, LongConsumer progress) implements FullCheck {
    @Override
    public Result run(Consumer<Finding> findings) throws IOException, InterruptedException {
      return verify(target, findings, progress);
    }

    @Override
    public Result runOn(ByteSource version) throws IOException, InterruptedException {
      return verify(new SubstituteLocation(target, version), finding -> {}, bytes -> {});
    }
  }

  private static FullCheck.Result verify(
      Location target, Consumer<Finding> findings, LongConsumer progress)
      throws IOException, InterruptedException {
    VerifyOptions options = VerifyOptions.DEFAULT.withOnFinding(findings).withOnRead(progress);
    VerifyReport report = new Verifier(ResourceLimits.ofThisMachine()).verify(target, options);
    report.requireCodecs();
    return new FullCheck.Result(report.format(), report.outcome(), report.arrays());
  }
}
