package dev.chunkwatch.formats.plugin;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.netcdf3.Netcdf3Checker;
import dev.chunkwatch.formats.plugin.transfer.TextModeTransfer;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.netcdf3.Netcdf3Salvage;
import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** NetCDF-3 files: CDF-1, CDF-2 and CDF-5. */
final class Netcdf3Plugin implements FormatPlugin {
  @Override
  public boolean recognises(OpenTarget target) throws IOException {
    return target instanceof OpenTarget.File file && Netcdf3Checker.recognises(file.bytes());
  }

  @Override
  public Format check(OpenTarget target, StoreInspection inspection) throws IOException {
    ByteSource bytes = ((OpenTarget.File) target).bytes();
    // The signature has no line ending, and so survives such a transfer.
    Optional<TextModeTransfer> transfer = TextModeTransfer.detect(bytes);
    if (transfer.isPresent()) {
      inspection.report(UnrecognisedFile.after(transfer.get()).finding());
      return Format.NETCDF3;
    }
    return Netcdf3Checker.check(bytes, inspection);
  }

  @Override
  public SalvageReport salvage(SalvageJob job) throws IOException {
    return Netcdf3Salvage.run(
        job.path(), job.input(), job.hints().damage(), job.notes(), job.requireOutput());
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
