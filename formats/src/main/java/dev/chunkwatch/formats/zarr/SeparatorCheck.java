package dev.chunkwatch.formats.zarr;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.zarr.metadata.ArrayMetadata;
import dev.chunkwatch.formats.zarr.metadata.ZarrNode;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.function.Consumer;

/** Finds an array whose chunks are all named with the separator that its metadata does not give. */
final class SeparatorCheck {
  private static final String V2_FIELD = "dimension_separator";

  private SeparatorCheck() {}

  /** The metadata under which the array's chunks are found. */
  static ArrayMetadata metadata(
      ZarrNode node, StorageEntry.Folder folder, Consumer<Finding> findings) throws Defect {
    ArrayMetadata declared = node.array(folder);
    boolean nested = declared.keyLevels().size() > 1;
    if (node.format() == Format.ZARR2 && !node.document().has(V2_FIELD)) {
      if (nested) {
        // zarr-python 2 wrote such arrays, and reads them if it is told to.
        findings.accept(finding(node, "/", Outcome.UNVERIFIED));
      }
      return declared;
    }
    String separator = nested ? "." : "/";
    ArrayMetadata other = withSeparator(node, separator).array(folder);
    if (other.keyLevels().equals(declared.keyLevels()) || !fitsOnly(other, declared, folder)) {
      return declared;
    }
    findings.accept(finding(node, separator, Outcome.INCOMPLETE));
    return other;
  }

  private static boolean fitsOnly(
      ArrayMetadata other, ArrayMetadata declared, StorageEntry.Folder folder) {
    String[] example = {null};
    boolean[] anyDeclared = {false};
    try {
      folder.list(
          name -> {
            anyDeclared[0] |= startsKey(name, declared);
            example[0] = startsKey(name, other) ? name : example[0];
          });
      return !anyDeclared[0]
          && example[0] != null
          && (folder.child(example[0]) instanceof StorageEntry.Folder)
              == (other.keyLevels().size() > 1);
    } catch (IOException e) {
      // The walk over the array reports this.
      return false;
    }
  }

  private static boolean startsKey(String name, ArrayMetadata array) {
    return array.keyLevels().get(0).parse(name, array.grid()) >= 0;
  }

  private static ZarrNode withSeparator(ZarrNode node, String separator) {
    ObjectNode document = node.document().deepCopy();
    if (node.format() == Format.ZARR2) {
      document.put(V2_FIELD, separator);
    } else {
      String name = node.document().path("chunk_key_encoding").path("name").asText("default");
      ObjectNode encoding = document.putObject("chunk_key_encoding").put("name", name);
      encoding.putObject("configuration").put("separator", separator);
    }
    return new ZarrNode(node.format(), true, document, node.attributes());
  }

  private static Finding finding(ZarrNode node, String separator, Outcome outcome) {
    String where =
        node.format() == Format.ZARR2
            ? V2_FIELD + " to \"%s\" in its .zarray"
            : "the separator of chunk_key_encoding to \"%s\" in its zarr.json";
    return Finding.of(
        FindingKind.WRONG_SEPARATOR,
        outcome,
        "its chunks are here, but named with \"%s\", so readers miss them and get the fill value; set %s"
            .formatted(separator, where.formatted(separator)));
  }
}
