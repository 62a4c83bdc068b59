package dev.chunkwatch.formats.storage;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A file's bytes in memory. */
public class MemorySource implements ByteSource {
  private final byte[] bytes;

  public MemorySource(byte[] bytes) {
    this.bytes = bytes;
  }

  @Override
  public long size() {
    return bytes.length;
  }

  @Override
  public void read(long offset, ByteBuffer into) throws IOException {
    if (offset > bytes.length - into.remaining()) {
      throw new EOFException();
    }
    into.put(bytes, (int) offset, into.remaining());
  }

  @Override
  public void close() {}
}
