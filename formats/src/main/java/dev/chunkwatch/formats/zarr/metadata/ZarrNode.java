package dev.chunkwatch.formats.zarr.metadata;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.util.regex.Pattern;

/**
 * A group or an array, as its metadata documents have it.
 *
 * @param document {@code zarr.json}, {@code .zarray} or {@code .zgroup}
 */
public record ZarrNode(Format format, boolean isArray, JsonNode document, JsonNode attributes) {
  private static final Pattern NUMBER = Pattern.compile("\\d+");

  public static ZarrNode ofV3(JsonNode document) {
    boolean array = document.path("node_type").asText().equals("array");
    return new ZarrNode(Format.ZARR3, array, document, document.path("attributes"));
  }

  /** {@code folder} holds the array's chunks. */
  public ArrayMetadata array(StorageEntry.Folder folder) throws Defect {
    return format == Format.ZARR3
        ? ArrayMetadata.ofV3(document)
        : ArrayMetadata.ofV2(document, attributes, isNested(folder));
  }

  /** zarr-python's NestedDirectoryStore once left the separator out of the metadata. */
  private boolean isNested(StorageEntry.Folder folder) {
    if (document.has("dimension_separator") || document.path("shape").size() < 2) {
      return false;
    }
    try {
      String[] number = {""};
      folder.list(
          name ->
              number[0] = number[0].isEmpty() && NUMBER.matcher(name).matches() ? name : number[0]);
      return !number[0].isEmpty() && folder.child(number[0]) instanceof StorageEntry.Folder;
    } catch (IOException e) {
      return false;
    }
  }
}
