package dev.chunkwatch.formats.manifest;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * A manifest's line for one chunk, metadata document or whole file. Its fields are as stored.
 *
 * @param hash eight hexadecimal digits of CRC32C, or {@link #UNREAD}
 */
record ManifestEntry(
    String type,
    String array,
    String position,
    String key,
    String region,
    String length,
    String hash) {
  static final String CHUNK = "chunk";
  static final String DOCUMENT = "document";

  /** Sorts after the chunks, so it is compared when their differences are known. */
  static final String FILE = "file";

  static final String UNREAD = "-";

  static final ManifestEntry UNREAD_FILE = of(FILE, "", 0, UNREAD);

  static final String TEXT = "(?:[\\w.*+/-]|%[0-9A-F]{2})*+";
  private static final String NUMBERS = "(?:\\d{1,19}+[,:]?+)*+";

  static final Pattern LINE =
      Pattern.compile(
          LineFields.line(
              "(?:chunk|document|file)",
              TEXT,
              NUMBERS,
              TEXT,
              NUMBERS,
              "-?\\d+",
              "(?:[0-9a-f]{8}|-)"));

  static ManifestEntry of(Chunk chunk, String hash) {
    return new ManifestEntry(
        CHUNK,
        LineFields.ofText(chunk.array()),
        LineFields.ofPosition(chunk.position()),
        LineFields.ofText(Objects.requireNonNullElse(chunk.key(), "")),
        LineFields.ofRegion(chunk.region()),
        Long.toString(chunk.length()),
        hash);
  }

  static ManifestEntry of(String type, String key, long length, String hash) {
    return new ManifestEntry(type, "", "", LineFields.ofText(key), "", Long.toString(length), hash);
  }

  /** Reads the whole file. */
  static ManifestEntry ofFile(Location file) {
    try (ByteSource source = file.open()) {
      int hash = source.crc32c(0, source.size());
      return of(FILE, "", source.size(), HexFormat.of().toHexDigits(hash));
    } catch (IOException e) {
      return UNREAD_FILE;
    }
  }

  static ManifestEntry parse(String line) {
    Iterator<String> field = LineFields.split(line).iterator();
    return new ManifestEntry(
        field.next(),
        field.next(),
        field.next(),
        field.next(),
        field.next(),
        field.next(),
        field.next());
  }

  String line() {
    return LineFields.line(type, array, position, key, region, length, hash);
  }

  /** The start of the line, which is equal in an original and its copy and sorts as lines do. */
  String identity() {
    return LineFields.line(type, array, position, key, "");
  }

  /** A finding about this entry; {@code predicate} ends the sentence. */
  Finding finding(FindingKind kind, Outcome outcome, String predicate) {
    if (!type.equals(CHUNK)) {
      String subject = type.equals(FILE) ? "the file" : LineFields.toText(key);
      return Finding.of(kind, outcome, subject + " " + predicate);
    }
    Finding finding =
        Finding.of(kind, outcome, "the chunk " + predicate)
            .inArray(LineFields.toText(array))
            .covering(LineFields.toRegion(region));
    return position.isEmpty() ? finding : finding.atChunk(LineFields.toPosition(position));
  }
}
