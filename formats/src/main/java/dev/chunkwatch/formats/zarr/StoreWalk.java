package dev.chunkwatch.formats.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.zarr.metadata.ArrayMetadata;
import dev.chunkwatch.formats.zarr.metadata.MetadataDocuments;
import dev.chunkwatch.formats.zarr.metadata.ZarrNode;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Goes through the groups and arrays of a store. */
final class StoreWalk {
  private static final int MAX_DEPTH = 100;

  /** Folders of other programs, whose files can be named like ours. */
  private static final Set<String> FOREIGN = Set.of(".git", ".datalad", "__MACOSX");

  private final StoreInspection inspection;
  private final boolean zipped;
  private final MetadataDocuments documents;
  private final Set<Object> visited = new HashSet<>();

  /** Of the groups that enclose the node at hand. */
  private final List<ConsolidatedMetadata> consolidated = new ArrayList<>();

  private Format format = Format.UNKNOWN;
  private int nodes;

  private StoreWalk(StoreInspection inspection, boolean zipped) {
    this.zipped = zipped;
    this.inspection = inspection;
    this.documents = new MetadataDocuments(inspection);
  }

  /** A zip file need not have a node at its root, as it may hold a store's folder. */
  static Format walk(StorageEntry.Folder root, boolean zipped, StoreInspection inspection) {
    StoreWalk walk = new StoreWalk(inspection, zipped);
    walk.visit(root, "", 0, new CoordinateCheck());
    if (walk.format == Format.UNKNOWN) {
      inspection.report(
          Finding.of(FindingKind.UNKNOWN_FORMAT, Outcome.UNVERIFIED, "no Zarr metadata was found"));
    }
    return walk.format;
  }

  private void visit(StorageEntry.Folder folder, String path, int depth, CoordinateCheck siblings) {
    if (!visited.add(folder.identity())) {
      report(
          path, Finding.of(FindingKind.LINK, Outcome.INTACT, "it is checked under another name"));
      consolidated.forEach(copy -> copy.skip(path));
      return;
    }
    Set<String> present = documentsIn(folder);
    if (format == Format.UNKNOWN && !present.isEmpty()) {
      format = present.contains(MetadataDocuments.V3) ? Format.ZARR3 : Format.ZARR2;
    }
    ZarrNode node;
    try {
      node = documents.node(folder, path);
    } catch (Defect e) {
      report(path, e.finding());
      consolidated.forEach(copy -> copy.skip(path));
      if (present.contains(MetadataDocuments.ARRAY) || holdsChunks(folder)) {
        inspection.foundArray();
      } else {
        visitChildren(folder, path, depth, MissingNode.getInstance());
      }
      return;
    }
    if (node == null) {
      visitBare(folder, path, depth, present);
      return;
    }
    nodes++;
    ZarrFields.noteTables(node, inspection);
    int enclosing = consolidated.size();
    readConsolidated(folder, path, node, present);
    if (present.contains(MetadataDocuments.ATTRIBUTES) && node.attributes().isMissingNode()) {
      // Its attributes could not be read, which has been reported.
      consolidated.forEach(copy -> copy.skip(path));
    } else {
      consolidated.forEach(copy -> copy.compare(path, node, inspection));
    }
    attempt(path, () -> ArrayMetadata.checkFields(node));
    if (node.isArray()) {
      inspection.foundArray();
      attempt(path, () -> visitArray(folder, path, node, siblings));
    } else {
      visitChildren(folder, path, depth, node.attributes());
    }
    if (consolidated.size() > enclosing) {
      consolidated.remove(enclosing).finish(inspection);
    }
  }

  private void visitArray(
      StorageEntry.Folder folder, String path, ZarrNode node, CoordinateCheck siblings)
      throws Defect {
    ZarrArray array =
        new ZarrArray(
            path,
            SeparatorCheck.metadata(node, folder, found -> inspection.report(found.inArray(path))));
    inspection.foundGrid(path, array.metadata().grid().counts());
    array.reportUnverified(inspection);
    String name = path.substring(path.lastIndexOf('/') + 1);
    if (array.metadata().dimensions().equals(List.of(name))) {
      inspection.foundCoordinate(path);
    }
    siblings.add(name, array);
    array.watch(node, inspection);
    new ArrayWalk(array, inspection).walk(folder);
  }

  /**
   * A folder without metadata: an implicit group, another program's, or a node that lost its own.
   */
  private void visitBare(StorageEntry.Folder folder, String path, int depth, Set<String> present) {
    int nodesBefore = nodes;
    boolean holdsChunks = holdsChunks(folder);
    if (!holdsChunks) {
      visitChildren(folder, path, depth, MissingNode.getInstance());
    }
    boolean orphaned = !present.isEmpty() && nodes == nodesBefore;
    if (orphaned || (holdsChunks && format != Format.UNKNOWN)) {
      String what = holdsChunks ? "chunks" : String.join(" and ", present);
      report(
          path,
          Finding.of(
              FindingKind.MISSING_METADATA,
              Outcome.INCOMPLETE,
              "its folder holds " + what + " but no array or group metadata"));
    } else if (depth == 0 && nodes > 0 && !zipped && format == Format.ZARR2) {
      report(path, RootlessStore.finding());
    }
  }

  /** Whether a folder's first keys, followed down, end in a file that is named like a chunk. */
  private static boolean holdsChunks(StorageEntry.Folder start) {
    StorageEntry entry = start;
    try {
      for (int depth = 0;
          depth < MAX_DEPTH && entry instanceof StorageEntry.Folder folder;
          depth++) {
        if (depth > 0 && !documentsIn(folder).isEmpty()) {
          return false;
        }
        String[] key = {null};
        folder.list(
            name -> {
              if (key[0] == null
                  && (name.equals("c") || ArrayWalk.CHUNK_LIKE.matcher(name).matches())) {
                key[0] = name;
              }
            });
        entry = key[0] == null ? null : folder.child(key[0]);
      }
    } catch (IOException e) {
      // Visiting the folder reports this.
      return false;
    }
    return entry instanceof StorageEntry.File;
  }

  private void visitChildren(
      StorageEntry.Folder folder, String path, int depth, JsonNode attributes) {
    if (depth == MAX_DEPTH) {
      report(
          path,
          Finding.of(
              FindingKind.LIMIT,
              Outcome.UNVERIFIED,
              "groups are followed " + MAX_DEPTH + " levels down and no further"));
      return;
    }
    Set<String> names = new TreeSet<>();
    try {
      folder.list(names::add);
    } catch (IOException e) {
      unreadable(path, e);
    }
    CoordinateCheck coordinates = new CoordinateCheck();
    for (String name : names) {
      String key = StorageEntry.key(path, name);
      try {
        if (MetadataDocuments.NAMES.contains(name) || FOREIGN.contains(name)) {
          continue;
        }
        if (folder.child(name) instanceof StorageEntry.Folder child) {
          visit(child, key, depth + 1, coordinates);
        } else if (ArrayWalk.TEMPORARY.matcher(name).matches()) {
          report(
              path,
              Finding.of(
                  FindingKind.TEMPORARY_FILE,
                  Outcome.INTACT,
                  key + " is left by a write that did not finish"));
        }
      } catch (IOException e) {
        unreadable(key, e);
      }
    }
    coordinates.compare(attributes, inspection);
  }

  private void readConsolidated(
      StorageEntry.Folder folder, String path, ZarrNode node, Set<String> present) {
    JsonNode inline = node.document().path("consolidated_metadata");
    // zarr-python marks the inner groups of a consolidated store with an empty list of entries.
    boolean marker =
        inline.path("metadata").isObject() && inline.path("metadata").isEmpty() && !path.isEmpty();
    if (node.format() == Format.ZARR3 && inline.isObject() && !marker) {
      attempt(path, () -> consolidated.add(ConsolidatedMetadata.ofV3(path, inline)));
    } else if (node.format() == Format.ZARR2 && present.contains(MetadataDocuments.CONSOLIDATED)) {
      JsonNode document = documents.optional(folder, path, MetadataDocuments.CONSOLIDATED);
      if (document.isObject()) {
        attempt(path, () -> consolidated.add(ConsolidatedMetadata.ofV2(path, document)));
      }
    }
  }

  /** The names of the metadata documents that a folder is seen to have. */
  static Set<String> documentsIn(StorageEntry.Folder folder) {
    Set<String> present = new TreeSet<>();
    for (String name : MetadataDocuments.NAMES) {
      try {
        if (folder.child(name) instanceof StorageEntry.File) {
          present.add(name);
        }
      } catch (IOException e) {
        // Reading the document reports this.
      }
    }
    return present;
  }

  private void unreadable(String path, IOException e) {
    report(path, ReadFailures.finding(path.isEmpty() ? "the store's folder" : path, e));
    consolidated.forEach(copy -> copy.skip(path));
  }

  private interface Step {
    void run() throws Defect;
  }

  private void attempt(String path, Step step) {
    try {
      step.run();
    } catch (Defect e) {
      report(path, e.finding());
    }
  }

  private void report(String path, Finding finding) {
    inspection.report(MetadataDocuments.at(path, finding));
  }
}
