package dev.chunkwatch.revalidator.digests;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.revalidator.access.TargetReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The grid of a Zarr array, read from its metadata. The verifier reports neither a chunk that is
 * not stored, nor the full shape of one at the array's edge.
 *
 * @param folder the array's path in its store, with a trailing slash unless it is empty
 * @param chunkShape for a sharded array, the shard's
 */
public record ZarrArrayGrid(String folder, List<Long> shape, List<Long> chunkShape) {
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();
  private static final int MAX_DOCUMENT_BYTES = 4 << 20;
  private static final int MAX_DIMENSIONS = 64;
  private static final Map<String, String> CHUNK_SHAPE_BY_DOCUMENT =
      Map.of("zarr.json", "/chunk_grid/configuration/chunk_shape", ".zarray", "/chunks");

  /** The grid of the array in which a key lies. */
  public static Optional<ZarrArrayGrid> around(TargetReader store, String key) {
    for (int end = key.length(); end >= 0; ) {
      end = key.lastIndexOf('/', end - 1);
      String folder = key.substring(0, end + 1);
      for (var kind : CHUNK_SHAPE_BY_DOCUMENT.entrySet()) {
        JsonNode document = read(store, folder + kind.getKey());
        List<Long> shape = numbers(document.path("shape"));
        List<Long> chunkShape = numbers(document.at(kind.getValue()));
        if (!shape.isEmpty() && shape.size() == chunkShape.size()) {
          return Optional.of(new ZarrArrayGrid(folder, shape, chunkShape));
        }
      }
    }
    return Optional.empty();
  }

  /** Puts a finding in this array, and at the key's chunk if it is a chunk's key. */
  Finding place(String key, Finding finding) {
    Finding inArray = finding.inArray(folder.replaceFirst("/$", ""));
    String[] indices = key.substring(folder.length()).replaceFirst("^c[./]", "").split("[./]", -1);
    List<Long> position = new ArrayList<>();
    List<Finding.Range> region = new ArrayList<>();
    for (int axis = 0; axis < indices.length; axis++) {
      if (indices.length != shape.size() || !indices[axis].matches("[0-9]{1,18}")) {
        return inArray;
      }
      position.add(Long.parseLong(indices[axis]));
      long start = position.get(axis) * chunkShape.get(axis);
      long stop = Math.min(start + chunkShape.get(axis), shape.get(axis));
      region.add(new Finding.Range(start, Math.max(start, stop)));
    }
    return inArray.atChunk(position).covering(region);
  }

  private static JsonNode read(TargetReader store, String document) {
    try (ByteSource file = store.open(document)) {
      byte[] text = new byte[(int) Math.min(file.size(), MAX_DOCUMENT_BYTES)];
      file.read(0, ByteBuffer.wrap(text));
      return JSON.readTree(text);
    } catch (IOException e) {
      return JSON.missingNode();
    }
  }

  private static List<Long> numbers(JsonNode array) {
    return array.valueStream().limit(MAX_DIMENSIONS).map(JsonNode::asLong).toList();
  }
}
