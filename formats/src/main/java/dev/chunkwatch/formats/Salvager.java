package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.plugin.FormatPlugin;
import dev.chunkwatch.formats.plugin.FormatPlugins;
import dev.chunkwatch.formats.plugin.OpenTarget;
import dev.chunkwatch.formats.plugin.SalvageJob;
import dev.chunkwatch.formats.plugin.transfer.Netcdf3Signature;
import dev.chunkwatch.formats.plugin.transfer.TextModeTransfer;
import dev.chunkwatch.formats.salvage.FullCheck;
import dev.chunkwatch.formats.salvage.OutputAccess;
import dev.chunkwatch.formats.salvage.RollbackMode;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageOptions;
import dev.chunkwatch.formats.salvage.SalvageOutput;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.salvage.zarr.StoreRepair;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.LocalCopy;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.SubstituteLocation;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Salvages a target with its format's plug-in. The result appears whole or not at all. */
public final class Salvager {
  private final Location target;
  private final SalvageHints hints;
  private final SalvageOptions options;
  private final LongConsumer progress;
  private final SalvageNotes notes = new SalvageNotes();
  private final String versionAtStart;

  private Salvager(
      Location target, SalvageHints hints, SalvageOptions options, LongConsumer progress) {
    this.target = target;
    this.hints = hints;
    this.options = options;
    this.progress = progress;
    versionAtStart = target.version();
  }

  /** Whether salvage lists what must be written again in a target, unless asked for a copy. */
  public static boolean salvagesByListing(Location target) throws IOException {
    try (OpenTarget open = OpenTarget.open(target)) {
      return FormatPlugins.forSalvage(open).salvagesByListing();
    }
  }

  /** Whether the salvage of a target gains from the history of its writes. */
  public static boolean usesHistory(Location target) throws IOException {
    try (OpenTarget open = OpenTarget.open(target)) {
      return FormatPlugins.forSalvage(open).usesHistory();
    }
  }

  /** The target's format, if a full check finds nothing that salvage could mend or list. */
  public static Optional<Format> formatIfSound(Location target, LongConsumer progress)
      throws IOException, InterruptedException {
    boolean[] gaps = {false};
    FullCheck.Result result =
        new TargetCheck(target, progress)
            .run(finding -> gaps[0] |= finding.kind().equals(FindingKind.ABSENT_CHUNKS));
    boolean sound =
        result.outcome().compareTo(Outcome.UNVERIFIED) <= 0
            && result.format() != Format.UNKNOWN
            && !(gaps[0] && result.format().isStore());
    return sound ? Optional.of(result.format()) : Optional.empty();
  }

  public static SalvageReport salvage(
      Location target, @Nullable Path out, SalvageHints hints, LongConsumer progress)
      throws IOException, InterruptedException {
    return salvage(target, out, hints, SalvageOptions.DEFAULT, progress);
  }

  /**
   * Writes {@code out}, unless the report says that there is nothing to recover.
   *
   * @param out the repaired copy or the list; may be null only for a list
   * @param progress gets amounts of work that add up to about the target's size
   * @throws FileAlreadyExistsException if {@code out} exists
   */
  public static SalvageReport salvage(
      Location target,
      @Nullable Path out,
      SalvageHints hints,
      SalvageOptions options,
      LongConsumer progress)
      throws IOException, InterruptedException {
    Salvager salvager = new Salvager(target, hints, options, progress);
    try (OpenTarget open = OpenTarget.open(target)) {
      return open instanceof OpenTarget.File file
          ? salvager.undoAndRun(file, out)
          : salvager.run(open, out);
    } catch (UncheckedIOException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }

  /** Undoes damage that keeps the plug-in from reading a file, before the plug-in gets it. */
  private SalvageReport undoAndRun(OpenTarget.File file, @Nullable Path out)
      throws IOException, InterruptedException {
    if (file.bytes().size() == 0) {
      return SalvageReport.nothing(target.toString(), Format.UNKNOWN, "the file is empty");
    }
    Optional<TextModeTransfer> transfer = TextModeTransfer.detect(file.bytes());
    Optional<ByteSource> original;
    if (transfer.isPresent()) {
      original = transfer.get().original();
      if (original.isEmpty()) {
        return SalvageReport.nothing(
            target.toString(),
            transfer.get().format(),
            transfer.get().describe()
                + ", and this cannot be undone, since it lost bytes or the file is also cut;"
                + " transfer the original again in binary mode");
      }
      notes.used(SalvageReport.Means.TEXT_MODE);
      notes.add(transfer.get().describe() + ", which was undone exactly");
    } else {
      original = Netcdf3Signature.restore(file.bytes());
      if (original.isEmpty()) {
        return run(file, out);
      }
      notes.add("the signature was damaged, and is restored: only one fits the header");
    }
    return run(
        new OpenTarget.File(new SubstituteLocation(target, original.get()), original.get()), out);
  }

  private SalvageReport run(OpenTarget open, @Nullable Path out)
      throws IOException, InterruptedException {
    FormatPlugin plugin = FormatPlugins.forSalvage(open);
    if (hints.rollback() == RollbackMode.REQUIRED && !plugin.hasRollbackLogs()) {
      throw new IOException(
          target + " cannot be rolled back: only HDF5 and NetCDF-4 files have a rollback log");
    }
    FullCheck fullCheck = new TargetCheck(open.location(), progress);
    boolean listed = plugin.salvagesByListing();
    if (listed && options.copyStore()) {
      if (!(open instanceof OpenTarget.Folder store)) {
        throw new IOException(target + " is not a folder; unpack it, and salvage the folder");
      }
      return target.localPath().isPresent()
          ? StoreRepair.run(
              target.localPath().get(), fullCheck, hints.damage(), Objects.requireNonNull(out))
          : repairDownload(store, Objects.requireNonNull(out));
    }
    try (SalvageOutput output = out == null ? null : new SalvageOutput(out, access(listed, out))) {
      SalvageReport report =
          plugin.salvage(new SalvageJob(open, output, hints, options, progress, fullCheck, notes));
      if (!listed && !target.version().equals(versionAtStart)) {
        return SalvageReport.changed(target.toString(), report.format());
      } else if (!listed && report.nothingBecause() == null && options.refuses(report)) {
        return report.withoutResult(SalvageOptions.NO_DATA, report.notes());
      }
      if (output != null && report.nothingBecause() == null) {
        output.publish();
      }
      return report;
    }
  }

  private SalvageReport repairDownload(OpenTarget.Folder store, Path out)
      throws IOException, InterruptedException {
    Path beside = Objects.requireNonNull(out.toAbsolutePath().getParent());
    try (LocalCopy copy = LocalCopy.of(store.entries(), beside)) {
      FullCheck check = new TargetCheck(Location.of(copy.path()), progress);
      return StoreRepair.runOnDownload(copy.path(), check, out).withPath(target.toString());
    }
  }

  private OutputAccess access(boolean listed, Path out) throws IOException {
    for (Location source :
        Stream.concat(Stream.of(target), hints.layouts().sibling().stream()).toList()) {
      Optional<Path> original = source.localPath();
      if (listed
          || (original.isPresent()
              && OutputAccess.forCopy(original.get(), out) == OutputAccess.OWNER)) {
        return OutputAccess.OWNER;
      }
    }
    return OutputAccess.EVERYONE;
  }

  private record TargetCheck(Location target, LongConsumer progress) implements FullCheck {
    @Override
    public Result run(Consumer<Finding> findings) throws IOException, InterruptedException {
      return verify(
          target,
          VerifyOptions.DEFAULT.withAllowGaps(true).withOnFinding(findings).withOnRead(progress));
    }

    @Override
    public Result runOn(ByteSource version) throws IOException, InterruptedException {
      return verify(
          new SubstituteLocation(target, version), VerifyOptions.DEFAULT.withAllowGaps(true));
    }

    @Override
    public boolean findsInStructure(FindingKind kind) throws IOException, InterruptedException {
      boolean[] found = {false};
      verify(
          target,
          VerifyOptions.DEFAULT
              .withDepth(Depth.QUICK)
              .withOnFinding(finding -> found[0] |= finding.kind().equals(kind)));
      return found[0];
    }
  }

  private static FullCheck.Result verify(Location target, VerifyOptions options)
      throws IOException, InterruptedException {
    VerifyReport report = new Verifier(ResourceLimits.ofThisMachine()).verify(target, options);
    report.requireCodecs();
    for (Finding finding : report.findings()) {
      // A request can succeed the next time, so what it missed is neither sound nor lost.
      if (target.isRemote() && ReadFailures.caused(finding)) {
        throw new IOException(target + ": " + finding.detail());
      }
    }
    return new FullCheck.Result(report.format(), report.outcome(), report.arrays());
  }
}
