package dev.chunkwatch.formats.manifest;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * Reads a manifest's lines from any offset, and knows where the next one starts. A line ends with
 * LF, with CRLF or with the file. Each byte is one character, as a valid manifest is ASCII.
 */
final class ManifestLines {
  private final FileChannel channel;
  private final ByteBuffer buffer = ByteBuffer.allocate(8 << 10).limit(0);
  private long offset;

  ManifestLines(FileChannel channel, long offset) {
    this.channel = channel;
    this.offset = offset;
  }

  /** The offset in the file of the next line. */
  long offset() {
    return offset;
  }

  /** The next line without trailing white space, or null after the last. */
  @Nullable String next() throws IOException {
    StringBuilder line = new StringBuilder();
    boolean ended = false;
    while (!ended && fill()) {
      byte[] bytes = buffer.array();
      int start = buffer.position();
      int stop = start;
      while (stop < buffer.limit() && bytes[stop] != '\n') {
        stop++;
      }
      line.append(new String(bytes, start, stop - start, StandardCharsets.ISO_8859_1));
      ended = stop < buffer.limit();
      buffer.position(ended ? stop + 1 : stop);
      offset += buffer.position() - start;
    }
    return line.isEmpty() && !ended ? null : line.toString().stripTrailing();
  }

  /** False at the end of the file. */
  private boolean fill() throws IOException {
    if (!buffer.hasRemaining()) {
      channel.read(buffer.clear(), offset);
      buffer.flip();
    }
    return buffer.hasRemaining();
  }
}
