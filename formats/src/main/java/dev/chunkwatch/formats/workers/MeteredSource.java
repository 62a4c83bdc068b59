package dev.chunkwatch.formats.workers;

import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.SideFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.LongConsumer;

/** Reads in pieces. It reports the size of each, and stops if the thread is interrupted. */
public record MeteredSource(ByteSource source, LongConsumer onRead) implements ByteSource {
  @Override
  public long size() {
    return source.size();
  }

  @Override
  public void read(long offset, ByteBuffer into) throws IOException {
    int end = into.limit();
    try {
      for (long at = offset; into.position() < end; at += PIECE) {
        int piece = Math.min(PIECE, end - into.position());
        ResourceBudget.stopIfCancelled();
        source.read(at, into.limit(into.position() + piece));
        onRead.accept(piece);
      }
    } finally {
      into.limit(end);
    }
  }

  @Override
  public boolean checksummed() {
    return source.checksummed();
  }

  @Override
  public Optional<SideFile> sideFile(SideFile.Kind kind) throws IOException {
    return source.sideFile(kind);
  }

  @Override
  public void close() throws IOException {
    source.close();
  }

  @Override
  public void expect(long offset, long length) {
    source.expect(offset, length);
  }
}
