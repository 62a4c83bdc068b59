package dev.chunkwatch.formats.codec;

import java.nio.ByteBuffer;

/** The shuffle that stores every element's first byte, then every second byte, and so on. */
public final class ByteShuffle {
  private ByteShuffle() {}

  /** Bytes after the last whole element keep their place. */
  public static ByteBuffer undo(ByteBuffer shuffled, int width) {
    ByteBuffer in = shuffled.slice();
    int elements = in.limit() / width;
    byte[] out = Scratch.take(in.limit());
    for (int plane = 0; plane < width && elements > 0; plane++) {
      for (int i = 0; i < elements; i++) {
        out[i * width + plane] = in.get();
      }
    }
    in.get(out, in.position(), in.remaining());
    return ByteBuffer.wrap(out, 0, in.limit());
  }
}
