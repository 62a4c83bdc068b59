package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.storage.ByteSource;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;

/** An object's bytes, read block by block. */
record RemoteSource(RemoteObject object, BlockCache blocks) implements ByteSource {
  @Override
  public long size() {
    return object.size();
  }

  @Override
  public void expect(long offset, long length) {
    blocks.expect(object, offset, length);
  }

  @Override
  public void read(long offset, ByteBuffer into) throws IOException {
    for (long at = offset; into.hasRemaining(); ) {
      if (at < 0 || at >= size()) {
        throw new EOFException("the file ends before byte " + Long.toUnsignedString(at));
      }
      int before = into.position();
      blocks.read(object, at, into);
      at += into.position() - before;
    }
  }

  @Override
  public void close() {}
}
