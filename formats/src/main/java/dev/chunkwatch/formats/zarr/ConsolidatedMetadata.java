package dev.chunkwatch.formats.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.zarr.metadata.MetadataDocuments;
import dev.chunkwatch.formats.zarr.metadata.MetadataJson;
import dev.chunkwatch.formats.zarr.metadata.ZarrNode;
import dev.chunkwatch.schemas.FindingKind;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * A group's copy of its descendants' metadata. Readers such as xarray trust it over the real thing,
 * so when it is stale they miss data or misread it.
 */
final class ConsolidatedMetadata {
  private final String key;
  private final String root;
  private final Map<String, Summary> unseen = new TreeMap<>();
  private final Set<String> skipped = new HashSet<>();

  /**
   * What matters to a reader, free of the defaults that one writer spells out and another omits.
   */
  private record Summary(
      String nodeType, String shape, String chunks, String type, String codecs, int attributes) {
    static Summary of(ZarrNode node) {
      JsonNode document = node.document();
      boolean v3 = node.format() == Format.ZARR3;
      JsonNode type = document.path(v3 ? "data_type" : "dtype");
      return new Summary(
          node.isArray() ? "array" : "group",
          numbers(document.path("shape")),
          numbers(
              v3 ? document.at("/chunk_grid/configuration/chunk_shape") : document.path("chunks")),
          type.asText().replaceFirst("^[<>|](?=[biu]1$|[SVO])", ""),
          v3
              ? String.join(" ", document.path("codecs").findValuesAsText("name"))
              : document.path("filters").findValuesAsText("id")
                  + document.at("/compressor/id").asText(),
          node.attributes().isEmpty() ? 0 : node.attributes().hashCode());
    }

    private static String numbers(JsonNode list) {
      StringJoiner text = new StringJoiner(", ", "[", "]");
      list.forEach(number -> text.add(number.asText()));
      return text.toString();
    }

    Optional<String> differenceFrom(Summary real) {
      if (!shape.equals(real.shape)) {
        return Optional.of("gives its shape as " + shape + ", but it is " + real.shape);
      }
      if (!chunks.equals(real.chunks)) {
        return Optional.of("gives its chunk shape as " + chunks + ", but it is " + real.chunks);
      }
      if (attributes != real.attributes) {
        return Optional.of("gives it other attributes than it has");
      }
      return equals(real)
          ? Optional.empty()
          : Optional.of("gives it another type or other codecs than it has");
    }
  }

  private ConsolidatedMetadata(String root, String name) {
    this.root = root;
    this.key = StorageEntry.key(root, name);
  }

  /** From the {@code .zmetadata} of the group at {@code root}. */
  static ConsolidatedMetadata ofV2(String root, JsonNode document) throws Defect {
    ConsolidatedMetadata copy = new ConsolidatedMetadata(root, MetadataDocuments.CONSOLIDATED);
    JsonNode documents = copy.entries(document);
    if (document.path("zarr_consolidated_format").asInt() != 1) {
      throw Defect.unverified(FindingKind.UNSUPPORTED_FEATURE, copy.key + " is not of format 1");
    }
    for (Map.Entry<String, JsonNode> entry : documents.properties()) {
      String key = entry.getKey();
      int slash = key.lastIndexOf('/');
      String name = key.substring(slash + 1);
      if (name.equals(MetadataDocuments.ARRAY) || name.equals(MetadataDocuments.GROUP)) {
        String path = key.substring(0, Math.max(slash, 0));
        JsonNode attributes = documents.path(StorageEntry.key(path, MetadataDocuments.ATTRIBUTES));
        copy.add(
            path,
            new ZarrNode(
                Format.ZARR2, name.equals(MetadataDocuments.ARRAY), entry.getValue(), attributes));
      }
    }
    return copy;
  }

  /**
   * From the {@code consolidated_metadata} in the {@code zarr.json} of the group at {@code root}.
   */
  static ConsolidatedMetadata ofV3(String root, JsonNode inline) throws Defect {
    ConsolidatedMetadata copy = new ConsolidatedMetadata(root, MetadataDocuments.V3);
    if (!inline.path("kind").asText().equals("inline")) {
      throw Defect.unverified(
          FindingKind.UNSUPPORTED_FEATURE,
          "the consolidated metadata in " + copy.key + " is of an unknown kind");
    }
    copy.addAll("", copy.entries(inline));
    return copy;
  }

  /** The first releases of zarr-python 3 nested each group's entries in its own. */
  private void addAll(String prefix, JsonNode entries) {
    for (Map.Entry<String, JsonNode> entry : entries.properties()) {
      String path = StorageEntry.key(prefix, entry.getKey());
      add(path, ZarrNode.ofV3(entry.getValue()));
      addAll(path, entry.getValue().at("/consolidated_metadata/metadata"));
    }
  }

  private JsonNode entries(JsonNode document) throws Defect {
    if (!document.path("metadata").isObject()) {
      throw MetadataJson.invalid("the consolidated metadata in " + key + " has no entries");
    }
    return document.path("metadata");
  }

  private void add(String relative, ZarrNode node) {
    String path = relative.isEmpty() ? root : StorageEntry.key(root, relative);
    unseen.put(path, Summary.of(node));
  }

  /** Leaves out a node that cannot be compared, and all below it. */
  void skip(String path) {
    skipped.add(path);
  }

  /** Compares a node of the store with its copy. */
  void compare(String path, ZarrNode node, Inspection inspection) {
    Summary copy = unseen.remove(path);
    if (copy == null && path.equals(root)) {
      return;
    }
    Optional<String> difference =
        copy == null ? Optional.of("does not list it") : copy.differenceFrom(Summary.of(node));
    difference.ifPresent(what -> inspection.report(stale(path, what)));
  }

  /** Reports the nodes that it lists and the store did not have. */
  void finish(Inspection inspection) {
    for (String path : unseen.keySet()) {
      if (!isSkipped(path)) {
        inspection.report(stale(path, "lists it, but the store has no metadata for it"));
      }
    }
  }

  private boolean isSkipped(String path) {
    return skipped.contains(path)
        || (!path.isEmpty() && isSkipped(path.substring(0, Math.max(0, path.lastIndexOf('/')))));
  }

  private Finding stale(String path, String what) {
    String detail = "the consolidated metadata in " + key + " " + what;
    return MetadataDocuments.at(
        path, Finding.of(FindingKind.STALE_CONSOLIDATED, Outcome.INCOMPLETE, detail));
  }
}
