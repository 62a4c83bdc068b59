package dev.chunkwatch.formats.salvage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Source;
import dev.chunkwatch.formats.io.FileSource;
import dev.chunkwatch.formats.netcdf3.Netcdf3Checker;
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
    try (Source source = FileSource.open(target.toRealPath())) {
      return ZarrChecker.recognisesZip(source);
    }
  }

  /** Lists what must be written again in a Zarr store, and keeps the list in {@code out}. */
  public static SalvageReport list(Path store, @Nullable Path out, LongConsumer progress)
      throws IOException, InterruptedException {
    SalvageReport report = ZarrSalvage.list(store, progress);
    if (out != null && report.nothingBecause() == null) {
      try (Output output = new Output(out)) {
        output.write(0, UTF_8.encode(ReportJson.of(report, null) + "\n"));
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
  public static SalvageReport salvage(Path file, Path out, Hints hints, LongConsumer progress)
      throws IOException {
    BasicFileAttributes before = Files.readAttributes(file, BasicFileAttributes.class);
    try (Source source = FileSource.open(file.toRealPath());
        Output output = new Output(out)) {
      if (source.size() == 0) {
        return SalvageReport.nothing(file, Format.UNKNOWN, "the file is empty");
      }
      Input input = new Input(source, progress);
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
