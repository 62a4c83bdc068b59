package dev.chunkwatch.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.netcdf3.Netcdf3Checker;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageOutput;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.SalvageReportJson;
import dev.chunkwatch.formats.salvage.hdf5.Hdf5Salvage;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.salvage.netcdf3.Netcdf3Salvage;
import dev.chunkwatch.formats.salvage.zarr.ZarrSalvage;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.FileSource;
import dev.chunkwatch.formats.zarr.ZarrChecker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Picks the means for a target, and sees to it that the result appears whole or not at all. */
public final class Salvager {
  private Salvager() {}

  /** Whether a target is a Zarr store, which is listed and not copied. */
  public static boolean isStore(Path target) throws IOException {
    if (Files.isDirectory(target)) {
      return ZarrChecker.recognisesFolder(target);
    }
    try (ByteSource source = FileSource.open(target.toRealPath())) {
      return ZarrChecker.recognisesZip(source);
    }
  }

  /** Lists what must be written again in a Zarr store, and keeps the list in {@code out}. */
  public static SalvageReport list(Path store, @Nullable Path out, LongConsumer progress)
      throws IOException, InterruptedException {
    SalvageReport report = ZarrSalvage.list(store, progress);
    if (out != null && report.nothingBecause() == null) {
      try (SalvageOutput output = new SalvageOutput(out)) {
        output.write(0, UTF_8.encode(SalvageReportJson.of(report, null) + "\n"));
        output.publish();
      }
    }
    return report;
  }

  /**
   * Writes {@code out}, unless the report says that there is nothing to recover.
   *
   * @param progress gets amounts of work that add up to about the file's size
   * @throws FileAlreadyExistsException if {@code out} exists
   */
  public static SalvageReport salvage(
      Path file, Path out, SalvageHints hints, LongConsumer progress) throws IOException {
    BasicFileAttributes before = Files.readAttributes(file, BasicFileAttributes.class);
    try (ByteSource source = FileSource.open(file.toRealPath());
        SalvageOutput output = new SalvageOutput(out)) {
      if (source.size() == 0) {
        return SalvageReport.nothing(file, Format.UNKNOWN, "the file is empty");
      }
      SalvageInput input = new SalvageInput(source, progress);
      SalvageReport report =
          Netcdf3Checker.recognises(source)
              ? Netcdf3Salvage.run(file, input, output)
              : Hdf5Salvage.run(file, input, hints, output);
      BasicFileAttributes after = Files.readAttributes(file, BasicFileAttributes.class);
      if (after.size() != before.size()
          || !after.lastModifiedTime().equals(before.lastModifiedTime())) {
        return SalvageReport.nothing(
            file,
            report.format(),
            "the file changed while it was read; try again once its writer has ended");
      }
      if (report.nothingBecause() == null) {
        output.publish();
      }
      return report;
    } catch (UncheckedIOException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }
}
