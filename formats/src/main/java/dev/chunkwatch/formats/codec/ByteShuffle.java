package dev.chunkwatch.formats.codec;

import java.nio.ByteBuffer;

/** The shuffle that stores every element's first byte, then every second byte, and so on. */
public final class ByteShuffle {
  private ByteShuffle() {}

  /** The buffer has an array. Bytes after the last whole element keep their place. */
  public static ByteBuffer undo(ByteBuffer shuffled, int width) {
    byte[] in = shuffled.array();
    int at = shuffled.arrayOffset() + shuffled.position();
    int size = shuffled.remaining();
    int elements = size / width;
    byte[] out = ScratchBuffers.take(size);
    for (int plane = 0; plane < width && elements > 0; plane++) {
      for (int i = 0; i < elements; i++) {
        out[i * width + plane] = in[at++];
      }
    }
    System.arraycopy(in, at, out, elements * width, size % width);
    return ByteBuffer.wrap(out, 0, size);
  }
}
