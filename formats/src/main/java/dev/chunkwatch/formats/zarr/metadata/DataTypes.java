package dev.chunkwatch.formats.zarr.metadata;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The size of an element, which is all that a check needs to know of its type. */
public final class DataTypes {
  /** Strings and objects, whose codec knows their size, and unknown types. */
  public static final long UNSIZED = -1;

  private static final Pattern NUMPY =
      Pattern.compile("[<>|=]?([biufcSUV]|[mM](?=8))(\\d{1,10})(\\[\\w+])?");
  private static final Pattern BITS =
      Pattern.compile("(?:u?int|b?float|complex|r)(\\d{1,10})(_\\w+)?");
  private static final Pattern NUMBER =
      Pattern.compile("(?i)[+-]?(nan|inf|infinity|0x[0-9a-f]+|[0-9.]+(e[+-]?\\d+)?)");
  private static final Pattern NUMERIC_TYPE = Pattern.compile("[<>|=]?[iuf]\\d+|(u?int|float)\\d+");

  private DataTypes() {}

  /** A Zarr 2 data type: a NumPy type string, or a list of [name, type, shape] fields. */
  static long sizeInV2(JsonNode type) throws Defect {
    if (type.isTextual()) {
      Matcher numpy = NUMPY.matcher(type.asText());
      return numpy.matches()
          ? Long.parseLong(numpy.group(2)) * (numpy.group(1).equals("U") ? 4 : 1)
          : UNSIZED;
    }
    if (!type.isArray()) {
      throw MetadataJson.wrong("dtype", type);
    }
    long total = 0;
    for (JsonNode field : type) {
      long size = sizeInV2(field.path(1));
      if (size == UNSIZED) {
        return UNSIZED;
      }
      long count =
          field.has(2) ? SaturatingMath.product(MetadataJson.sizes(field.get(2), "dtype")) : 1;
      total = SaturatingMath.plus(total, SaturatingMath.times(size, count));
    }
    return total;
  }

  /** A Zarr 3 {@code data_type}, of the core specification or of zarr-extensions. */
  public static long sizeInV3(JsonNode node) throws Defect {
    NamedConfiguration type = NamedConfiguration.of(node, "data_type");
    return switch (type.name()) {
      case "bool" -> 1;
      case "numpy.datetime64", "numpy.timedelta64" -> 8;
      case "fixed_length_utf32", "null_terminated_bytes", "raw_bytes" ->
          MetadataJson.size(type.settings().path("length_bytes"), "length_bytes");
      case "struct", "structured" -> sizeOfFields(type.settings().path("fields"));
      default -> sizeByName(type.name());
    };
  }

  /** Filters name types in either version's way, or in NumPy's words, which match Zarr 3's. */
  public static long sizeInFilter(JsonNode type) throws Defect {
    long size = sizeInV2(type);
    return size == UNSIZED && type.isTextual() ? sizeInV3(type) : size;
  }

  /** Rejects a fill value that no reader would take for a number. */
  static void checkFillValue(JsonNode type, JsonNode fill) throws Defect {
    if (fill.isTextual()
        && NUMERIC_TYPE.matcher(type.asText()).matches()
        && !NUMBER.matcher(fill.asText()).matches()) {
      throw Defect.unverified(
          FindingKind.UNSUPPORTED_FEATURE,
          "its fill value " + MetadataJson.quote(fill.asText()) + " is not a number");
    }
  }

  private static long sizeOfFields(JsonNode fields) throws Defect {
    if (!fields.isArray()) {
      throw MetadataJson.wrong("fields", fields);
    }
    long total = 0;
    for (JsonNode field : fields) {
      long size = sizeInV3(field.isArray() ? field.path(1) : field.path("data_type"));
      if (size == UNSIZED) {
        return UNSIZED;
      }
      total = SaturatingMath.plus(total, size);
    }
    return total;
  }

  private static long sizeByName(String name) {
    String pair = "complex_";
    boolean complex = name.startsWith(pair);
    Matcher bits = BITS.matcher(complex ? name.substring(pair.length()) : name);
    // Types of fewer than 8 bits take a byte each under the bytes codec.
    return bits.matches() ? (Long.parseLong(bits.group(1)) + 7) / 8 * (complex ? 2 : 1) : UNSIZED;
  }
}
