package dev.chunkwatch.formats.zarr.metadata;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.io.Reader;
import java.util.Arrays;

/** Reads metadata documents. Jackson's object mapper takes longer to start than most checks do. */
public final class MetadataJson {
  /** Python writes NaN and Infinity bare. */
  private static final JsonFactory FACTORY =
      JsonFactory.builder().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();

  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private MetadataJson() {}

  /** {@code subject} starts the sentence of a defect. */
  public static JsonNode parse(String subject, byte[] bytes) throws Defect {
    try (JsonParser parser = FACTORY.createParser(bytes)) {
      if (parser.nextToken() == null) {
        throw invalid(subject + " is empty");
      }
      JsonNode root = value(parser);
      if (parser.nextToken() != null) {
        throw invalid(subject + " goes on after its JSON ends");
      }
      return root;
    } catch (StreamConstraintsException e) {
      throw beyondLimits(subject);
    } catch (IOException e) {
      throw invalid(subject + " is not valid JSON");
    }
  }

  /** Whether a chunk's text is one JSON list, which is not kept. */
  public static boolean isList(Reader text) throws Defect {
    try (JsonParser parser = FACTORY.createParser(text)) {
      return parser.nextToken() == JsonToken.START_ARRAY
          && parser.skipChildren().nextToken() == null;
    } catch (StreamConstraintsException e) {
      throw beyondLimits("the chunk");
    } catch (IOException e) {
      return false;
    }
  }

  private static Defect beyondLimits(String subject) {
    return Defect.unverified(
        FindingKind.TOO_LARGE, subject + " is nested too deeply or has a value too long to read");
  }

  private static JsonNode value(JsonParser parser) throws IOException {
    return switch (parser.currentToken()) {
      case START_OBJECT -> {
        ObjectNode object = NODES.objectNode();
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
          parser.nextToken();
          object.set(name, value(parser));
        }
        yield object;
      }
      case START_ARRAY -> {
        ArrayNode array = NODES.arrayNode();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          array.add(value(parser));
        }
        yield array;
      }
      case VALUE_STRING -> NODES.textNode(parser.getText());
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> number(parser);
      case VALUE_TRUE, VALUE_FALSE -> NODES.booleanNode(parser.getBooleanValue());
      default -> NODES.nullNode();
    };
  }

  /** Each number has one form, so that documents from different writers compare equal. */
  private static JsonNode number(JsonParser parser) throws IOException {
    if (parser.hasToken(JsonToken.VALUE_NUMBER_INT)
        && parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER) {
      return NODES.numberNode(parser.getLongValue());
    }
    double value = parser.getDoubleValue();
    if (!Double.isFinite(value)) {
      return NODES.textNode(Double.toString(value));
    }
    boolean whole = value == Math.rint(value) && Math.abs(value) < 0x1p53;
    return whole ? NODES.numberNode((long) value) : NODES.numberNode(value);
  }

  /** A list of sizes, such as a shape. */
  public static long[] sizes(JsonNode list, String name) throws Defect {
    if (!list.isArray()) {
      throw invalid("its metadata has no list \"" + name + "\"");
    }
    long[] sizes = new long[list.size()];
    for (int i = 0; i < sizes.length; i++) {
      sizes[i] = size(list.get(i), name);
    }
    return sizes;
  }

  static long size(JsonNode number, String name) throws Defect {
    if (!number.isLong() || number.longValue() < 0) {
      throw wrong(name, number);
    }
    return number.longValue();
  }

  /** One of a few words; the first if the field is left out. */
  public static String choice(JsonNode parent, String name, String... words) throws Defect {
    JsonNode value = parent.path(name);
    if (isAbsent(value)) {
      return words[0];
    }
    if (!Arrays.asList(words).contains(value.asText())) {
      throw wrong(name, value);
    }
    return value.asText();
  }

  public static boolean isAbsent(JsonNode value) {
    return value.isMissingNode() || value.isNull();
  }

  public static Defect wrong(String name, JsonNode value) {
    String shown = value.isValueNode() ? ": " + quote(value.asText()) : "";
    return invalid("its metadata has no valid \"" + name + "\"" + shown);
  }

  public static String quote(String text) {
    return '"' + (text.length() > 60 ? text.substring(0, 60) + "..." : text) + '"';
  }

  public static Defect invalid(String detail) {
    return Defect.damaged(FindingKind.BAD_METADATA, detail);
  }
}
