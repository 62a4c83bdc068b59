package dev.chunkwatch.formats.codec;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;

/**
 * Blosc2 data: a bare chunk, or a frame around one chunk as the HDF5 filter writes it. The formats
 * are in c-blosc2's README_CFRAME_FORMAT and README_B2ND_METALAYER. Neither has a checksum.
 */
final class Blosc2 {
  private static final String NAME = "Blosc2";
  private static final ByteBuffer MAGIC = ByteBuffer.wrap("b2frame\0".getBytes(ISO_8859_1));

  // Where a frame's header has its big-endian fields.
  private static final int HEADER_SIZE = 0x0b;
  private static final int FRAME_SIZE = 0x10;
  private static final int DECODED_SIZE = 0x1e;
  private static final int STORED_SIZE = 0x27;
  private static final int TYPE_SIZE = 0x30;
  private static final int CHUNK_SIZE = 0x3a;
  private static final int METALAYER_COUNT = 0x5c;

  /** This far before a frame's end is the marker of its trailer's length. */
  private static final int TRAILER_END = 23;

  private static final byte UINT32_MARKER = (byte) 0xce;

  private Blosc2() {}

  static Decoded decode(ByteBuffer stored, int limit) throws Defect {
    ByteBuffer in = stored.slice();
    if (in.limit() < HEADER_SIZE || !in.slice(2, MAGIC.limit()).equals(MAGIC)) {
      return BloscChunk.decode(in, limit);
    }
    try {
      long length = in.getLong(FRAME_SIZE);
      DecodeErrors.require(length > 0 && length <= in.limit(), NAME, "it is cut short");
      DecodeErrors.require(
          in.get((int) length - TRAILER_END) == UINT32_MARKER, NAME, "its frame has no trailer");
      int shapes = shapesIn(in);
      if (shapes < 0) {
        return chunk(in, DecodeErrors.claimedSize(NAME, in.getLong(DECODED_SIZE), limit));
      }
      BlockedArray array = BlockedArray.of(in, shapes, in.getLong(DECODED_SIZE), limit);
      return array.inRows(chunk(in, array.paddedBytes()).bytes());
    } catch (IndexOutOfBoundsException | ArithmeticException e) {
      throw DecodeErrors.undecodable(NAME, "its frame is corrupt");
    }
  }

  /**
   * A frame's index follows its chunks, and is itself a chunk: of offsets from the header's end.
   */
  private static Decoded chunk(ByteBuffer frame, int size) throws Defect {
    if (frame.getInt(CHUNK_SIZE) > 0 && frame.getInt(CHUNK_SIZE) < size) {
      throw BloscChunk.unsupported("in a frame of several chunks");
    }
    int header = frame.getInt(HEADER_SIZE);
    int index = Math.toIntExact(header + frame.getLong(STORED_SIZE));
    long offset =
        BloscChunk.decode(frame.slice(index, frame.limit() - index), Long.BYTES)
            .bytes()
            .slice()
            .order(LITTLE_ENDIAN)
            .getLong(0);
    if (offset < 0) {
      return BloscChunk.special((int) (offset >> 56) & 7, frame.getInt(TYPE_SIZE), size);
    }
    int start = Math.toIntExact(header + offset);
    Decoded chunk = BloscChunk.decode(frame.slice(start, index - start), size);
    DecodeErrors.require(chunk.size() == size, NAME, "it does not have the size that it states");
    return chunk;
  }

  /** Where the metalayer that gives an array's shapes starts, or -1 if there is none. */
  private static int shapesIn(ByteBuffer frame) {
    int at = METALAYER_COUNT + Short.BYTES;
    for (int left = frame.getShort(METALAYER_COUNT); left > 0; left--) {
      byte[] name = new byte[frame.get(at) & 0x1f];
      frame.get(at + 1, name);
      at += name.length + 2;
      if (new String(name, ISO_8859_1).equals("b2nd")) {
        // The content follows a marker and its length.
        return frame.getInt(at) + 1 + Integer.BYTES;
      }
      at += Integer.BYTES;
    }
    return -1;
  }
}
