package dev.chunkwatch.formats.salvage.zarr;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.salvage.FullCheck;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageOutput;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.SalvageReportJson;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lists the regions of a Zarr store that are damaged or missing. The rest is left as it is. */
public final class ZarrSalvage {
  static final String NO_METADATA = "the metadata of no array can be read";

  private static final int MAX_SLICES = 100_000;

  private ZarrSalvage() {}

  public static SalvageReport run(
      Location store, FullCheck fullCheck, KnownDamage known, @Nullable SalvageOutput output)
      throws IOException, InterruptedException {
    SalvageNotes notes = new SalvageNotes();
    notes.used(SalvageReport.Means.ZARR_LIST);
    List<SalvageReport.Slice> slices = new ArrayList<>();
    FullCheck.Result verdict = fullCheck.run(finding -> list(finding, slices, notes));
    List<Finding> mismatches = StoreDamage.place(store.localPath(), known, notes);
    for (Finding mismatch : mismatches) {
      if (slices.stream()
          .noneMatch(
              it -> it.array().equals(mismatch.array()) && it.region().equals(mismatch.region()))) {
        list(mismatch, slices, notes);
      }
    }
    if ((verdict.outcome() == Outcome.DAMAGED || !mismatches.isEmpty()) && !slices.isEmpty()) {
      notes.add(
          "--store -o OUT writes a copy that opens, and gets chunks back from shards that are"
              + " damaged or have no index");
    }
    boolean unreadable = verdict.arrays() == 0 && verdict.outcome() != Outcome.INTACT;
    SalvageReport report =
        notes.report(
            store.toString(), verdict.format(), List.of(), slices, unreadable ? NO_METADATA : null);
    if (output != null) {
      output.write(0, StandardCharsets.UTF_8.encode(SalvageReportJson.of(report, null) + "\n"));
    }
    return report;
  }

  /** Adds a finding to the slices if it names one, and otherwise to the notes. */
  static void list(Finding finding, List<SalvageReport.Slice> slices, SalvageNotes notes) {
    String array = finding.array();
    List<Range> region = finding.region();
    boolean bad =
        finding.outcome().compareTo(Outcome.INCOMPLETE) >= 0
            || finding.kind().equals(FindingKind.ABSENT_CHUNKS);
    if (bad && array != null && region != null) {
      add(slices, new SalvageReport.Slice(array, region, finding.kind()), notes);
    } else if (finding.outcome() != Outcome.INTACT) {
      notes.add((array == null ? "" : array + ": ") + finding.detail());
    }
  }

  static void add(List<SalvageReport.Slice> slices, SalvageReport.Slice slice, SalvageNotes notes) {
    if (slices.size() < MAX_SLICES) {
      slices.add(slice);
    } else {
      notes.add(
          "only the first "
              + MAX_SLICES
              + " slices are listed; chunkwatch verify --json lists all");
    }
  }
}
