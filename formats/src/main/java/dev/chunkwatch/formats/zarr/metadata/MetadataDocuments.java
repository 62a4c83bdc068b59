package dev.chunkwatch.formats.zarr.metadata;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads a store's metadata documents. */
public final class MetadataDocuments {
  public static final String V3 = "zarr.json";
  public static final String ARRAY = ".zarray";
  public static final String GROUP = ".zgroup";
  public static final String ATTRIBUTES = ".zattrs";
  public static final String CONSOLIDATED = ".zmetadata";
  public static final List<String> NAMES = List.of(V3, ARRAY, GROUP, ATTRIBUTES, CONSOLIDATED);

  /** A parsed document takes several times its size. */
  private static final long MAX_BYTES = Math.min(Runtime.getRuntime().maxMemory() / 12, 1 << 30);

  private final StoreInspection inspection;

  public MetadataDocuments(StoreInspection inspection) {
    this.inspection = inspection;
  }

  /** The node in a folder, or null if it has no metadata. Where both are present, Zarr 3 wins. */
  public @Nullable ZarrNode node(StorageEntry.Folder folder, String path) throws Defect {
    JsonNode v3 = read(folder, path, V3);
    if (v3 != null) {
      requireVersion(v3, 3);
      MetadataJson.choice(v3, "node_type", "group", "array");
      if (!v3.has("node_type")) {
        throw MetadataJson.wrong("node_type", v3);
      }
      return ZarrNode.ofV3(v3);
    }
    JsonNode array = read(folder, path, ARRAY);
    JsonNode document = array != null ? array : read(folder, path, GROUP);
    if (document == null) {
      return null;
    }
    requireVersion(document, 2);
    return new ZarrNode(Format.ZARR2, array != null, document, optional(folder, path, ATTRIBUTES));
  }

  /** A document that the check can do without: a defect in it is reported and passed over. */
  public JsonNode optional(StorageEntry.Folder folder, String path, String name) {
    try {
      return Objects.requireNonNullElse(read(folder, path, name), MissingNode.getInstance());
    } catch (Defect e) {
      inspection.report(at(path, e.finding()));
      return MissingNode.getInstance();
    }
  }

  /** Null if there is no such document. One that fails is read again, as it may be rewritten. */
  public @Nullable JsonNode read(StorageEntry.Folder folder, String path, String name)
      throws Defect {
    String key = StorageEntry.key(path, name);
    Defect first = null;
    while (true) {
      byte[] content = null;
      try {
        content = load(folder, name, key);
        if (content == null) {
          return null;
        }
        JsonNode document = parse(key, content);
        inspection.foundDocument(key, content);
        if (first != null) {
          inspection.report(at(path, Finding.cleared(first.finding())));
        }
        return document;
      } catch (Defect e) {
        if (first != null) {
          if (content != null) {
            inspection.foundDocument(key, content);
          }
          throw e;
        }
        first = e;
      }
    }
  }

  /** Places a finding at a node; the root has no name. */
  public static Finding at(String path, Finding finding) {
    return path.isEmpty() ? finding : finding.inArray(path);
  }

  private byte @Nullable [] load(StorageEntry.Folder folder, String name, String key)
      throws Defect {
    try {
      if (!(folder.child(name) instanceof StorageEntry.File file)) {
        return null;
      }
      try (ByteSource source = inspection.open(file.opener())) {
        if (source.size() > MAX_BYTES) {
          throw Defect.unverified(
              FindingKind.TOO_LARGE,
              key + " is over the " + (MAX_BYTES >> 20) + " MiB that this heap can parse");
        }
        byte[] content = new byte[(int) source.size()];
        source.read(0, ByteBuffer.wrap(content));
        return content;
      }
    } catch (IOException e) {
      throw new Defect(ReadFailures.finding(key, e));
    }
  }

  private static JsonNode parse(String key, byte[] content) throws Defect {
    JsonNode document = MetadataJson.parse(key, content);
    // Some writers store absent attributes as null or as an empty list.
    if (!document.isObject() && !(key.endsWith(ATTRIBUTES) && document.isEmpty())) {
      throw MetadataJson.invalid(key + " is not a JSON object");
    }
    return document;
  }

  private static void requireVersion(JsonNode document, int version) throws Defect {
    JsonNode stated = document.path("zarr_format");
    if (stated.asInt() > 3) {
      throw Defect.unverified(
          FindingKind.UNSUPPORTED_FEATURE, "it is in Zarr format " + stated.asInt());
    }
    if (stated.asInt() != version) {
      throw MetadataJson.wrong("zarr_format", stated);
    }
  }
}
