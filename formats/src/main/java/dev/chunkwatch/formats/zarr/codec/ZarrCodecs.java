package dev.chunkwatch.formats.zarr.codec;

import static dev.chunkwatch.formats.zarr.metadata.NamedConfiguration.NUMCODECS;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.codec.DecodeErrors;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.Decompressor;
import dev.chunkwatch.formats.codec.Fletcher32;
import dev.chunkwatch.formats.codec.SharedCodec;
import dev.chunkwatch.formats.codec.StreamCodecs;
import dev.chunkwatch.formats.zarr.metadata.DataTypes;
import dev.chunkwatch.formats.zarr.metadata.MetadataJson;
import dev.chunkwatch.formats.zarr.metadata.NamedConfiguration;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/**
 * Every supported Zarr codec, by name: its settings, and what it does to a {@link
 * CodecPipelineBuilder}. Each {@link SharedCodec} is among them.
 */
public final class ZarrCodecs {

  private static final Map<String, Codec> KNOWN = new HashMap<>();

  private interface Effect {
    void apply(JsonNode settings, CodecPipelineBuilder builder) throws Defect;
  }

  /** {@code onArrays}: it cannot be undone, so nothing that needs decoding may come before it. */
  private record Codec(Effect effect, boolean onArrays, Set<String> settings) {}

  static {
    for (SharedCodec codec : SharedCodec.ALL) {
      onBytes(
          codec.zarrName(), compression(codec.undo()), codec.zarrSettings().toArray(new String[0]));
    }
    onBytes("blosc", ZarrCodecs::blosc, "cname", "clevel", "shuffle", "blocksize", "typesize");
    for (String name : List.of("blosc2", "imagecodecs_blosc2")) {
      onBytes(
          name,
          compression(Decompressor.BLOSC2),
          "cname",
          "clevel",
          "level",
          "compressor",
          "shuffle",
          "splitmode",
          "typesize",
          "blocksize",
          "numthreads");
    }
    onBytes("imagecodecs_snappy", compression(Decompressor.SNAPPY));
    onBytes("gzip", compression(Decompressor.GZIP), "level");
    onBytes("lz4", compression(ZarrCodecs::sizedLz4), "acceleration");
    onBytes("lzma", LzmaCodec::apply, "format", "check", "preset", "filters", "delta");
    onBytes("base64", compression(ZarrCodecs::base64));
    onBytes("shuffle", ZarrCodecs::shuffle, "elementsize");
    onBytes("adler32", checksum("Adler-32", ChecksumCodec.of(Adler32::new), "start"), "location");
    onBytes("crc32", checksum("CRC-32", ChecksumCodec.of(CRC32::new), "start"), "location");
    onBytes("crc32c", checksum("CRC-32C", ChecksumCodec.of(CRC32C::new), "end"), "location");
    onBytes("fletcher32", checksum("Fletcher-32", Fletcher32::of, "end"));
    onBytes("jenkins_lookup3", ZarrCodecs::lookup3, "initval", "prefix");

    onBytes(
        "bytes",
        (settings, builder) -> MetadataJson.choice(settings, "endian", "little", "big"),
        "endian");
    onArrays("transpose", ZarrCodecs::transpose, "order");
    onArrays(
        "sharding_indexed",
        ShardingCodec::apply,
        "chunk_shape",
        "codecs",
        "index_codecs",
        "index_location");
    onArrays("vlen-utf8", VariableLengthCodecs::strings);
    onArrays("vlen-bytes", VariableLengthCodecs::bytes);
    onArrays("vlen-array", VariableLengthCodecs::arrays, "dtype");
    onArrays(
        "json2",
        JsonCodec::apply,
        "encoding",
        "skipkeys",
        "ensure_ascii",
        "check_circular",
        "allow_nan",
        "sort_keys",
        "indent",
        "separators",
        "strict");
    onArrays("astype", conversion("decode_dtype", "encode_dtype"), "decode_dtype", "encode_dtype");
    onArrays("bitround", (settings, builder) -> {}, "keepbits");
    onArrays("cast_value", ZarrCodecs::cast, "data_type", "rounding", "out_of_range", "scalar_map");
    onArrays("categorize", conversion("dtype", "astype"), "dtype", "astype", "labels");
    onArrays("delta", conversion("dtype", "astype"), "dtype", "astype");
    onArrays(
        "fixedscaleoffset", conversion("dtype", "astype"), "dtype", "astype", "scale", "offset");
    onArrays("quantize", conversion("dtype", "astype"), "dtype", "astype", "digits");
    onArrays("scale_offset", (settings, builder) -> {}, "scale", "offset");
    // The codec that Zarr 3 calls "packbits" is another one.
    onArrays(NUMCODECS + "packbits", (settings, builder) -> builder.packBits());
  }

  private ZarrCodecs() {}

  static void apply(NamedConfiguration named, CodecPipelineBuilder builder) throws Defect {
    String name = named.name();
    String bare = name.startsWith(NUMCODECS) ? name.substring(NUMCODECS.length()) : name;
    Codec codec = KNOWN.getOrDefault(name, KNOWN.get(bare));
    if (codec == null || (codec.onArrays() && !builder.isArray())) {
      builder.markUndecodable(bare);
      return;
    }
    for (Map.Entry<String, JsonNode> setting : named.settings().properties()) {
      if (!codec.settings().contains(setting.getKey()) && !setting.getKey().equals("id")) {
        builder.addUnverified(
            Finding.of(
                FindingKind.UNSUPPORTED_FEATURE,
                Outcome.UNVERIFIED,
                "its codec "
                    + bare
                    + " has the unknown setting "
                    + MetadataJson.quote(setting.getKey())));
      }
    }
    codec.effect().apply(named.settings(), builder);
  }

  private static void onBytes(String name, Effect effect, String... settings) {
    KNOWN.put(name, new Codec(effect, false, Set.of(settings)));
  }

  private static void onArrays(String name, Effect effect, String... settings) {
    KNOWN.put(name, new Codec(effect, true, Set.of(settings)));
  }

  private static Effect compression(Decompressor undo) {
    return (settings, builder) -> builder.compress(undo);
  }

  private static Effect checksum(String name, ToIntFunction<ByteBuffer> sum, String location) {
    return (settings, builder) -> {
      boolean first =
          MetadataJson.choice(settings, "location", location, "start", "end").equals("start");
      builder.appendChecksum(new ChecksumCodec(name, sum, first));
    };
  }

  private static Effect conversion(String from, String to) {
    return (settings, builder) -> {
      long before =
          MetadataJson.isAbsent(settings.path(from))
              ? builder.itemSize()
              : DataTypes.sizeInFilter(settings.path(from));
      long after =
          MetadataJson.isAbsent(settings.path(to))
              ? before
              : DataTypes.sizeInFilter(settings.path(to));
      builder.convert(before, after);
    };
  }

  private static void cast(JsonNode settings, CodecPipelineBuilder builder) throws Defect {
    builder.convert(builder.itemSize(), DataTypes.sizeInV3(settings.path("data_type")));
  }

  private static void blosc(JsonNode settings, CodecPipelineBuilder builder) throws Defect {
    // Only Zarr 3's own codec has its shuffle as a word, and only its readers check these.
    if (!settings.has("id") && settings.path("shuffle").isTextual()) {
      MetadataJson.choice(settings, "cname", "lz4", "lz4hc", "blosclz", "zstd", "snappy", "zlib");
      MetadataJson.choice(settings, "shuffle", "noshuffle", "shuffle", "bitshuffle");
    }
    builder.compress(builder.isArray() ? Decompressor.BLOSC_FOR_SIZE : Decompressor.BLOSC);
  }

  private static void lookup3(JsonNode settings, CodecPipelineBuilder builder) {
    if (settings.path("initval").asLong() == 0 && MetadataJson.isAbsent(settings.path("prefix"))) {
      builder.appendChecksum(new ChecksumCodec("lookup3", ChecksumCodec::lookup3, false));
    } else {
      builder.markUndecodable("jenkins_lookup3 with a seed or a prefix");
    }
  }

  private static void transpose(JsonNode settings, CodecPipelineBuilder builder) throws Defect {
    int rank = builder.shape().length;
    JsonNode order = settings.path("order");
    if (order.isTextual()) {
      // Drafts of the specification allowed NumPy's letters.
      boolean reversed = MetadataJson.choice(settings, "order", "C", "F").equals("F");
      builder.transpose(IntStream.range(0, rank).map(i -> reversed ? rank - 1 - i : i).toArray());
      return;
    }
    long[] axes = MetadataJson.sizes(order, "order");
    if (!Arrays.equals(
        Arrays.stream(axes).sorted().toArray(), LongStream.range(0, rank).toArray())) {
      throw MetadataJson.wrong("order", order);
    }
    builder.transpose(Arrays.stream(axes).mapToInt(axis -> (int) axis).toArray());
  }

  private static void shuffle(JsonNode settings, CodecPipelineBuilder builder) {
    int stated = settings.path("elementsize").asInt(4);
    // NCZarr writes "0" for the size of the array's own type.
    long width =
        stated == 0 && settings.path("elementsize").isTextual() ? builder.itemSize() : stated;
    if (width > 1 && width <= Integer.MAX_VALUE) {
      builder.shuffle((int) width);
    }
  }

  /** numcodecs puts the decoded size before the block. */
  private static Decoded sizedLz4(ByteBuffer stored, int limit) throws Defect {
    ByteBuffer in = stored.slice().order(ByteOrder.LITTLE_ENDIAN);
    int size = in.remaining() < Integer.BYTES ? -1 : in.getInt();
    if (size > limit) {
      throw DecodeErrors.overflow("LZ4", limit);
    }
    Decoded decoded = size < 0 ? null : Decompressor.LZ4_BLOCK.decode(in, size);
    if (decoded == null || decoded.bytes().remaining() != size) {
      throw DecodeErrors.undecodable("LZ4", "it does not have the size that it states");
    }
    return decoded;
  }

  private static Decoded base64(ByteBuffer stored, int limit) throws Defect {
    return new Decoded(
        StreamCodecs.drain("base64", stored, limit, Base64.getMimeDecoder()::wrap), false);
  }
}
