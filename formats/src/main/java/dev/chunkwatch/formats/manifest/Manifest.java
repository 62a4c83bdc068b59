package dev.chunkwatch.formats.manifest;

import dev.chunkwatch.formats.sort.SortedLines;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/**
 * A manifest file that was read once and found complete. The format is lines of tab-separated
 * ASCII: {@link #HEADER}; for each target a {@code target} line with its name and whether it was
 * sound, and its {@link ManifestEntry} lines, sorted; and an {@code end} line with the CRC32C of
 * all before it.
 *
 * <p>That checksum takes each line as ending in LF. So a copy still reads after a transfer or an
 * editor has given it CRLF, a byte-order mark or no final newline, and one that lost any text does
 * not.
 */
public final class Manifest implements Closeable {
  static final String SIGNATURE = "chunkwatch-manifest\t";
  static final String HEADER = SIGNATURE + "2";

  /** Version 1 is the same, but lists no other files. */
  private static final String HEADER_V1 = SIGNATURE + "1";

  static final String TARGET = "target\t";
  static final String END = "end\t";

  /** Every chunk of the target decoded, and nothing was left unchecked. */
  static final String SOUND = "sound";

  static final String UNSOUND = "unsound";

  /** The name is that of a file that is no target. */
  static final String OTHER = "other";

  /** UTF-8's byte-order mark, with one character for each byte. */
  private static final String BYTE_ORDER_MARK = "\357\273\277";

  private static final String CHANGED =
      "it was cut short or changed; copy it again, or write a new one";

  private static final Pattern TARGET_LINE =
      Pattern.compile(
          TARGET
              + LineFields.line(
                  "(" + ManifestEntry.TEXT + ")",
                  "(" + String.join("|", SOUND, UNSOUND, OTHER) + ")"));

  private final FileChannel channel;
  private final Map<String, Long> offsets = new LinkedHashMap<>();
  private final Set<String> targets = new LinkedHashSet<>();
  private final Set<String> otherFiles = new LinkedHashSet<>();
  private final Set<String> sound = new HashSet<>();

  private Manifest(FileChannel channel) {
    this.channel = channel;
  }

  /** Fails with a message for the user if the file is not a whole manifest of a known version. */
  public static Manifest open(Path file) throws IOException {
    if (Files.exists(file) && !isManifest(file)) {
      throw new IOException(
          "it is not a manifest, which is ASCII text that --write-manifest writes");
    }
    Manifest manifest = new Manifest(FileChannel.open(file));
    try {
      manifest.index();
      return manifest;
    } catch (IOException e) {
      manifest.close();
      throw e;
    }
  }

  static boolean isManifest(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(file)) {
      byte[] head = in.readNBytes(BYTE_ORDER_MARK.length() + SIGNATURE.length());
      return withoutByteOrderMark(new String(head, StandardCharsets.ISO_8859_1))
          .startsWith(SIGNATURE);
    }
  }

  /** The names of its targets. */
  public Set<String> targets() {
    return Collections.unmodifiableSet(targets);
  }

  /** The names of its files that are no targets. */
  public Set<String> otherFiles() {
    return Collections.unmodifiableSet(otherFiles);
  }

  boolean wasSound(String target) {
    return sound.contains(target);
  }

  /** One target's entries, in order. */
  SortedLines.Cursor entries(String target) throws IOException {
    ManifestLines lines = new ManifestLines(channel, Objects.requireNonNull(offsets.get(target)));
    return () -> {
      String line = lines.next();
      return line == null || line.startsWith(TARGET) || line.startsWith(END) ? null : line;
    };
  }

  private void index() throws IOException {
    ManifestLines lines = new ManifestLines(channel, 0);
    String header = withoutByteOrderMark(Objects.requireNonNullElse(lines.next(), ""));
    if (!header.equals(HEADER) && !header.equals(HEADER_V1)) {
      throw new IOException(
          header.matches(SIGNATURE + "\\d+")
              ? "it is of a version that this Chunkwatch does not read"
              : CHANGED);
    }
    CRC32C checksum = new CRC32C();
    addToChecksum(header, checksum);
    for (String line = lines.next(); line != null; line = lines.next()) {
      if (line.startsWith(END) && line.equals(endLine(checksum)) && onlyBlankLinesFollow(lines)) {
        return;
      }
      addToChecksum(line, checksum);
      Matcher target = TARGET_LINE.matcher(line);
      if (target.matches()) {
        String name = LineFields.toText(target.group(1));
        offsets.put(name, lines.offset());
        (target.group(2).equals(OTHER) ? otherFiles : targets).add(name);
        if (target.group(2).equals(SOUND)) {
          sound.add(name);
        }
      } else if (!ManifestEntry.LINE.matcher(line).matches()) {
        break;
      }
    }
    throw new IOException(CHANGED);
  }

  private static boolean onlyBlankLinesFollow(ManifestLines lines) throws IOException {
    String line = lines.next();
    while (line != null && line.isBlank()) {
      line = lines.next();
    }
    return line == null;
  }

  private static String withoutByteOrderMark(String line) {
    return line.startsWith(BYTE_ORDER_MARK) ? line.substring(BYTE_ORDER_MARK.length()) : line;
  }

  static void addToChecksum(String line, CRC32C checksum) {
    checksum.update(line.getBytes(StandardCharsets.ISO_8859_1));
    checksum.update('\n');
  }

  static String endLine(CRC32C checksum) {
    return END + HexFormat.of().toHexDigits((int) checksum.getValue());
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
