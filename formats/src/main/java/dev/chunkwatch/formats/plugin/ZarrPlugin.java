package dev.chunkwatch.formats.plugin;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.zarr.ZarrSalvage;
import dev.chunkwatch.formats.zarr.ZarrChecker;
import java.io.IOException;
import java.util.List;

/** Zarr 2 and 3 stores, as folders and as zip files. */
final class ZarrPlugin implements FormatPlugin {
  @Override
  public boolean recognises(OpenTarget target) throws IOException {
    return target instanceof OpenTarget.Folder folder
        ? ZarrChecker.recognisesFolder(folder.location().name(), folder.entries())
        : ZarrChecker.recognisesZip(((OpenTarget.File) target).bytes());
  }

  @Override
  public Format check(OpenTarget target, StoreInspection inspection) throws IOException {
    return target instanceof OpenTarget.Folder folder
        ? ZarrChecker.checkFolder(folder.entries(), inspection)
        : ZarrChecker.checkZip(target.location(), ((OpenTarget.File) target).bytes(), inspection);
  }

  @Override
  public SalvageReport salvage(SalvageJob job) throws IOException, InterruptedException {
    return ZarrSalvage.run(
        job.target().location(), job.fullCheck(), job.hints().damage(), job.output());
  }

  @Override
  public boolean salvagesByListing() {
    return true;
  }

  @Override
  public List<String> fileExtensions() {
    return List.of(".zarr.zip");
  }

  @Override
  public List<String> folderExtensions() {
    return List.of(".zarr");
  }
}
