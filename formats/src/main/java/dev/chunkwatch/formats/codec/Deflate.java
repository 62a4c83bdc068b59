package dev.chunkwatch.formats.codec;

import com.fulcrumgenomics.jlibdeflate.DecompressionResult;
import com.fulcrumgenomics.jlibdeflate.LibdeflateDecompressor;
import com.fulcrumgenomics.jlibdeflate.LibdeflateException;
import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;

/** zlib (RFC 1950) and gzip (RFC 1952). Both end in a checksum of the decoded bytes. */
final class Deflate {
  /** No deflate stream expands further, so a tiny chunk never claims a huge buffer. */
  private static final long MAX_EXPANSION = 1032;

  private static final ThreadLocal<LibdeflateDecompressor> INFLATER =
      ThreadLocal.withInitial(LibdeflateDecompressor::new);

  private Deflate() {}

  /** Bytes after the stream are ignored, as zlib's own callers ignore them. */
  static Decoded zlib(ByteBuffer stored, int limit) throws Defect {
    int room = room(stored, limit);
    byte[] out = ScratchBuffers.take(room);
    try {
      DecompressionResult result =
          INFLATER
              .get()
              .zlibDecompressEx(
                  stored.array(),
                  stored.arrayOffset() + stored.position(),
                  stored.remaining(),
                  out,
                  0,
                  room);
      return new Decoded(ByteBuffer.wrap(out, 0, result.outputBytesProduced()), true);
    } catch (LibdeflateException e) {
      throw failure("zlib", e, limit);
    }
  }

  /** Any number of members, which zeros may pad. */
  static Decoded gzip(ByteBuffer stored, int limit) throws Defect {
    int room = room(stored, limit);
    byte[] out = ScratchBuffers.take(room);
    byte[] in = stored.array();
    int at = stored.arrayOffset() + stored.position();
    int end = at + stored.remaining();
    int produced = 0;
    try {
      do {
        DecompressionResult member =
            INFLATER.get().gzipDecompressEx(in, at, end - at, out, produced, room - produced);
        at += member.inputBytesConsumed();
        produced += member.outputBytesProduced();
        while (at < end && in[at] == 0) {
          at++;
        }
      } while (at < end);
      return new Decoded(ByteBuffer.wrap(out, 0, produced), true);
    } catch (LibdeflateException e) {
      throw failure("gzip", e, limit);
    }
  }

  private static int room(ByteBuffer stored, int limit) {
    return (int) Math.min(limit, stored.remaining() * MAX_EXPANSION);
  }

  private static Defect failure(String codec, LibdeflateException e, int limit) {
    // The binding tells its errors apart by message alone.
    return String.valueOf(e.getMessage()).contains("too small")
        ? DecodeErrors.overflow(codec, limit)
        : DecodeErrors.undecodable(codec, "it is corrupt, cut short or fails its checksum");
  }
}
