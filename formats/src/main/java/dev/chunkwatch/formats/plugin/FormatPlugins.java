package dev.chunkwatch.formats.plugin;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.hdf5.Hdf5Checker;
import dev.chunkwatch.formats.netcdf3.Netcdf3Checker;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.zarr.ZarrChecker;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The formats that a single file can have, told by content. A new one is a line in the list. */
public final class FormatPlugins {
  private static final List<FileFormat> ALL =
      List.of(
          new FileFormat(
              Netcdf3Checker::recognises,
              (file, source, into) -> Netcdf3Checker.check(source, into)),
          new FileFormat(Hdf5Checker::recognises, Hdf5Checker::check),
          new FileFormat(ZarrChecker::recognisesZip, ZarrChecker::checkZip));

  private static final Pattern TARGET_NAME =
      Pattern.compile("(?is).*\\.(h5|hdf5|he5|h5ad|nwb|nxs|nc|nc4|zarr\\.zip)");
  private static final List<String> SIGNATURES = List.of("\211HDF\r\n\032\n", "CDF\001");
  private static final int HEAD = 512;

  private FormatPlugins() {}

  private record FileFormat(Recogniser recogniser, Checker checker) {}

  private interface Recogniser {
    boolean recognises(ByteSource source) throws IOException;
  }

  private interface Checker {
    Format check(Path file, ByteSource source, StoreInspection inspection) throws IOException;
  }

  public static Format check(Path file, ByteSource source, StoreInspection inspection)
      throws IOException {
    Optional<FileFormat> format = recognise(source);
    if (format.isPresent()) {
      return format.get().checker().check(file, source, inspection);
    }
    inspection.report(unrecognised(file, source));
    return Format.UNKNOWN;
  }

  public static boolean recognises(ByteSource source) throws IOException {
    return recognise(source).isPresent();
  }

  /** A file that has lost its beginning can be told from other files by its name alone. */
  public static boolean isNamedLikeTarget(Path file) {
    return TARGET_NAME.matcher(file.toString()).matches();
  }

  private static Optional<FileFormat> recognise(ByteSource source) throws IOException {
    for (FileFormat format : ALL) {
      if (format.recogniser().recognises(source)) {
        return Optional.of(format);
      }
    }
    return Optional.empty();
  }

  private static Finding unrecognised(Path file, ByteSource source) throws IOException {
    if (source.size() == 0) {
      return Finding.of(FindingKind.EMPTY_FILE, Outcome.INCOMPLETE, "the file is empty");
    }
    byte[] bytes = new byte[(int) Math.min(HEAD, source.size())];
    source.read(0, ByteBuffer.wrap(bytes));
    String head = new String(bytes, StandardCharsets.ISO_8859_1);
    if (isNamedLikeTarget(file)) {
      if (SIGNATURES.stream().anyMatch(signature -> signature.startsWith(head))) {
        return Finding.of(
            FindingKind.TRUNCATED, Outcome.DAMAGED, "the file ends within its signature");
      }
      if (head.chars().allMatch(value -> value == 0)) {
        return Finding.of(
            FindingKind.ZEROED, Outcome.DAMAGED, "the file has zeros where its header belongs");
      }
    }
    return Finding.of(
        FindingKind.UNKNOWN_FORMAT,
        Outcome.UNVERIFIED,
        "the file is not HDF5, NetCDF or a zipped Zarr store");
  }
}
