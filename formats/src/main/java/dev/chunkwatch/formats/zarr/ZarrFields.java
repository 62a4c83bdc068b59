package dev.chunkwatch.formats.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.ElementType;
import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.check.ValueSink;
import dev.chunkwatch.formats.zarr.metadata.ArrayMetadata;
import dev.chunkwatch.formats.zarr.metadata.ZarrGrid;
import dev.chunkwatch.formats.zarr.metadata.ZarrNode;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Describes a store's nodes to the search for gaps. */
final class ZarrFields {
  private static final Pattern NUMBER = Pattern.compile("[<>|=]?([iuf])(?:nt|int|loat)?\\d+");
  private static final Pattern RECORD = Pattern.compile("[<>=]?c(omplex)?\\d+|struct(ured)?");
  private static final Pattern ZERO_TEXT = Pattern.compile("A*=*|0x0+|-?0(\\.0*)?|null|false");
  private static final Pattern BASE64_DOUBLE = Pattern.compile("[A-Za-z0-9+/]{11}=");
  private static final Pattern HEX = Pattern.compile("0x\\p{XDigit}{1,16}");
  private static final int MAX_TEXT = 256;

  private ZarrFields() {}

  static void noteTables(ZarrNode node, Inspection inspection) {
    if (Field.TABLE_MARKS.stream().anyMatch(node.attributes()::has)) {
      inspection.foundTables();
    }
  }

  /** Returns what takes the array's values. */
  static ValueSink watch(String path, ZarrNode node, ArrayMetadata array, Inspection inspection) {
    Matcher number = NUMBER.matcher(array.typeName());
    ZarrGrid grid = array.grid();
    boolean big = array.typeName().startsWith(">") || isBigEndian(node.document().path("codecs"));
    Optional<ElementType> type =
        number.matches()
            ? ElementType.of(number.group(1).charAt(0), array.itemSize(), big)
            : ElementType.ofRecord(array.itemSize())
                .filter(any -> RECORD.matcher(array.typeName()).matches());
    if (type.isEmpty()
        || !grid.isRegular()
        || array.codecs().stream().anyMatch(codec -> codec.name().endsWith("json2"))) {
      return ValueSink.NONE;
    }
    String group = path.substring(0, path.lastIndexOf('/') + 1);
    List<String> names = array.dimensions().contains("") ? List.of() : array.dimensions();
    Map<String, String> texts = new HashMap<>();
    for (String name : Field.TEXTS) {
      String text = node.attributes().path(name).asText("");
      texts.put(name, text.substring(0, Math.min(text.length(), MAX_TEXT)));
    }
    return inspection.watch(
        new Field(
            path,
            names.equals(List.of(path.substring(group.length())))
                ? Field.Role.COORDINATE
                : Field.Role.DATA,
            type.get(),
            IntStream.range(0, grid.rank()).mapToObj(i -> grid.axis(i).length()).toList(),
            chunkShape(grid),
            names.stream().map(name -> new Field.Dimension(group + name, name, false)).toList(),
            value(node.document().path("fill_value"), type.get()),
            true,
            Field.MISSING.stream()
                .map(name -> value(node.attributes().path(name), type.get()))
                .toList(),
            texts));
  }

  /** For a regular grid. */
  static List<Long> chunkShape(ZarrGrid grid) {
    return Arrays.stream(grid.chunkShape(Collections.nCopies(grid.rank(), 0L))).boxed().toList();
  }

  private static boolean isBigEndian(JsonNode codecs) {
    for (JsonNode codec : codecs) {
      JsonNode settings = codec.path("configuration");
      if (settings.path("endian").asText().equals("big") || isBigEndian(settings.path("codecs"))) {
        return true;
      }
    }
    return false;
  }

  /** A record's fill value is its bytes in base64, or a list or map of its parts. */
  private static boolean isZero(JsonNode fill) {
    for (JsonNode part : fill) {
      if (!isZero(part)) {
        return false;
      }
    }
    return ZERO_TEXT.matcher(fill.asText("")).matches();
  }

  /** Zero if there is none. xarray writes a {@code _FillValue} of Zarr 3 in base64. */
  private static double value(JsonNode fill, ElementType type) {
    if (type.isRecord()) {
      return isZero(fill) ? 0 : Double.NaN;
    }
    String text = fill.asText("");
    if (BASE64_DOUBLE.matcher(text).matches()) {
      return new ElementType('f', Double.BYTES, false)
          .value(ByteBuffer.wrap(Base64.getDecoder().decode(text)));
    }
    if (HEX.matcher(text).matches()) {
      return new ElementType(type.kind(), type.size(), false)
          .value(Long.parseUnsignedLong(text.substring(2), 16));
    }
    return fill.asDouble();
  }
}
