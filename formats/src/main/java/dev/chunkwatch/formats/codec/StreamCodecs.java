package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.tukaani.xz.BasicArrayCache;
import org.tukaani.xz.LZMAInputStream;
import org.tukaani.xz.MemoryLimitException;
import org.tukaani.xz.XZ;
import org.tukaani.xz.XZInputStream;

/** The decompressors whose libraries offer a stream. */
public final class StreamCodecs {
  /** LZMA's highest preset has a 64 MiB dictionary. */
  private static final int LZMA_MEMORY_KIB = 66 << 10;

  private static final int XZ_CHECK_TYPE = 7;

  private StreamCodecs() {}

  /** Puts a decoder in front of stored bytes. */
  public interface DecoderFactory {
    InputStream open(InputStream stored) throws IOException;
  }

  static Decoded bzip2(ByteBuffer stored, int limit) throws Defect {
    return new Decoded(
        drain("bzip2", stored, limit, in -> new BZip2CompressorInputStream(in, true)), true);
  }

  static Decoded xz(ByteBuffer stored, int limit) throws Defect {
    ByteBuffer out =
        drain(
            "xz",
            stored,
            limit,
            in -> new XZInputStream(in, LZMA_MEMORY_KIB, BasicArrayCache.getInstance()));
    return new Decoded(out, stored.get(stored.position() + XZ_CHECK_TYPE) != XZ.CHECK_NONE);
  }

  static Decoded lzma(ByteBuffer stored, int limit) throws Defect {
    return new Decoded(
        drain(
            "LZMA",
            stored,
            limit,
            in -> new LZMAInputStream(in, LZMA_MEMORY_KIB, BasicArrayCache.getInstance())),
        false);
  }

  /** Reads a decoder to its end, under the terms of {@link Decompressor#decode}. */
  public static ByteBuffer drain(String codec, ByteBuffer stored, int limit, DecoderFactory opener)
      throws Defect {
    InputStream bytes =
        new ByteArrayInputStream(
            stored.array(), stored.arrayOffset() + stored.position(), stored.remaining());
    try (InputStream in = opener.open(bytes)) {
      byte[] out = ScratchBuffers.take(limit);
      int produced = in.readNBytes(out, 0, limit);
      if (in.read() >= 0) {
        throw DecodeErrors.overflow(codec, limit);
      }
      return ByteBuffer.wrap(out, 0, produced);
    } catch (MemoryLimitException e) {
      throw Defect.unverified(
          FindingKind.TOO_LARGE,
          "the " + codec + " data asks for " + e.getMemoryNeeded() + " KiB of memory");
    } catch (EOFException e) {
      throw DecodeErrors.undecodable(codec, "it is cut short");
    } catch (IOException | IndexOutOfBoundsException e) {
      throw DecodeErrors.undecodable(codec, e.getMessage());
    }
  }
}
