package dev.chunkwatch.formats.zarr.codec;

import dev.chunkwatch.formats.check.ChunkReader;
import dev.chunkwatch.formats.check.Piece;
import dev.chunkwatch.formats.check.Shuffle;
import java.io.IOException;

/** Hands the values of a chunk to its piece, if its bytes are those values. */
final class ValueViewer implements ChunkContent.Viewer {
  private final long[] shape;
  private final long itemSize;
  private final Shuffle filter;
  private final boolean converted;

  /**
   * @param filter a shuffle among the codecs that is not undone
   * @param converted whether a filter has made other numbers of the values
   */
  ValueViewer(long[] shape, long itemSize, Shuffle filter, boolean converted) {
    this.shape = shape;
    this.itemSize = itemSize;
    this.filter = filter;
    this.converted = converted;
  }

  @Override
  public void read(ChunkReader stored, Piece piece) throws IOException {
    if (converted || !piece.isWanted()) {
      stored.skim(0, stored.size());
    } else if (stored instanceof CodecPipeline.MemoryReader memory) {
      var decoded = memory.decoded().shuffled(filter);
      if (decoded.isKept()) {
        piece.show(decoded.bytes(), shape, itemSize, decoded.shuffle());
      }
    } else {
      (filter.isNone() ? piece : Piece.UNSEEN).read(stored, shape, itemSize);
    }
  }
}
