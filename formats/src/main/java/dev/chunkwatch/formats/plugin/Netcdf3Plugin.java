package dev.chunkwatch.formats.plugin;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.netcdf3.Netcdf3Checker;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.netcdf3.Netcdf3Salvage;
import java.io.IOException;
import java.util.List;

/** NetCDF-3 files: CDF-1, CDF-2 and CDF-5. */
final class Netcdf3Plugin implements FormatPlugin {
  @Override
  public boolean recognises(OpenTarget target) throws IOException {
    return target instanceof OpenTarget.File file && Netcdf3Checker.recognises(file.bytes());
  }

  @Override
  public Format check(OpenTarget target, StoreInspection inspection) throws IOException {
    return Netcdf3Checker.check(((OpenTarget.File) target).bytes(), inspection);
  }

  @Override
  public SalvageReport salvage(SalvageJob job) throws IOException {
    return Netcdf3Salvage.run(job.path(), job.input(), job.notes(), job.requireOutput());
  }

  @Override
  public List<String> fileExtensions() {
    return List.of(".nc");
  }

  @Override
  public String signature() {
    return "CDF\001";
  }
}
