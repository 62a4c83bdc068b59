package dev.chunkwatch.formats.salvage.zarr;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.salvage.FullCheck;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Copies a Zarr store so that all of the copy can be read. A damaged shard keeps its sound chunks
 * under a new index, and a damaged chunk is left out.
 */
public final class StoreRepair {
  private final Path store;
  private final boolean downloaded;
  private final SalvageNotes notes = new SalvageNotes();
  private final Map<String, List<List<Long>>> damaged = new TreeMap<>();
  private final List<SalvageReport.Slice> rewrite = new ArrayList<>();

  private record Damage(ArrayRepair array, List<Long> position, boolean differs) {}

  private StoreRepair(Path store, boolean downloaded) {
    this.downloaded = downloaded;
    this.store = store;
  }

  public static SalvageReport run(Path store, FullCheck fullCheck, KnownDamage known, Path out)
      throws IOException, InterruptedException {
    return new StoreRepair(store, false).run(fullCheck, known, out);
  }

  /** The modes of a download say nothing of its original, so the copy's follow the umask. */
  public static SalvageReport runOnDownload(Path store, FullCheck fullCheck, Path out)
      throws IOException, InterruptedException {
    return new StoreRepair(store, true).run(fullCheck, KnownDamage.NONE, out);
  }

  private SalvageReport run(FullCheck fullCheck, KnownDamage known, Path out)
      throws IOException, InterruptedException {
    FullCheck.Result verdict = fullCheck.run(this::collect);
    if (verdict.arrays() == 0 && verdict.outcome() != Outcome.INTACT) {
      return notes.report(
          store.toString(), verdict.format(), List.of(), List.of(), ZarrSalvage.NO_METADATA);
    }
    notes.used(SalvageReport.Means.ZARR_COPY);
    List<Finding> mismatches = StoreDamage.place(Optional.of(store), known, notes);
    mismatches.forEach(this::collect);
    notes.add("chunks and shards that show no damage are copied as they are, and are not listed");
    List<ArrayRepair> arrays = new ArrayList<>();
    Map<Path, Damage> files = new LinkedHashMap<>();
    for (Map.Entry<String, List<List<Long>>> entry : damaged.entrySet()) {
      try {
        ArrayRepair array = new ArrayRepair(store, entry.getKey(), notes);
        for (List<Long> at : entry.getValue()) {
          boolean differs = array.mismatchAt(at).filter(mismatches::contains).isPresent();
          if (differs && Files.notExists(array.fileOf(at))) {
            array.lose(at);
          } else {
            files.put(array.fileOf(at), new Damage(array, at, differs));
          }
        }
        arrays.add(array);
      } catch (Defect e) {
        notes.add(entry.getKey() + " is copied with its damage: " + e.getMessage());
      }
    }
    try (StoreCopy copy = new StoreCopy(store, out, downloaded)) {
      copy.copyAllBut(files.keySet());
      for (Map.Entry<Path, Damage> file : files.entrySet()) {
        boolean any;
        try (FileChannel channel = copy.create(file.getKey())) {
          Damage damage = file.getValue();
          any = damage.array().repair(damage.position(), damage.differs(), channel);
        }
        if (!any) {
          copy.delete(file.getKey());
        }
      }
      copy.publish();
    }
    List<SalvageReport.Array> reports = arrays.stream().map(ArrayRepair::report).toList();
    Set<SalvageReport.Slice> absent = Set.copyOf(rewrite);
    for (SalvageReport.Array array : reports) {
      for (List<Finding.Range> region : array.lost().regions()) {
        var slice = new SalvageReport.Slice(array.name(), region, FindingKind.ABSENT_CHUNKS);
        if (!absent.contains(slice)) {
          ZarrSalvage.add(rewrite, slice, notes);
        }
      }
    }
    return notes.report(store.toString(), verdict.format(), reports, rewrite, null);
  }

  private void collect(Finding finding) {
    String array = finding.array();
    List<Long> position = finding.chunk();
    if (finding.outcome() == Outcome.DAMAGED && array != null && position != null) {
      damaged.computeIfAbsent(array, name -> new ArrayList<>()).add(position);
    } else {
      ZarrSalvage.list(finding, rewrite, notes);
    }
  }
}
