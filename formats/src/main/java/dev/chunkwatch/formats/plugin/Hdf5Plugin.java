package dev.chunkwatch.formats.plugin;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.hdf5.Hdf5Checker;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageOptions;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.hdf5.CutByClearing;
import dev.chunkwatch.formats.salvage.hdf5.GuardedSalvage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** HDF5 files, and so NetCDF-4 files. */
final class Hdf5Plugin implements FormatPlugin {
  @Override
  public boolean recognises(OpenTarget target) throws IOException {
    return target instanceof OpenTarget.File file && Hdf5Checker.recognises(file.bytes());
  }

  @Override
  public Format check(OpenTarget target, StoreInspection inspection) throws IOException {
    return Hdf5Checker.check(target.location(), ((OpenTarget.File) target).bytes(), inspection);
  }

  @Override
  public SalvageReport salvage(SalvageJob job) throws IOException, InterruptedException {
    SalvageInput input = job.input();
    Optional<String> cut = CutByClearing.detect(input, job.hints().history(), job.fullCheck());
    cut.ifPresent(job.notes()::add);
    SalvageReport report =
        new GuardedSalvage(
                job.path(), input, job.hints(), job.requireOutput(), job.fullCheck(), job.notes())
            .run();
    if (cut.isPresent() && (report.nothingBecause() != null || job.options().refuses(report))) {
      return report.withoutResult(
          cut.get(), report.notes().stream().filter(note -> !note.equals(cut.get())).toList());
    } else if (report.nothingBecause() == null && job.options().refuses(report)) {
      List<String> notes = new ArrayList<>(report.notes());
      CutByClearing.possibility(input).ifPresent(notes::add);
      return report.withoutResult(SalvageOptions.NO_DATA, notes);
    }
    return report;
  }

  @Override
  public boolean usesHistory() {
    return true;
  }

  @Override
  public boolean hasRollbackLogs() {
    return true;
  }

  @Override
  public List<String> fileExtensions() {
    return List.of(
        ".h5", ".hdf5", ".he5", ".h5ad", ".nwb", ".nxs", ".fast5", ".loom", ".h5mu", ".nc", ".nc4");
  }

  @Override
  public String signature() {
    return Superblock.SIGNATURE;
  }
}
