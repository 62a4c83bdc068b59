package dev.chunkwatch.formats.zarr.metadata;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What either version's metadata says of an array.
 *
 * @param itemSize bytes per element, or {@link DataTypes#UNSIZED}
 * @param codecs in the order of encoding
 * @param dimensions the dimensions' names, "" for an unnamed one; empty if none are given
 */
public record ArrayMetadata(
    ZarrGrid grid,
    List<KeyLevel> keyLevels,
    String typeName,
    long itemSize,
    List<NamedConfiguration> codecs,
    List<String> dimensions) {

  private static final Set<String> V3_FIELDS =
      Set.of(
          "zarr_format",
          "node_type",
          "shape",
          "data_type",
          "chunk_grid",
          "chunk_key_encoding",
          "fill_value",
          "codecs",
          "attributes",
          "storage_transformers",
          "dimension_names",
          "consolidated_metadata");
  private static final List<String> V2_FIELDS_WITH_DEFAULTS =
      List.of("compressor", "fill_value", "order");

  /** {@code nested} says whether chunks lie in folders, for metadata that names no separator. */
  static ArrayMetadata ofV2(JsonNode array, JsonNode attributes, boolean nested) throws Defect {
    ZarrGrid grid =
        ZarrGrid.regular(
            MetadataJson.sizes(array.path("shape"), "shape"),
            MetadataJson.sizes(array.path("chunks"), "chunks"));
    MetadataJson.choice(array, "order", "C", "F");
    String separator =
        MetadataJson.choice(array, "dimension_separator", nested ? "/" : ".", ".", "/");
    JsonNode type = array.path("dtype");
    // Early NCZarr wrote one-byte characters as "<U1".
    boolean ncChar =
        type.asText().equals("<U1") && (array.has("_nczarr_array") || array.has("_NCZARR_ARRAY"));
    return new ArrayMetadata(
        grid,
        KeyLevel.v2(grid.rank(), separator),
        type.isArray() ? "structured" : type.asText(),
        ncChar ? 1 : DataTypes.sizeInV2(type),
        codecsInV2(array),
        names(attributes.path("_ARRAY_DIMENSIONS"), grid));
  }

  static ArrayMetadata ofV3(JsonNode array) throws Defect {
    if (!array.path("storage_transformers").isEmpty()) {
      throw unknown("a storage transformer");
    }
    ZarrGrid grid =
        gridInV3(
            MetadataJson.sizes(array.path("shape"), "shape"),
            NamedConfiguration.of(array.path("chunk_grid"), "chunk_grid"));
    NamedConfiguration keys =
        NamedConfiguration.of(array.path("chunk_key_encoding"), "chunk_key_encoding");
    List<KeyLevel> levels =
        switch (keys.name()) {
          case "default" ->
              KeyLevel.v3(grid.rank(), MetadataJson.choice(keys.settings(), "separator", "/", "."));
          case "v2" ->
              KeyLevel.v2(grid.rank(), MetadataJson.choice(keys.settings(), "separator", ".", "/"));
          default -> throw unknown("the key encoding " + MetadataJson.quote(keys.name()));
        };
    if (keys.settings().size() > (keys.settings().has("separator") ? 1 : 0)) {
      throw unknown("a setting of its key encoding");
    }
    JsonNode type = array.path("data_type");
    return new ArrayMetadata(
        grid,
        levels,
        NamedConfiguration.of(type, "data_type").name(),
        DataTypes.sizeInV3(type),
        NamedConfiguration.listOf(array.path("codecs"), "codecs"),
        names(array.path("dimension_names"), grid));
  }

  /** Finds what makes readers refuse a node although its chunks can be checked. */
  public static void checkFields(ZarrNode node) throws Defect {
    JsonNode document = node.document();
    if (node.format() == Format.ZARR3) {
      for (Map.Entry<String, JsonNode> field : document.properties()) {
        if (!V3_FIELDS.contains(field.getKey())
            && field.getValue().path("must_understand").asBoolean(true)) {
          throw unknown("the field " + MetadataJson.quote(field.getKey()));
        }
      }
    } else if (node.isArray()) {
      for (String field : V2_FIELDS_WITH_DEFAULTS) {
        if (!document.has(field)) {
          throw Defect.unverified(
              FindingKind.MISSING_FIELD,
              "its metadata lacks \"" + field + "\", which readers may insist on");
        }
      }
    }
    DataTypes.checkFillValue(
        document.path(document.has("dtype") ? "dtype" : "data_type"), document.path("fill_value"));
  }

  private static List<NamedConfiguration> codecsInV2(JsonNode array) throws Defect {
    JsonNode filters = array.path("filters");
    if (!filters.isArray() && !MetadataJson.isAbsent(filters)) {
      throw MetadataJson.wrong("filters", filters);
    }
    List<JsonNode> nodes = new ArrayList<>();
    filters.forEach(nodes::add);
    if (!MetadataJson.isAbsent(array.path("compressor"))) {
      nodes.add(array.path("compressor"));
    }
    List<NamedConfiguration> codecs = new ArrayList<>();
    for (JsonNode codec : nodes) {
      if (!codec.path("id").isTextual()) {
        throw MetadataJson.invalid("its metadata has a filter or compressor without an \"id\"");
      }
      codecs.add(
          new NamedConfiguration(NamedConfiguration.NUMCODECS + codec.path("id").asText(), codec));
    }
    return codecs;
  }

  private static ZarrGrid gridInV3(long[] shape, NamedConfiguration grid) throws Defect {
    if (grid.name().equals("regular")) {
      return ZarrGrid.regular(
          shape, MetadataJson.sizes(grid.settings().path("chunk_shape"), "chunk_shape"));
    }
    if (!grid.name().equals("rectilinear")
        || !grid.settings().path("kind").asText().equals("inline")) {
      throw unknown("the chunk grid " + MetadataJson.quote(grid.name()));
    }
    JsonNode edges = grid.settings().path("chunk_shapes");
    if (edges.size() != shape.length) {
      throw MetadataJson.wrong("chunk_shapes", edges);
    }
    List<GridAxis> axes = new ArrayList<>();
    for (int i = 0; i < shape.length; i++) {
      axes.add(GridAxis.rectilinear(shape[i], edges.path(i)));
    }
    return new ZarrGrid(axes);
  }

  private static List<String> names(JsonNode list, ZarrGrid grid) {
    List<String> names = new ArrayList<>();
    list.forEach(name -> names.add(name.asText("")));
    return names.size() == grid.rank() ? names : List.of();
  }

  private static Defect unknown(String what) {
    return Defect.unverified(
        FindingKind.UNSUPPORTED_FEATURE, "it uses " + what + ", which is not known");
  }
}
