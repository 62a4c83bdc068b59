package dev.chunkwatch.formats.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.zip.CRC32C;

/** Writes a {@link Manifest} beside its place, and moves it there only when it is whole. */
public final class ManifestWriter implements Closeable {
  private final Path file;
  private final Path draft;
  private final FileChannel channel;
  private final Writer out;
  private final CRC32C checksum = new CRC32C();

  private ManifestWriter(Path file, Path draft) throws IOException {
    this.file = file;
    this.draft = draft;
    this.channel = FileChannel.open(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    this.out = new BufferedWriter(new OutputStreamWriter(Channels.newOutputStream(channel), UTF_8));
  }

  /** Replaces only a manifest or an empty file, so a slip on the command line destroys no data. */
  public static ManifestWriter create(Path file) throws IOException {
    if (Files.exists(file)
        && !Manifest.isManifest(file)
        && !(Files.isRegularFile(file) && Files.size(file) == 0)) {
      throw new IOException("it exists and is not a manifest, so it is left alone");
    }
    Path draft = file.resolveSibling(".chunkwatch-manifest-" + Long.toHexString(System.nanoTime()));
    draft.toFile().deleteOnExit();
    ManifestWriter writer = new ManifestWriter(file, draft);
    writer.write(Manifest.HEADER);
    return writer;
  }

  void startTarget(String name, boolean sound) throws IOException {
    start(name, sound ? Manifest.SOUND : Manifest.UNSOUND);
  }

  void start(String name, String state) throws IOException {
    write(Manifest.TARGET + LineFields.line(LineFields.ofText(name), state));
  }

  void write(String line) throws IOException {
    Manifest.addToChecksum(line, checksum);
    out.append(line).append('\n');
  }

  public void commit() throws IOException {
    write(Manifest.endLine(checksum));
    out.flush();
    // Otherwise a crash could keep the rename and lose the bytes, and with them the old manifest.
    channel.force(true);
    out.close();
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public void close() throws IOException {
    try {
      out.close();
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
