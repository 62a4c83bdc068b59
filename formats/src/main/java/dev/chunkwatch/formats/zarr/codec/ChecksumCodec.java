package dev.chunkwatch.formats.zarr.codec;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.Decompressor;
import dev.chunkwatch.formats.codec.Lookup3;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.zip.Checksum;

/** Tests and strips 32 little-endian bits at either end of the bytes. */
record ChecksumCodec(String name, ToIntFunction<ByteBuffer> sum, boolean first)
    implements Decompressor {

  static ToIntFunction<ByteBuffer> of(Supplier<Checksum> algorithm) {
    return bytes -> {
      Checksum checksum = algorithm.get();
      checksum.update(bytes);
      return (int) checksum.getValue();
    };
  }

  static int lookup3(ByteBuffer bytes) {
    int start = bytes.arrayOffset() + bytes.position();
    return Lookup3.hash(bytes.array(), start, start + bytes.remaining());
  }

  @Override
  public Decoded decode(ByteBuffer stored, int limit) throws Defect {
    ByteBuffer in = stored.slice().order(ByteOrder.LITTLE_ENDIAN);
    int length = in.remaining() - Integer.BYTES;
    if (length < 0) {
      throw Defect.damaged(
          FindingKind.TRUNCATED, "the data is too short to hold its " + name + " checksum");
    }
    ByteBuffer payload = in.slice(first ? Integer.BYTES : 0, length);
    int stated = in.getInt(first ? 0 : length);
    if (sum.applyAsInt(payload.duplicate()) != stated) {
      throw Defect.damaged(
          FindingKind.CHECKSUM_MISMATCH, "the data fails its " + name + " checksum");
    }
    // Under Fletcher-32 zeros sum to zero, so a chunk that was wiped passes too.
    return new Decoded(payload, stated != 0);
  }
}
