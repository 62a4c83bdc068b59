package dev.chunkwatch.formats.zarr;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.storage.ZipStorage;
import dev.chunkwatch.formats.zarr.metadata.MetadataDocuments;
import dev.chunkwatch.schemas.FindingKind;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import java.util.zip.ZipException;

/** Checks a whole Zarr store. */
public final class ZarrChecker {
  /** Starts the detail of the finding on a store whose arrays have lost the group above them. */
  public static final String NO_ROOT = "the store's root has no ";

  private static final String ZIP_SIGNATURE = "PK\003\004";

  /** How far into a zip file a metadata document's name is looked for, from either end. */
  private static final int ZIP_SEARCH = 256 << 10;

  /** The JDK refuses some legal zip files with the exception that it has for damage. */
  private static final Pattern UNSUPPORTED_ZIP =
      Pattern.compile("compression method|encrypted|entry name|extra data");

  private ZarrChecker() {}

  /** Whether a folder is a group or an array, or what is left of one. */
  public static boolean recognisesFolder(String name, StorageEntry.Folder folder)
      throws IOException {
    return hasMetadata(folder) || RootlessStore.isOne(name, folder);
  }

  private static boolean hasMetadata(StorageEntry.Folder folder) throws IOException {
    for (String name : MetadataDocuments.NAMES) {
      if (folder.contains(name)) {
        return true;
      }
    }
    return false;
  }

  public static Format checkFolder(StorageEntry.Folder folder, StoreInspection inspection) {
    folder
        .caveat()
        .ifPresent(
            caveat -> inspection.report(Finding.of(FindingKind.LIMIT, Outcome.INTACT, caveat)));
    return StoreWalk.walk(folder, false, inspection);
  }

  /** Whether a file is a zip file that names Zarr metadata, even if it has lost its directory. */
  public static boolean recognisesZip(ByteSource source) throws IOException {
    return text(source, 0, ZIP_SIGNATURE.length()).equals(ZIP_SIGNATURE)
        && formatNamedIn(source) != Format.UNKNOWN;
  }

  public static Format checkZip(Location file, ByteSource source, StoreInspection inspection)
      throws IOException {
    ZipStorage zip;
    try {
      zip = ZipStorage.open(file);
    } catch (ZipException | EOFException e) {
      String detail = "the zip file's directory cannot be read: " + ReadFailures.reason(e);
      inspection.report(
          UNSUPPORTED_ZIP.matcher(detail).find()
              ? Finding.of(FindingKind.UNSUPPORTED_FEATURE, Outcome.UNVERIFIED, detail)
              : Finding.of(FindingKind.BAD_ZIP, Outcome.DAMAGED, detail));
      return formatNamedIn(source);
    }
    inspection.closeAtEnd(zip);
    return StoreWalk.walk(zip.root(), true, inspection);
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

  private static String text(ByteSource source, long offset, int max) throws IOException {
    byte[] bytes = new byte[(int) Math.min(max, source.size() - offset)];
    source.read(offset, ByteBuffer.wrap(bytes));
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }
}
