package dev.chunkwatch.formats.plugin;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Lists the plug-ins, picks the one for a target, and says what is wrong when none fits. */
public final class FormatPlugins {
  private static final FormatPlugin HDF5 = new Hdf5Plugin();

  /** The first that recognises a target gets it. */
  private static final List<FormatPlugin> ALL =
      List.of(new Netcdf3Plugin(), HDF5, new IcechunkPlugin(), new ZarrPlugin());

  private FormatPlugins() {}

  public static Optional<FormatPlugin> recognise(OpenTarget target) throws IOException {
    for (FormatPlugin plugin : ALL) {
      if (plugin.recognises(target)) {
        return Optional.of(plugin);
      }
    }
    return Optional.empty();
  }

  /** Checks a target with its plug-in, and returns its format. */
  public static Format check(OpenTarget target, StoreInspection inspection) throws IOException {
    Optional<FormatPlugin> plugin = recognise(target);
    if (plugin.isPresent()) {
      return plugin.get().check(target, inspection);
    } else if (target instanceof OpenTarget.Folder folder) {
      inspection.report(describeUnrecognised(folder));
      return Format.UNKNOWN;
    }
    UnrecognisedFile file = UnrecognisedFile.of((OpenTarget.File) target);
    inspection.report(file.finding());
    return file.format();
  }

  /** A file that no plug-in recognises goes to HDF5's, which can do without the first bytes. */
  public static FormatPlugin forSalvage(OpenTarget target) throws IOException {
    Optional<FormatPlugin> byName =
        target instanceof OpenTarget.Folder ? byFolderName(target.location()) : Optional.empty();
    return recognise(target).or(() -> byName).orElse(HDF5);
  }

  public static boolean isNamedLikeTargetFile(Location file) {
    String name = file.toString().toLowerCase(Locale.ROOT);
    return ALL.stream()
        .anyMatch(plugin -> plugin.fileExtensions().stream().anyMatch(name::endsWith));
  }

  public static boolean isNamedLikeTargetFolder(Location folder) {
    return byFolderName(folder).isPresent();
  }

  private static Optional<FormatPlugin> byFolderName(Location folder) {
    return ALL.stream()
        .filter(plugin -> plugin.folderExtensions().stream().anyMatch(folder.name()::endsWith))
        .findFirst();
  }

  private static Finding describeUnrecognised(OpenTarget.Folder folder) throws IOException {
    // This fails for a folder that may not be read, of whose content nothing can be said.
    folder.entries().list(name -> {});
    return isNamedLikeTargetFolder(folder.location())
        ? Finding.of(
            FindingKind.MISSING_METADATA,
            Outcome.INCOMPLETE,
            "the store has no array or group metadata")
        : Finding.of(
            FindingKind.UNKNOWN_FORMAT, Outcome.UNVERIFIED, "the folder is not a Zarr store");
  }

  static boolean isStartOfSignature(String bytes) {
    return ALL.stream().anyMatch(plugin -> plugin.signature().startsWith(bytes));
  }
}
