package dev.chunkwatch.formats.zarr.codec;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.DecodeErrors;
import dev.chunkwatch.formats.zarr.metadata.DataTypes;
import dev.chunkwatch.formats.zarr.metadata.SaturatingMath;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.util.function.Predicate;

/** The codecs for strings and ragged items: a count, then each item after its length. */
final class VariableLengthCodecs {
  private VariableLengthCodecs() {}

  static void strings(JsonNode settings, CodecPipelineBuilder builder) {
    long count = SaturatingMath.product(builder.shape());
    builder.serialize(ChunkContent.parsed(bytes -> items(bytes, count, new Utf8())));
  }

  static void bytes(JsonNode settings, CodecPipelineBuilder builder) {
    long count = SaturatingMath.product(builder.shape());
    builder.serialize(ChunkContent.parsed(bytes -> items(bytes, count, item -> true)));
  }

  static void arrays(JsonNode settings, CodecPipelineBuilder builder) throws Defect {
    long count = SaturatingMath.product(builder.shape());
    long width = DataTypes.sizeInFilter(settings.path("dtype"));
    if (width < 1) {
      builder.markUndecodable("vlen-array of " + settings.path("dtype").asText());
      return;
    }
    builder.serialize(
        ChunkContent.parsed(bytes -> items(bytes, count, item -> item.remaining() % width == 0)));
  }

  private static void items(ByteBuffer bytes, long count, Predicate<ByteBuffer> valid)
      throws Defect {
    ByteBuffer in = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
    int stated = length(in);
    if (stated != count) {
      throw Defect.damaged(
          FindingKind.WRONG_SIZE,
          "the chunk holds " + stated + " items where " + count + " are expected");
    }
    for (int i = 0; i < stated; i++) {
      int length = length(in);
      if (length > in.remaining()) {
        throw cutShort();
      }
      if (!valid.test(in.slice(in.position(), length))) {
        throw DecodeErrors.undecodable(
            "variable-length", "item " + i + " is not of the array's type");
      }
      in.position(in.position() + length);
    }
  }

  private static int length(ByteBuffer in) throws Defect {
    int length = in.remaining() < Integer.BYTES ? -1 : in.getInt();
    if (length < 0) {
      throw cutShort();
    }
    return length;
  }

  private static Defect cutShort() {
    return DecodeErrors.undecodable("variable-length", "it ends before its items do");
  }

  private static final class Utf8 implements Predicate<ByteBuffer> {
    private final CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
    private final CharBuffer discarded = CharBuffer.allocate(256);

    @Override
    public boolean test(ByteBuffer text) {
      decoder.reset();
      CoderResult result;
      do {
        result = decoder.decode(text, discarded.clear(), true);
      } while (result.isOverflow());
      return !result.isError();
    }
  }
}
