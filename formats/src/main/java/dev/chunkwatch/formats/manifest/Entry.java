package dev.chunkwatch.formats.manifest;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import java.util.Iterator;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * A manifest's line for one chunk, metadata document or whole file. Its fields are as stored.
 *
 * @param digest eight hexadecimal digits of CRC32C, or {@link #UNREAD}
 */
record Entry(
    String type,
    String array,
    String position,
    String key,
    String region,
    String length,
    String digest) {
  static final String CHUNK = "chunk";
  static final String DOCUMENT = "document";

  /** Sorts after the chunks, so it is compared when their differences are known. */
  static final String FILE = "file";

  static final String UNREAD = "-";

  static final String TEXT = "(?:[\\w.*+/-]|%[0-9A-F]{2})*+";
  private static final String NUMBERS = "(?:\\d{1,19}+[,:]?+)*+";

  static final Pattern LINE =
      Pattern.compile(
          Fields.line(
              "(?:chunk|document|file)",
              TEXT,
              NUMBERS,
              TEXT,
              NUMBERS,
              "-?\\d+",
              "(?:[0-9a-f]{8}|-)"));

  static Entry of(Chunk chunk, String digest) {
    return new Entry(
        CHUNK,
        Fields.ofText(chunk.array()),
        Fields.ofPosition(chunk.position()),
        Fields.ofText(Objects.requireNonNullElse(chunk.key(), "")),
        Fields.ofRegion(chunk.region()),
        Long.toString(chunk.length()),
        digest);
  }

  static Entry of(String type, String key, long length, String digest) {
    return new Entry(type, "", "", Fields.ofText(key), "", Long.toString(length), digest);
  }

  static Entry parse(String line) {
    Iterator<String> field = Fields.split(line).iterator();
    return new Entry(
        field.next(),
        field.next(),
        field.next(),
        field.next(),
        field.next(),
        field.next(),
        field.next());
  }

  String line() {
    return Fields.line(type, array, position, key, region, length, digest);
  }

  /** The start of the line, which is equal in an original and its copy and sorts as lines do. */
  String identity() {
    return Fields.line(type, array, position, key, "");
  }

  /** A finding about this entry; {@code predicate} ends the sentence. */
  Finding finding(String kind, Outcome outcome, String predicate) {
    if (!type.equals(CHUNK)) {
      String subject = type.equals(FILE) ? "the file" : Fields.toText(key);
      return Finding.of(kind, outcome, subject + " " + predicate);
    }
    Finding finding =
        Finding.of(kind, outcome, "the chunk " + predicate)
            .inArray(Fields.toText(array))
            .covering(Fields.toRegion(region));
    return position.isEmpty() ? finding : finding.atChunk(Fields.toPosition(position));
  }
}
