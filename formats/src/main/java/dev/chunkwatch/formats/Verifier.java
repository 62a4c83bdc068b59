package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.plugin.FormatPlugins;
import dev.chunkwatch.formats.plugin.OpenTarget;
import dev.chunkwatch.formats.storage.LocalStorage;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.workers.ResourceBudget;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.formats.zarr.ZarrKeyChecker;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * Checks targets. Any number of threads may use one verifier at once, and share its {@link
 * ResourceLimits}. Interrupting a thread cancels its check.
 *
 * <p>Whatever is wrong with a target, also that it is missing or may not be read, is a finding and
 * not an exception. A chunk that fails is read again: a finding of kind {@code transient} means
 * that the second read succeeded, any other that it did not. Formats are registered in {@link
 * FormatPlugins}.
 */
public final class Verifier {
  private final ResourceBudget budget;

  public Verifier(ResourceLimits limits) {
    this.budget = new ResourceBudget(limits);
  }

  /**
   * Checks one local target within {@link VerifyOptions#roots}. {@link TargetSearch} finds those in
   * a folder.
   */
  public VerifyReport verify(Path target, VerifyOptions options) throws InterruptedException {
    return verify(new LocalStorage(options.roots(), options.guard()).locate(target), options);
  }

  /** Checks one file or one store, in any storage. */
  public VerifyReport verify(Location target, VerifyOptions options) throws InterruptedException {
    TargetInspection.Walk walk = inspection -> walk(target, inspection);
    LongPredicate selection = select(options, walk);
    VerifyReportBuilder results = new VerifyReportBuilder(options);
    Format format = new TargetInspection(budget, options, selection, results).run(walk);
    results.finishListener();
    return results.report(target.toString(), format);
  }

  /**
   * Checks some keys of a Zarr store that is a folder, such as {@code time/0}, and lists none of
   * its folders. The depth is ignored, and a listener is not told that the check has finished.
   *
   * @return a report per key, in their order
   */
  public List<KeyReport> verifyKeys(Path store, Collection<String> keys, VerifyOptions options)
      throws InterruptedException {
    ZarrKeyChecker zarr =
        new ZarrKeyChecker(new LocalStorage(options.roots(), options.guard()).locate(store));
    List<KeyReport> reports = new ArrayList<>();
    for (String key : keys) {
      VerifyReportBuilder results = new VerifyReportBuilder(options);
      new TargetInspection(budget, options, ChunkSampler.ALL, results)
          .run(
              inspection -> {
                zarr.check(key, inspection);
                return Format.UNKNOWN;
              });
      reports.add(KeyReport.of(key, results.report(store.toString(), Format.UNKNOWN)));
    }
    return reports;
  }

  private LongPredicate select(VerifyOptions options, TargetInspection.Walk walk)
      throws InterruptedException {
    if (options.depth() instanceof Depth.Sample sample) {
      VerifyReportBuilder sizes = new VerifyReportBuilder(VerifyOptions.DEFAULT);
      new TargetInspection(budget, VerifyOptions.DEFAULT, ChunkSampler.NONE, sizes).run(walk);
      long stored = sizes.bytesSkipped();
      return stored <= Math.max(sample.bytes(), sample.fullBelow())
          ? ChunkSampler.ALL
          : new ChunkSampler(sample.bytes(), stored);
    }
    return options.depth() instanceof Depth.Quick ? ChunkSampler.NONE : ChunkSampler.ALL;
  }

  private static Format walk(Location target, TargetInspection inspection) throws IOException {
    StorageEntry entry;
    try {
      entry = target.entry();
    } catch (NoSuchFileException e) {
      inspection.report(
          Finding.of(FindingKind.NOT_FOUND, Outcome.UNVERIFIED, "the target does not exist"));
      return Format.UNKNOWN;
    }
    OpenTarget open =
        entry instanceof StorageEntry.File file
            ? new OpenTarget.File(target, inspection.open(file.opener()))
            : new OpenTarget.Folder(target, (StorageEntry.Folder) entry);
    inspection.closeAtEnd(open);
    return FormatPlugins.check(open, inspection);
  }
}
