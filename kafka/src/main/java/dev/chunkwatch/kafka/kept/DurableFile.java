package dev.chunkwatch.kafka.kept;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * Replaces a file so that a kill or a power cut leaves the old content or the new. A write that
 * fails leaves no draft, which could hold the last room that the broker has.
 */
final class DurableFile {
  interface Content {
    void writeTo(DataOutputStream out) throws IOException;
  }

  private static final int BUFFER_BYTES = 64 << 10;

  private DurableFile() {}

  static void write(Path file, byte[] content) throws IOException {
    try {
      Files.write(draftOf(file), content);
      commit(file);
    } finally {
      Files.deleteIfExists(draftOf(file));
    }
  }

  static void writeCompressed(Path file, Content content) throws IOException {
    try {
      try (var plain = Files.newOutputStream(draftOf(file));
          var out =
              new DataOutputStream(
                  new BufferedOutputStream(new GZIPOutputStream(plain, BUFFER_BYTES)))) {
        content.writeTo(out);
      }
      commit(file);
    } finally {
      Files.deleteIfExists(draftOf(file));
    }
  }

  static DataInputStream openCompressed(Path file) throws IOException {
    InputStream plain = Files.newInputStream(file);
    try {
      return new DataInputStream(new BufferedInputStream(new GZIPInputStream(plain, BUFFER_BYTES)));
    } catch (IOException e) {
      plain.close();
      throw e;
    }
  }

  private static Path draftOf(Path file) {
    return file.resolveSibling(file.getFileName() + ".draft");
  }

  private static void commit(Path file) throws IOException {
    sync(draftOf(file));
    Files.move(draftOf(file), file, StandardCopyOption.ATOMIC_MOVE);
    sync(Objects.requireNonNull(file.getParent()));
  }

  private static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }
}
