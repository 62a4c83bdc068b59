package dev.chunkwatch.formats.zarr;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.zarr.metadata.MetadataDocuments;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A Zarr 2 store whose root has lost its dot files, as after {@code cp -r store/* copy}. Zarr 3 has
 * none to lose, and some of its writers leave the root out.
 */
final class RootlessStore {
  private static final String EXTENSION = ".zarr";
  private static final int MAX_ATTRIBUTE_BYTES = 64 << 10;

  private RootlessStore() {}

  /**
   * Tells one from a folder of separate stores. It is named like a store and holds a node, or it
   * holds only nodes, among them an array of xarray's, which is always written in a group.
   */
  static boolean isOne(String name, StorageEntry.Folder folder) throws IOException {
    boolean named = name.endsWith(EXTENSION);
    List<String> names = new ArrayList<>();
    folder.list(names::add);
    names.removeIf(child -> child.startsWith("."));
    boolean found = false;
    for (String child : names) {
      if (!child.endsWith(EXTENSION)
          && folder.child(child) instanceof StorageEntry.Folder node
          && (node.contains(MetadataDocuments.ARRAY) || node.contains(MetadataDocuments.GROUP))) {
        found = found || named || isXarrayVariable(node);
      } else if (!named) {
        return false;
      }
    }
    return found;
  }

  static Finding finding() {
    return Finding.of(
        FindingKind.MISSING_METADATA,
        Outcome.INCOMPLETE,
        ZarrChecker.NO_ROOT
            + ".zgroup, so zarr cannot open it; copy the root's dot files from the original, or create .zgroup with {\"zarr_format\": 2}");
  }

  private static boolean isXarrayVariable(StorageEntry.Folder node) throws IOException {
    if (!(node.child(MetadataDocuments.ATTRIBUTES) instanceof StorageEntry.File file)) {
      return false;
    }
    try (ByteSource source = file.opener().open()) {
      byte[] bytes = new byte[(int) Math.min(MAX_ATTRIBUTE_BYTES, source.size())];
      source.read(0, ByteBuffer.wrap(bytes));
      return new String(bytes, ISO_8859_1).contains("\"_ARRAY_DIMENSIONS\"");
    }
  }
}
