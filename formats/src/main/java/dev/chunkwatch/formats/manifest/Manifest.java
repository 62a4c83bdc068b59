package dev.chunkwatch.formats.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/**
 * A manifest that has been read through once and found whole. The format is lines of tab-separated
 * ASCII: {@link #HEADER}; for each target a {@code target} line with its name and whether it was
 * sound, and its {@link ManifestEntry} lines, sorted; and an {@code end} line with the CRC32C of
 * all before it.
 */
public final class Manifest implements Closeable {
  static final String SIGNATURE = "chunkwatch-manifest\t";
  static final String HEADER = SIGNATURE + "1";
  static final String TARGET = "target\t";
  static final String END = "end\t";

  /** Every chunk of the target decoded, and nothing was left unchecked. */
  static final String SOUND = "sound";

  static final String UNSOUND = "unsound";
  private static final Pattern TARGET_LINE =
      Pattern.compile(
          TARGET
              + LineFields.line("(" + ManifestEntry.TEXT + ")", "(" + SOUND + "|" + UNSOUND + ")"));

  private final FileChannel channel;
  private final Map<String, Long> offsets = new LinkedHashMap<>();
  private final Set<String> sound = new HashSet<>();

  private Manifest(FileChannel channel) {
    this.channel = channel;
  }

  /** Fails with a message for the user if the file is not a whole manifest of this version. */
  public static Manifest open(Path file) throws IOException {
    if (Files.exists(file) && !isManifest(file)) {
      throw new IOException("it is not a manifest");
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
      return new String(in.readNBytes(SIGNATURE.length()), UTF_8).equals(SIGNATURE);
    }
  }

  /** The names of its targets. */
  public Set<String> targets() {
    return Collections.unmodifiableSet(offsets.keySet());
  }

  boolean wasSound(String target) {
    return sound.contains(target);
  }

  /** One target's entries, until this is next called. */
  SortedLines.Cursor entries(String target) throws IOException {
    BufferedReader lines = readerAt(Objects.requireNonNull(offsets.get(target)));
    return () -> {
      String line = lines.readLine();
      return line == null || line.startsWith(TARGET) || line.startsWith(END) ? null : line;
    };
  }

  private void index() throws IOException {
    BufferedReader lines = readerAt(0);
    if (!HEADER.equals(lines.readLine())) {
      throw new IOException("it is of a version that this Chunkwatch does not read");
    }
    CRC32C digest = new CRC32C();
    long offset = addToChecksum(HEADER, digest);
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      if (line.startsWith(END)
          && line.equals(endLine(digest))
          && offset + line.length() + 1 == channel.size()) {
        return;
      }
      offset += addToChecksum(line, digest);
      Matcher target = TARGET_LINE.matcher(line);
      if (target.matches()) {
        String name = LineFields.toText(target.group(1));
        offsets.put(name, offset);
        if (target.group(2).equals(SOUND)) {
          sound.add(name);
        }
      } else if (!ManifestEntry.LINE.matcher(line).matches()) {
        break;
      }
    }
    throw new IOException("it was cut short or changed; copy it again, or write a new one");
  }

  /** Adds a line to a digest and returns its size in the file. */
  static int addToChecksum(String line, CRC32C digest) {
    digest.update(line.getBytes(StandardCharsets.ISO_8859_1));
    digest.update('\n');
    return line.length() + 1;
  }

  static String endLine(CRC32C digest) {
    return END + HexFormat.of().toHexDigits((int) digest.getValue());
  }

  private BufferedReader readerAt(long offset) throws IOException {
    return new BufferedReader(
        Channels.newReader(channel.position(offset), StandardCharsets.ISO_8859_1));
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
