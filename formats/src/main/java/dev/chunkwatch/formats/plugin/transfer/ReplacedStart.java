package dev.chunkwatch.formats.plugin.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * A file with other first bytes.
 *
 * @param start one character for each byte
 * @param replaced how many of the file's own bytes it stands for
 */
record ReplacedStart(ByteSource file, String start, int replaced) implements ByteSource {
  @Override
  public long size() {
    return file.size() - replaced + start.length();
  }

  @Override
  public void read(long offset, ByteBuffer into) throws IOException {
    long at = offset;
    if (at >= 0 && at < start.length()) {
      int count = Math.min(into.remaining(), start.length() - (int) at);
      into.put(start.getBytes(ISO_8859_1), (int) at, count);
      at += count;
    }
    if (into.hasRemaining()) {
      file.read(at < 0 ? at : at - start.length() + replaced, into);
    }
  }

  /** The file stays open. */
  @Override
  public void close() {}
}
