package dev.chunkwatch.formats.zarr;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.zarr.metadata.KeyLevel;
import dev.chunkwatch.formats.zarr.metadata.MetadataDocuments;
import dev.chunkwatch.formats.zarr.metadata.ZarrGrid;
import dev.chunkwatch.formats.zarr.metadata.ZarrNode;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Checks single keys of a store in a folder, and reads each array's metadata once. */
public final class ZarrKeyChecker {
  private final Location store;
  private final Map<String, Optional<ZarrArray>> arrays = new HashMap<>();

  public ZarrKeyChecker(Location store) {
    this.store = store;
  }

  /** Reports a key with no value as {@link Finding#ABSENT}. */
  public void check(String key, StoreInspection inspection) throws IOException {
    try {
      check(key, List.of(key.split("/", -1)), inspection);
    } catch (Defect e) {
      inspection.report(e.finding());
    }
  }

  private void check(String key, List<String> names, StoreInspection inspection)
      throws IOException, Defect {
    if (!Collections.disjoint(names, List.of("", ".", ".."))) {
      throw noChunk(key);
    }
    MetadataDocuments documents = new MetadataDocuments(inspection);
    StorageEntry entry = store.entry();
    if (!(entry instanceof StorageEntry.Folder)) {
      throw new IOException("it is not a folder");
    }
    ZarrArray array = null;
    int arrayDepth = 0;
    for (int depth = 0; depth < names.size(); depth++) {
      if (!(entry instanceof StorageEntry.Folder folder)) {
        entry = null;
        break;
      }
      String path = String.join("/", names.subList(0, depth));
      String name = names.get(depth);
      if (depth == names.size() - 1 && MetadataDocuments.NAMES.contains(name)) {
        if (documents.read(folder, path, name) != null) {
          return;
        }
      } else if (array == null) {
        array = arrayAt(folder, path, documents);
        arrayDepth = depth;
      }
      entry = folder.child(name);
    }
    if (entry == null) {
      inspection.absent(
          Finding.of(FindingKind.ABSENT_CHUNKS, Outcome.INTACT, "nothing is stored under " + key));
    } else if (array != null && entry instanceof StorageEntry.File file) {
      List<Long> position = position(array, key, names.subList(arrayDepth, names.size()));
      array.reportUnverified(inspection);
      array.check(key, position, file, inspection);
    } else {
      throw noChunk(key);
    }
  }

  private @Nullable ZarrArray arrayAt(
      StorageEntry.Folder folder, String path, MetadataDocuments documents) throws Defect {
    Optional<ZarrArray> array = arrays.get(path);
    if (array == null) {
      try {
        ZarrNode node = documents.node(folder, path);
        array =
            node != null && node.isArray()
                ? Optional.of(new ZarrArray(path, node.array(folder)))
                : Optional.empty();
      } catch (Defect e) {
        // The defect is in the array's metadata and not in this key, so this key is unverified.
        Finding cause = e.finding();
        throw new Defect(
            MetadataDocuments.at(
                path, Finding.of(cause.kind(), Outcome.UNVERIFIED, cause.detail())));
      }
      arrays.put(path, array);
    }
    return array.orElse(null);
  }

  private static List<Long> position(ZarrArray array, String key, List<String> names)
      throws Defect {
    ZarrGrid grid = array.metadata().grid();
    List<KeyLevel> levels = array.metadata().keyLevels();
    if (names.size() != levels.size()) {
      throw noChunk(key);
    }
    long index = 0;
    for (int i = 0; i < levels.size(); i++) {
      KeyLevel level = levels.get(i);
      long offset = level.parse(names.get(i), grid);
      if (offset < 0) {
        throw noChunk(key);
      }
      index += offset * grid.cells(level.to(), grid.rank());
    }
    return grid.position(index);
  }

  private static Defect noChunk(String key) {
    return Defect.unverified(FindingKind.NO_CHUNK, key + " is not the key of a chunk of any array");
  }
}
