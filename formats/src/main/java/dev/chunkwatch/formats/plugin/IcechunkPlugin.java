package dev.chunkwatch.formats.plugin;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.List;

/** Names an Icechunk repository, so that it is not passed over in silence. */
final class IcechunkPlugin implements FormatPlugin {
  private static final String UNCHECKED = "it is an Icechunk repository, which is not checked";

  @Override
  public boolean recognises(OpenTarget target) throws IOException {
    if (!(target instanceof OpenTarget.Folder open)) {
      return false;
    }
    StorageEntry.Folder folder = open.entries();
    return folder.contains("snapshots")
        && (folder.contains("refs") || folder.contains("repo"))
        && (folder.contains("manifests") || folder.contains("transactions"));
  }

  @Override
  public Format check(OpenTarget target, StoreInspection inspection) {
    inspection.report(Finding.of(FindingKind.UNSUPPORTED_FEATURE, Outcome.UNVERIFIED, UNCHECKED));
    return Format.UNKNOWN;
  }

  @Override
  public SalvageReport salvage(SalvageJob job) {
    return SalvageReport.nothing(job.path(), Format.UNKNOWN, UNCHECKED);
  }

  @Override
  public List<String> fileExtensions() {
    return List.of();
  }
}
