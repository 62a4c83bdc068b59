package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;

/** A Blosc2 array of one chunk. It is stored block by block, and padded to whole blocks. */
final class BlockedArray {
  private static final String NAME = "Blosc2";

  private final int[] shape;
  private final int[] block;
  private int elements = 1;
  private int paddedElements = 1;
  private int blockElements = 1;
  private int width;

  private BlockedArray(int rank) {
    shape = new int[rank];
    block = new int[rank];
  }

  /**
   * Reads the metalayer at {@code at}: a rank, then lists for the shape, the chunk and the block,
   * in which each list and each number follows a marker byte.
   */
  static BlockedArray of(ByteBuffer frame, int at, long paddedBytes, int limit) throws Defect {
    int rank = frame.get(at + 2);
    DecodeErrors.require(rank > 0, NAME, "its array has no dimension");
    BlockedArray array = new BlockedArray(rank);
    int chunkAt = at + 4 + 9 * rank;
    int blockAt = chunkAt + 1 + 5 * rank;
    for (int axis = 0; axis < rank; axis++) {
      int length = frame.getInt(chunkAt + 2 + 5 * axis);
      int step = frame.getInt(blockAt + 2 + 5 * axis);
      DecodeErrors.require(step > 0 && step <= length, NAME, "its blocks do not fit its array");
      if (frame.getLong(at + 5 + 9 * axis) != length) {
        throw BloscChunk.unsupported("whose array is not one chunk");
      }
      array.shape[axis] = length;
      array.block[axis] = step;
      array.elements = Math.multiplyExact(array.elements, length);
      array.blockElements *= step;
      array.paddedElements =
          Math.multiplyExact(array.paddedElements, Math.multiplyExact(array.blocks(axis), step));
    }
    array.width = Math.toIntExact(paddedBytes) / array.paddedElements;
    DecodeErrors.require(
        array.width > 0 && array.paddedBytes() == paddedBytes, NAME, "its sizes disagree");
    DecodeErrors.claimedSize(NAME, array.bytes(), limit);
    return array;
  }

  private int bytes() {
    return elements * width;
  }

  int paddedBytes() {
    return paddedElements * width;
  }

  /** The elements in C order, without the padding. */
  Decoded inRows(ByteBuffer blocks) {
    int last = shape.length - 1;
    byte[] out = ScratchBuffers.take(bytes());
    int[] index = new int[shape.length];
    for (int done = 0; done < elements; ) {
      int number = 0;
      int within = 0;
      for (int axis = 0; axis <= last; axis++) {
        number = number * blocks(axis) + index[axis] / block[axis];
        within = within * block[axis] + index[axis] % block[axis];
      }
      int run = Math.min(block[last], shape[last] - index[last]);
      int from = blocks.position() + (number * blockElements + within) * width;
      blocks.get(from, out, done * width, run * width);
      done += run;
      index[last] += run;
      for (int axis = last; axis > 0 && index[axis] == shape[axis]; axis--) {
        index[axis] = 0;
        index[axis - 1]++;
      }
    }
    return new Decoded(ByteBuffer.wrap(out, 0, bytes()), false);
  }

  private int blocks(int axis) {
    return (shape[axis] - 1) / block[axis] + 1;
  }
}
