package dev.chunkwatch.formats.codec;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;

/** Blosc 1 chunks (c-blosc's README_CHUNK_FORMAT), which have no checksum. */
final class Blosc {
  static final int HEADER = 16;
  static final int VERSION = 2;
  static final int NEWEST_BLOSC2_VERSION = 5;
  static final int STORED_PLAIN = 0x02;
  private static final int SNAPPY = 2;

  private Blosc() {}

  static Decoded decode(ByteBuffer stored, int limit) throws Defect {
    return decode(whole(stored, limit));
  }

  static Decoded decodeForSize(ByteBuffer stored, int limit) throws Defect {
    ByteBuffer chunk = whole(stored, limit);
    Decoded shuffled = BloscBlocks.decode(chunk);
    return shuffled != null ? shuffled : decode(chunk);
  }

  /** The chunk without what may follow it, if its header can be believed. */
  private static ByteBuffer whole(ByteBuffer stored, int limit) throws Defect {
    ByteBuffer in = stored.slice().order(LITTLE_ENDIAN);
    DecodeErrors.require(in.remaining() >= HEADER, "Blosc", "it is shorter than its header");
    int version = in.get(0);
    int decodedSize = in.getInt(4);
    int storedSize = in.getInt(12);
    if (version < 1 || version > NEWEST_BLOSC2_VERSION || storedSize < HEADER) {
      throw DecodeErrors.undecodable("Blosc", "it has no Blosc header");
    }
    // The library trusts both sizes, and would read or allocate whatever they say.
    if (storedSize > in.remaining()) {
      throw DecodeErrors.undecodable(
          "Blosc", "only " + in.remaining() + " of its " + storedSize + " bytes are there");
    }
    if (decodedSize < 0 || decodedSize > limit) {
      throw DecodeErrors.overflow("Blosc", limit);
    }
    if (version > VERSION) {
      throw Defect.unverified(
          FindingKind.UNSUPPORTED_CODEC, "it is a Blosc2 chunk, which Blosc cannot read");
    }
    return in.limit(storedSize);
  }

  private static Decoded decode(ByteBuffer chunk) throws Defect {
    if (chunk.getInt(4) == 0) {
      return new Decoded(ByteBuffer.allocate(0), false);
    }
    if ((chunk.get(2) & 0xff) >> 5 == SNAPPY) {
      // The library is built without Snappy.
      return BloscChunk.decode(chunk, chunk.getInt(4));
    }
    byte[] exact = new byte[chunk.limit()];
    chunk.get(0, exact);
    try {
      return new Decoded(
          ByteBuffer.wrap(com.scalableminds.bloscjava.Blosc.decompress(exact, 1)), false);
    } catch (LinkageError e) {
      if (System.getProperty("os.arch").equals("amd64")) {
        throw e;
      }
      throw Defect.unverified(
          FindingKind.UNSUPPORTED_CODEC, "Blosc has no library for this processor");
    } catch (RuntimeException e) {
      throw DecodeErrors.undecodable("Blosc", "it is corrupt");
    }
  }
}
