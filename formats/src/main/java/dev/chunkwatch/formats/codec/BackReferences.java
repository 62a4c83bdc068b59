package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;

/** The input and output of a codec whose stream is literal bytes and copies of earlier output. */
final class BackReferences {
  private final String codec;
  private final byte[] in;
  private final int end;
  private final byte[] out;
  private final int limit;
  private int at;
  private int produced;

  BackReferences(String codec, ByteBuffer stored, int limit) {
    this.codec = codec;
    this.in = stored.array();
    this.at = stored.arrayOffset() + stored.position();
    this.end = at + stored.remaining();
    this.out = ScratchBuffers.take(limit);
    this.limit = limit;
  }

  boolean hasInput() {
    return at < end;
  }

  int next() throws Defect {
    DecodeErrors.require(at < end, codec, "it is cut short");
    return in[at++] & 0xff;
  }

  long littleEndian(int bytes) throws Defect {
    long value = 0;
    for (int i = 0; i < bytes; i++) {
      value |= (long) next() << (8 * i);
    }
    return value;
  }

  void literal(long length) throws Defect {
    DecodeErrors.require(length <= end - at, codec, "it is cut short");
    requireRoom(length);
    System.arraycopy(in, at, out, produced, (int) length);
    at += (int) length;
    produced += (int) length;
  }

  /** A copy that is longer than its distance repeats itself. */
  void copy(long distance, long length) throws Defect {
    DecodeErrors.require(distance > 0 && distance <= produced, codec, "it is corrupt");
    requireRoom(length);
    int from = produced - (int) distance;
    int stop = produced + (int) length;
    while (produced < stop) {
      int piece = Math.min(produced - from, stop - produced);
      System.arraycopy(out, from, out, produced, piece);
      produced += piece;
    }
  }

  Decoded output() {
    return new Decoded(ByteBuffer.wrap(out, 0, produced), false);
  }

  private void requireRoom(long length) throws Defect {
    if (length > limit - produced) {
      throw DecodeErrors.overflow(codec, limit);
    }
  }
}
