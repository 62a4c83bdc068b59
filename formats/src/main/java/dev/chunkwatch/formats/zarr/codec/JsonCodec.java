package dev.chunkwatch.formats.zarr.codec;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.DecodeErrors;
import dev.chunkwatch.formats.zarr.metadata.MetadataJson;
import java.io.ByteArrayInputStream;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Map;

/** The {@code json2} codec: one JSON list of the items, which ends in their type and shape. */
final class JsonCodec {
  /** By Python's names, in lower case and without punctuation. */
  private static final Map<String, Charset> ENCODINGS =
      Map.of(
          "ascii", StandardCharsets.US_ASCII,
          "latin1", StandardCharsets.ISO_8859_1,
          "iso88591", StandardCharsets.ISO_8859_1,
          "utf8", StandardCharsets.UTF_8,
          "utf16", StandardCharsets.UTF_16,
          "utf16le", StandardCharsets.UTF_16LE,
          "utf16be", StandardCharsets.UTF_16BE,
          "utf32", Charset.forName("UTF-32"),
          "utf32le", Charset.forName("UTF-32LE"),
          "utf32be", Charset.forName("UTF-32BE"));

  private JsonCodec() {}

  static void apply(JsonNode settings, CodecPipelineBuilder builder) {
    JsonNode stated = settings.path("encoding");
    String name = MetadataJson.isAbsent(stated) ? "utf-8" : stated.asText();
    Charset encoding = ENCODINGS.get(name.toLowerCase(Locale.ROOT).replaceAll("[-_ ]", ""));
    if (encoding == null) {
      builder.markUndecodable("json2 in " + name);
    } else {
      builder.serialize(ChunkContent.parsed(bytes -> requireList(bytes, encoding)));
    }
  }

  private static void requireList(ByteBuffer bytes, Charset encoding) throws Defect {
    int start = bytes.arrayOffset() + bytes.position();
    var stream = new ByteArrayInputStream(bytes.array(), start, bytes.remaining());
    // Given only the charset, a reader would replace malformed bytes and go on.
    if (!MetadataJson.isList(new InputStreamReader(stream, encoding.newDecoder()))) {
      throw DecodeErrors.undecodable("JSON", null);
    }
  }
}
