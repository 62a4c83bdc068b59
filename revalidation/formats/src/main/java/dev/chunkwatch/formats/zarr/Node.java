package dev.chunkwatch.formats.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Format;
import java.io.IOException;

/**
 * A group or an array, as its metadata documents have it.
 *
 * @param document {@code zarr.json}, {@code .zarray} or {@code .zgroup}
 */
record Node(Format format, boolean isArray, JsonNode document, JsonNode attributes) {
  static Node ofV3(JsonNode document) {
    boolean array = document.path("node_type").asText().equals("array");
    return new Node(Format.ZARR3, array, document, document.path("attributes"));
  }

  /** {@code folder} holds the array's chunks. */
  ArrayMetadata array(Entry.Folder folder) throws Defect {
    return format == Format.ZARR3
        ? ArrayMetadata.ofV3(document)
        : ArrayMetadata.ofV2(document, attributes, isNested(folder));
  }

  /** zarr-python's NestedDirectoryStore once left the separator out of the metadata. */
  private boolean isNested(Entry.Folder folder) {
    if (document.has("dimension_separator") || document.path("shape").size() < 2) {
      return false;
    }
    try {
      return folder.child("0") instanceof Entry.Folder;
    } catch (IOException e) {
      return false;
    }
  }
}
