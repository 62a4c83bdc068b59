package dev.chunkwatch.formats.plugin.transfer;

import dev.chunkwatch.formats.storage.ByteSource;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/** A file with LF in place of each CR LF. It is converted a block at a time, as it is read. */
final class LineFeedView implements ByteSource {
  private static final int MIN_BLOCK = 4096;
  private static final int MAX_BLOCKS = 1 << 20;

  private final ByteSource file;
  private final int blockBytes;

  /** Where each block of the file starts in this view, and last the view's size. */
  private final long[] starts;

  private int cachedBlock = -1;
  private ByteBuffer cached = ByteBuffer.allocate(0);

  private LineFeedView(ByteSource file) {
    this.file = file;
    blockBytes = (int) Math.max(MIN_BLOCK, file.size() / MAX_BLOCKS);
    starts = new long[(int) ((file.size() + blockBytes - 1) / blockBytes) + 1];
  }

  /** Empty if the file has no CR LF, or an LF without a CR, at which reading stops. */
  static Optional<ByteSource> of(ByteSource file) throws IOException {
    LineFeedView view = new LineFeedView(file);
    byte previous = 0;
    for (int block = 0; block < view.starts.length - 1; block++) {
      byte[] bytes = view.stored(block);
      for (int i = 0; i < Math.min(bytes.length, view.blockBytes); i++) {
        if (bytes[i] == '\n' && previous != '\r') {
          return Optional.empty();
        }
        previous = bytes[i];
      }
      view.starts[block + 1] = view.starts[block] + view.convert(bytes).limit();
    }
    return view.size() < file.size() ? Optional.of(view) : Optional.empty();
  }

  @Override
  public long size() {
    return starts[starts.length - 1];
  }

  @Override
  public synchronized void read(long offset, ByteBuffer into) throws IOException {
    if (offset < 0 || offset > size() - into.remaining()) {
      throw new EOFException("the file ends at byte " + size());
    }
    for (long at = offset; into.hasRemaining(); ) {
      int found = Arrays.binarySearch(starts, at);
      int block = found >= 0 ? found : -found - 2;
      if (block != cachedBlock) {
        cached = convert(stored(block));
        cachedBlock = block;
      }
      if (cached.limit() != starts[block + 1] - starts[block]) {
        throw new IOException("the file changed while it was read");
      }
      int from = (int) (at - starts[block]);
      int count = Math.min(into.remaining(), cached.limit() - from);
      into.put(cached.slice(from, count));
      at += count;
    }
  }

  /** The file stays open. */
  @Override
  public void close() {}

  /** A block, and the byte after it if there is one. */
  private byte[] stored(int block) throws IOException {
    long offset = (long) block * blockBytes;
    byte[] bytes = new byte[(int) Math.min(blockBytes + 1L, file.size() - offset)];
    file.read(offset, ByteBuffer.wrap(bytes));
    return bytes;
  }

  private ByteBuffer convert(byte[] stored) {
    ByteBuffer kept = ByteBuffer.allocate(Math.min(stored.length, blockBytes));
    for (int i = 0; i < kept.capacity(); i++) {
      if (stored[i] != '\r' || i + 1 == stored.length || stored[i + 1] != '\n') {
        kept.put(stored[i]);
      }
    }
    return kept.flip();
  }
}
