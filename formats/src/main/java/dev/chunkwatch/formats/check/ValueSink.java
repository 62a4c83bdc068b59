package dev.chunkwatch.formats.check;

import java.nio.ByteBuffer;
import java.util.List;

/** Takes the values of one array as its chunks are checked, in any order and on any thread. */
public interface ValueSink {
  ValueSink NONE =
      new ValueSink() {
        @Override
        public void stored(Piece piece, ByteBuffer bytes, long[] strides, Shuffle shuffle) {}

        @Override
        public void absent(List<Finding.Range> region, List<Long> tile) {}
      };

  /**
   * Looks at the elements of a piece, and keeps no hold on them.
   *
   * @param bytes from the piece's first element on; the buffer has an array
   * @param strides for each of the piece's dimensions, the bytes from one element to the next
   */
  void stored(Piece piece, ByteBuffer bytes, long[] strides, Shuffle shuffle);

  /** Elements that were never stored, and would have been in chunks of the shape {@code tile}. */
  void absent(List<Finding.Range> region, List<Long> tile);
}
