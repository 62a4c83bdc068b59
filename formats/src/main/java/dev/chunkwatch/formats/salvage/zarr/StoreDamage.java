package dev.chunkwatch.formats.salvage.zarr;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.zarr.metadata.MetadataDocuments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Turns {@link KnownDamage} into findings on the chunks and shards of a store. */
final class StoreDamage {
  private final Path store;
  private final SalvageNotes notes;
  private final Map<String, ArrayRepair> arrays = new HashMap<>();

  private StoreDamage(Path store, SalvageNotes notes) {
    this.store = store;
    this.notes = notes;
  }

  /** Damage that has no place is noted. */
  static List<Finding> place(Optional<Path> store, KnownDamage damage, SalvageNotes notes)
      throws IOException {
    List<Finding> findings = new ArrayList<>();
    Set<String> placed = new HashSet<>();
    if (store.isPresent()) {
      StoreDamage places = new StoreDamage(store.get(), notes);
      for (String name : new TreeSet<>(damage.chunks())) {
        Optional<Finding> finding = places.find(name);
        if (finding.isPresent()) {
          findings.add(finding.get());
          placed.add(name);
        }
      }
    }
    damage.doubtUnless(placed::contains).ifPresent(notes::mayHoldDamage);
    return findings;
  }

  /** A name is an array's path and a position, as in "a/c/0/1" or "a/0.1". */
  private Optional<Finding> find(String name) throws IOException {
    for (int slash = name.length(); slash >= 0; ) {
      slash = name.lastIndexOf('/', slash - 1);
      String array = name.substring(0, Math.max(0, slash));
      if (Files.exists(store.resolve(array).resolve(MetadataDocuments.V3))
          || Files.exists(store.resolve(array).resolve(MetadataDocuments.ARRAY))) {
        return find(array, name.substring(slash + 1).replaceFirst("^c[./]", ""));
      }
    }
    return Optional.empty();
  }

  private Optional<Finding> find(String array, String indices) throws IOException {
    if (!indices.matches("[0-9]{1,18}([./][0-9]{1,18})*")) {
      return Optional.empty();
    }
    try {
      ArrayRepair repair = arrays.get(array);
      if (repair == null) {
        repair = new ArrayRepair(store, array, notes);
        arrays.put(array, repair);
      }
      return repair.mismatchAt(Arrays.stream(indices.split("[./]")).map(Long::valueOf).toList());
    } catch (Defect e) {
      return Optional.empty();
    }
  }
}
