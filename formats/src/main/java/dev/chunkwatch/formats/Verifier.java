package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.io.Roots;
import dev.chunkwatch.formats.zarr.ZarrChecker;
import dev.chunkwatch.formats.zarr.ZarrKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * Checks targets. Any number of threads may use one verifier at once, and share its {@link Limits}.
 * Interrupting a thread cancels its check.
 *
 * <p>Whatever is wrong with a target, also that it is missing or may not be read, is a finding and
 * not an exception. A chunk that fails is read again: a finding of kind {@code transient} means
 * that the second read succeeded, any other that it did not. Formats are registered in {@link
 * FileFormats}.
 */
public final class Verifier {
  private final Budget budget;

  public Verifier(Limits limits) {
    this.budget = new Budget(limits);
  }

  /** Checks one file or one Zarr store. {@link TargetSearch} finds those in a folder. */
  public Report verify(Path target, Options options) throws InterruptedException {
    Path path = target.toAbsolutePath();
    Roots roots = new Roots(options.roots());
    TargetInspection.Walk walk = inspection -> walk(path, roots, inspection);
    LongPredicate selection = select(options, roots, walk);
    Ledger ledger = new Ledger(options);
    Format format = new TargetInspection(budget, options, roots, selection, ledger).run(walk);
    ledger.finishListener();
    return ledger.report(path, format);
  }

  /**
   * Checks some keys of a Zarr store that is a folder, such as {@code time/0}, and lists none of
   * its folders. The depth is ignored, and a listener is not told that the check has finished.
   *
   * @return a report per key, in their order
   */
  public List<KeyReport> verifyKeys(Path store, Collection<String> keys, Options options)
      throws InterruptedException {
    Roots roots = new Roots(options.roots());
    ZarrKeys zarr = new ZarrKeys(store, roots);
    List<KeyReport> reports = new ArrayList<>();
    for (String key : keys) {
      Ledger ledger = new Ledger(options);
      new TargetInspection(budget, options, roots, Selection.ALL, ledger)
          .run(
              inspection -> {
                zarr.check(key, inspection);
                return Format.UNKNOWN;
              });
      reports.add(KeyReport.of(key, ledger.report(store, Format.UNKNOWN)));
    }
    return reports;
  }

  private LongPredicate select(Options options, Roots roots, TargetInspection.Walk walk)
      throws InterruptedException {
    if (options.depth() instanceof Depth.Sample sample) {
      Ledger sizes = new Ledger(Options.DEFAULT);
      new TargetInspection(budget, Options.DEFAULT, roots, Selection.NONE, sizes).run(walk);
      long stored = sizes.bytesSkipped();
      return stored <= Math.max(sample.bytes(), sample.fullBelow())
          ? Selection.ALL
          : new Selection(sample.bytes(), stored);
    }
    return options.depth() instanceof Depth.Quick ? Selection.NONE : Selection.ALL;
  }

  private static Format walk(Path target, Roots roots, TargetInspection inspection)
      throws IOException {
    Path real;
    try {
      real = roots.resolve(target);
    } catch (NoSuchFileException e) {
      inspection.report(Finding.of("not-found", Outcome.UNVERIFIED, "the target does not exist"));
      return Format.UNKNOWN;
    }
    return Files.isDirectory(real)
        ? ZarrChecker.checkFolder(real, roots, inspection)
        : FileFormats.check(target, inspection.open(real), inspection);
  }
}
