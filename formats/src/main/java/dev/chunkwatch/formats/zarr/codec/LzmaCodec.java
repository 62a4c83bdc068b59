package dev.chunkwatch.formats.zarr.codec;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.Decompressor;
import dev.chunkwatch.formats.codec.StreamCodecs;
import java.io.IOException;
import java.io.InputStream;
import java.util.stream.IntStream;
import org.tukaani.xz.BasicArrayCache;
import org.tukaani.xz.DeltaOptions;
import org.tukaani.xz.LZMA2InputStream;
import org.tukaani.xz.LZMAInputStream;

/**
 * numcodecs' LZMA: Python's three formats, the last of which leaves its filters to the metadata.
 */
final class LzmaCodec {
  private static final int FORMAT_XZ = 1;
  private static final int FORMAT_ALONE = 2;
  private static final long FILTER_LZMA1 = 0x4000000000000001L;
  private static final long FILTER_LZMA2 = 0x21;
  private static final long FILTER_DELTA = 3;

  private LzmaCodec() {}

  static void apply(JsonNode settings, CodecPipelineBuilder builder) {
    int format = settings.path("format").asInt(FORMAT_XZ);
    JsonNode filters = settings.path("filters");
    if (format == FORMAT_XZ || format == FORMAT_ALONE) {
      builder.compress(format == FORMAT_XZ ? Decompressor.XZ : Decompressor.LZMA);
    } else if (isKnownChain(filters)) {
      builder.compress(
          (stored, limit) ->
              new Decoded(
                  StreamCodecs.drain("LZMA", stored, limit, in -> open(in, filters, limit)),
                  false));
    } else {
      builder.markUndecodable("lzma with these filters");
    }
  }

  private static boolean isKnownChain(JsonNode filters) {
    int last = filters.size() - 1;
    long compressor = id(filters.path(last));
    return (compressor == FILTER_LZMA1 || compressor == FILTER_LZMA2)
        && IntStream.range(0, last).allMatch(i -> id(filters.path(i)) == FILTER_DELTA);
  }

  private static InputStream open(InputStream stored, JsonNode filters, int limit)
      throws IOException {
    // No match reaches further back than the output is long, whatever the writer's dictionary was.
    int dictionary = Math.min(Math.max(limit, LZMA2InputStream.DICT_SIZE_MIN), 64 << 20);
    JsonNode last = filters.path(filters.size() - 1);
    InputStream in =
        id(last) == FILTER_LZMA2
            ? new LZMA2InputStream(stored, dictionary)
            : new LZMAInputStream(
                stored,
                -1,
                last.path("lc").asInt(3),
                last.path("lp").asInt(0),
                last.path("pb").asInt(2),
                dictionary,
                null,
                BasicArrayCache.getInstance());
    for (int i = filters.size() - 2; i >= 0; i--) {
      in = new DeltaOptions(filters.path(i).path("dist").asInt(1)).getInputStream(in);
    }
    return in;
  }

  private static long id(JsonNode filter) {
    return filter.path("id").asLong();
  }
}
