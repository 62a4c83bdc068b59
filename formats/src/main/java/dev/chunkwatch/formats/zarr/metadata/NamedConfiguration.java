package dev.chunkwatch.formats.zarr.metadata;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A codec, data type, grid or key encoding: a name with its settings. */
public record NamedConfiguration(String name, JsonNode settings) {
  /** Zarr 3's prefix for the codecs that Zarr 2 knows by their bare ids. */
  public static final String NUMCODECS = "numcodecs.";

  /** Zarr 3's form: a bare name, or an object with a name and a configuration. */
  static NamedConfiguration of(JsonNode node, String field) throws Defect {
    JsonNode name = node.isTextual() ? node : node.path("name");
    JsonNode settings = node.path("configuration");
    if (!name.isTextual() || !(settings.isObject() || MetadataJson.isAbsent(settings))) {
      throw MetadataJson.wrong(field, node);
    }
    for (Map.Entry<String, JsonNode> member : node.properties()) {
      if (!Set.of("name", "configuration", "must_understand").contains(member.getKey())) {
        throw Defect.unverified(
            FindingKind.UNSUPPORTED_FEATURE,
            "its \"" + field + "\" has the unknown field " + MetadataJson.quote(member.getKey()));
      }
    }
    return new NamedConfiguration(name.asText(), settings);
  }

  public static List<NamedConfiguration> listOf(JsonNode list, String field) throws Defect {
    if (!list.isArray() || list.isEmpty()) {
      throw MetadataJson.wrong(field, list);
    }
    List<NamedConfiguration> all = new ArrayList<>();
    for (JsonNode node : list) {
      all.add(of(node, field));
    }
    return all;
  }
}
