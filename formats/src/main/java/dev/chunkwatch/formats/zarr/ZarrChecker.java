package dev.chunkwatch.formats.zarr;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.LocalFolder;
import dev.chunkwatch.formats.storage.LocalStorage;
import dev.chunkwatch.formats.storage.ZipFolder;
import dev.chunkwatch.formats.zarr.metadata.MetadataDocuments;
import dev.chunkwatch.schemas.FindingKind;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** Checks a whole Zarr store. */
public final class ZarrChecker {
  private static final String ZIP_SIGNATURE = "PK\003\004";

  /** How far into a zip file a metadata document's name is looked for, from either end. */
  private static final int ZIP_SEARCH = 256 << 10;

  /** The JDK refuses some legal zip files with the exception that it has for damage. */
  private static final Pattern UNSUPPORTED_ZIP =
      Pattern.compile("compression method|encrypted|entry name|extra data");

  private ZarrChecker() {}

  /** A store that has lost all its metadata can be told from other folders by its name alone. */
  public static boolean isNamedLikeStore(Path folder) {
    return folder.toString().endsWith(".zarr");
  }

  /** Whether a folder is a group or an array, or what is left of one. */
  public static boolean recognisesFolder(Path folder) {
    return MetadataDocuments.NAMES.stream()
        .anyMatch(name -> Files.exists(folder.resolve(name), LinkOption.NOFOLLOW_LINKS));
  }

  /** {@code folder} is permitted and has no links in its path. */
  public static Format checkFolder(Path folder, LocalStorage roots, StoreInspection inspection)
      throws IOException {
    if (!recognisesFolder(folder)) {
      // Tells a folder that may not be read from one that holds something else.
      folder.getFileSystem().provider().checkAccess(folder, AccessMode.READ, AccessMode.EXECUTE);
      inspection.report(
          isNamedLikeStore(folder)
              ? Finding.of(
                  FindingKind.MISSING_METADATA,
                  Outcome.INCOMPLETE,
                  "the store has no array or group metadata")
              : Finding.of(
                  FindingKind.UNKNOWN_FORMAT,
                  Outcome.UNVERIFIED,
                  "the folder is not a Zarr store"));
      return Format.UNKNOWN;
    }
    return StoreWalk.walk(new LocalFolder(folder, roots), inspection);
  }

  /** Whether a file is a zip file that names Zarr metadata, even if it has lost its directory. */
  public static boolean recognisesZip(ByteSource source) throws IOException {
    return text(source, 0, ZIP_SIGNATURE.length()).equals(ZIP_SIGNATURE)
        && formatNamedIn(source) != Format.UNKNOWN;
  }

  public static Format checkZip(Path file, ByteSource source, StoreInspection inspection)
      throws IOException {
    ZipFile zip;
    try {
      zip = new ZipFile(file.toRealPath().toFile());
    } catch (ZipException | EOFException e) {
      String detail = "the zip file's directory cannot be read: " + ReadFailures.reason(e);
      inspection.report(
          UNSUPPORTED_ZIP.matcher(detail).find()
              ? Finding.of(FindingKind.UNSUPPORTED_FEATURE, Outcome.UNVERIFIED, detail)
              : Finding.of(FindingKind.BAD_ZIP, Outcome.DAMAGED, detail));
      return formatNamedIn(source);
    }
    inspection.closeAtEnd(zip);
    return StoreWalk.walk(ZipFolder.root(zip), inspection);
  }

  private static Format formatNamedIn(ByteSource zip) throws IOException {
    for (long offset : new long[] {0, Math.max(0, zip.size() - ZIP_SEARCH)}) {
      String text = text(zip, offset, ZIP_SEARCH);
      for (String name : MetadataDocuments.NAMES) {
        if (text.contains(name)) {
          return name.equals(MetadataDocuments.V3) ? Format.ZARR3 : Format.ZARR2;
        }
      }
    }
    return Format.UNKNOWN;
  }

  private static String text(ByteSource source, long offset, int most) throws IOException {
    byte[] bytes = new byte[(int) Math.min(most, source.size() - offset)];
    source.read(offset, ByteBuffer.wrap(bytes));
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }
}
