package dev.chunkwatch.formats.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A codec, data type, grid or key encoding: a name with its settings. */
record Named(String name, JsonNode settings) {
  /** Zarr 3's form: a bare name, or an object with a name and a configuration. */
  static Named of(JsonNode node, String field) throws Defect {
    JsonNode name = node.isTextual() ? node : node.path("name");
    JsonNode settings = node.path("configuration");
    if (!name.isTextual() || !(settings.isObject() || Json.isAbsent(settings))) {
      throw Json.wrong(field, node);
    }
    for (Map.Entry<String, JsonNode> member : node.properties()) {
      if (!Set.of("name", "configuration", "must_understand").contains(member.getKey())) {
        throw Defect.unverified(
            "unsupported-feature",
            "its \"" + field + "\" has the unknown field " + Json.quote(member.getKey()));
      }
    }
    return new Named(name.asText(), settings);
  }

  static List<Named> listOf(JsonNode list, String field) throws Defect {
    if (!list.isArray() || list.isEmpty()) {
      throw Json.wrong(field, list);
    }
    List<Named> all = new ArrayList<>();
    for (JsonNode node : list) {
      all.add(of(node, field));
    }
    return all;
  }
}
