package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;

/** Undoes one compression. Safe across threads. */
@FunctionalInterface
public interface Decompressor {

  Decompressor ZLIB = Deflate::zlib;
  Decompressor GZIP = Deflate::gzip;
  Decompressor ZSTD = Zstandard::decode;
  Decompressor BLOSC = Blosc::decode;

  /** Fails just as {@link #BLOSC} does and is much faster, but may leave its shuffle. */
  Decompressor BLOSC_FOR_SIZE = Blosc::decodeForSize;

  Decompressor BLOSC2 = Blosc2::decode;

  Decompressor SNAPPY = Snappy::decode;

  /** One bare LZ4 block, with no size in front. */
  Decompressor LZ4_BLOCK = Lz4::block;

  Decompressor BZIP2 = StreamCodecs::bzip2;
  Decompressor XZ = StreamCodecs::xz;

  /** The older {@code .lzma} container. */
  Decompressor LZMA = StreamCodecs::lzma;

  /**
   * Decodes the bytes between the position and limit of a buffer that has an array, and leaves that
   * buffer as it was. Fewer bytes than {@code limit} are no defect: the caller compares.
   *
   * @param limit the most bytes to produce, and so the most memory to take
   */
  Decoded decode(ByteBuffer stored, int limit) throws Defect;
}
