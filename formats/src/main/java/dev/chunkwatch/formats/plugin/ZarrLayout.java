package dev.chunkwatch.formats.plugin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.zarr.metadata.ArrayMetadata;
import dev.chunkwatch.formats.zarr.metadata.MetadataDocuments;
import dev.chunkwatch.formats.zarr.metadata.MetadataJson;
import dev.chunkwatch.formats.zarr.metadata.ZarrNode;
import java.io.IOException;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The keys that a Zarr node's metadata implies, for a storage that cannot list. */
public final class ZarrLayout {
  public static final List<String> DOCUMENTS = MetadataDocuments.NAMES;

  private static final long MAX_CHUNKS = 2_000_000;

  private final Map<String, JsonNode> documents = new HashMap<>();

  /** {@code contents} has the node's documents by their names. */
  public ZarrLayout(Map<String, byte[]> contents) {
    contents.forEach(
        (name, bytes) -> {
          try {
            documents.put(name, MetadataJson.parse(name, bytes));
          } catch (Defect e) {
            // The check reports this.
            documents.put(name, MissingNode.getInstance());
          }
        });
  }

  public boolean isArray() {
    return documents.containsKey(MetadataDocuments.ARRAY)
        || ZarrNode.ofV3(document(MetadataDocuments.V3)).isArray();
  }

  /** The paths of the groups and arrays below, if the node has consolidated metadata. */
  public Optional<Set<String>> consolidatedNodes() {
    JsonNode v3 = document(MetadataDocuments.V3).path("consolidated_metadata").path("metadata");
    JsonNode v2 = document(MetadataDocuments.CONSOLIDATED).path("metadata");
    Set<String> nodes = new TreeSet<>();
    v3.fieldNames().forEachRemaining(nodes::add);
    v2.fieldNames()
        .forEachRemaining(key -> nodes.add(key.substring(0, Math.max(0, key.lastIndexOf('/')))));
    nodes.removeIf(path -> ("/" + path + "/").matches("(?s).*/\\.{0,2}/.*"));
    return v3.isObject() || v2.isObject() ? Optional.of(nodes) : Optional.empty();
  }

  /** Every key that a chunk of the array can have. */
  public Iterator<String> chunkKeys() throws IOException {
    JsonNode v3 = document(MetadataDocuments.V3);
    ArrayMetadata array;
    try {
      array =
          (v3.isObject()
                  ? ZarrNode.ofV3(v3)
                  : new ZarrNode(
                      Format.ZARR2,
                      true,
                      document(MetadataDocuments.ARRAY),
                      document(MetadataDocuments.ATTRIBUTES)))
              .array(new NoChunks());
    } catch (Defect e) {
      throw new IOException("its metadata does not tell its chunks' names", e);
    }
    if (array.grid().cells() > MAX_CHUNKS) {
      throw new IOException("it has too many chunks to ask for each; give its s3:// URL");
    }
    return LongStream.range(0, array.grid().cells())
        .mapToObj(index -> key(array, array.grid().position(index)))
        .iterator();
  }

  private static String key(ArrayMetadata array, List<Long> position) {
    return array.keyLevels().stream()
        .map(level -> level.name(position))
        .collect(Collectors.joining("/"));
  }

  private JsonNode document(String name) {
    return documents.getOrDefault(name, MissingNode.getInstance());
  }

  /** Leaves the separator to the metadata alone, as it is for any reader over HTTP. */
  private record NoChunks() implements StorageEntry.Folder {
    @Override
    public Object identity() {
      return this;
    }

    @Override
    public void list(Consumer<String> names) {}

    @Override
    public @Nullable StorageEntry child(String name) {
      return null;
    }
  }
}
