package dev.chunkwatch.cli.verify;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.Depth;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.manifest.FindingSpool;
import dev.chunkwatch.formats.manifest.TargetHashes;
import dev.chunkwatch.formats.workers.ResourceLimits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Checks files, stores and folders of them. */
@Command(
    name = "verify",
    description =
        "Checks HDF5 and NetCDF files and Zarr stores, chunk by chunk. Never writes to them.",
    sortOptions = false,
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "0:all intact",
      "1:something is incomplete or damaged",
      "2:wrong usage, nothing to check, or Chunkwatch itself failed",
      "3:nothing is wrong, but something is unverified"
    })
public final class VerifyCommand implements Callable<Integer> {
  private static final int MAX_THREADS = 256;

  @Parameters(
      paramLabel = "PATH",
      arity = "1..*",
      description = "A file, a store, or a folder to search for them.")
  private List<Path> paths;

  @Option(names = "--json", description = "Print a line of JSON per target.")
  private boolean json;

  @Option(names = "--all", description = "List every finding, not only the first of each kind.")
  private boolean all;

  @Option(
      names = "--quick",
      description = "Check structure alone. The verdict is unverified at best.")
  private boolean quick;

  @Option(
      names = "--require-all-chunks",
      description = "Call a target incomplete if any chunk was never stored.")
  private boolean requireAllChunks;

  @Option(
      names = "--write-manifest",
      paramLabel = "FILE",
      description = "Record a digest of every chunk.")
  private @Nullable Path manifestToWrite;

  @Option(
      names = "--manifest",
      paramLabel = "FILE",
      description = "Compare every chunk with a recorded digest.")
  private @Nullable Path manifestToCompare;

  @Option(
      names = "--digests-only",
      description = "With --manifest: read and compare every chunk, but decode none.")
  private boolean digestsOnly;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "How many chunks to check at once (default: one per core, up to 16).")
  private @Nullable Integer threads;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Depth depth = depth();
    Verifier verifier = new Verifier(limits());
    Terminal errors = Terminal.standardError();
    VerifyTargets targets = VerifyTargets.find(paths);
    Terminal out = Terminal.standardOutput();
    VerdictPrinter printer =
        json
            ? new JsonVerdictPrinter(out.writer(), false)
            : new TextVerdictPrinter(out, all, false);
    Set<Outcome> outcomes = EnumSet.noneOf(Outcome.class);
    try (VerifyManifests manifests =
            new VerifyManifests(targets, manifestToCompare, manifestToWrite);
        ProgressLine progress = ProgressLine.start(errors, quick ? List.of() : targets.all())) {
      if (manifestToCompare == null || manifests.isEmpty()) {
        targets.requireSome(errors);
      }
      VerifyOptions options =
          VerifyOptions.DEFAULT
              .withDepth(depth)
              .withRequireAllChunks(requireAllChunks)
              .withOnRead(progress::advance);
      for (Path target : targets.all()) {
        try (FindingSpool findings = new FindingSpool();
            TargetHashes hashes = manifests.hashesOf(target)) {
          VerifyOptions own = options.withOnFinding(findings);
          VerifyReport report =
              verifier.verify(target, hashes == null ? own : hashes.attachTo(own));
          report.requireCodecs();
          progress.interrupt(() -> printer.print(report, findings));
          outcomes.add(report.outcome());
        }
      }
      progress.close();
      for (VerifyReport missing : manifests.finish()) {
        try (FindingSpool findings = new FindingSpool()) {
          missing.findings().forEach(findings);
          printer.print(missing, findings);
          outcomes.add(missing.outcome());
        }
      }
    }
    printer.finish();
    return exitStatus(Collections.max(outcomes));
  }

  static int exitStatus(Outcome worst) {
    return switch (worst) {
      case INTACT -> 0;
      case INCOMPLETE, DAMAGED -> 1;
      case UNVERIFIED -> 3;
    };
  }

  private Depth depth() {
    if (quick && (manifestToWrite != null || manifestToCompare != null)) {
      throw new Refusal(
          "--quick reads no chunks, and a manifest needs them all; drop one of the two");
    }
    if (digestsOnly && (manifestToCompare == null || manifestToWrite != null)) {
      throw new Refusal("--digests-only goes with --manifest, and not with --write-manifest");
    }
    if (quick) {
      return Depth.QUICK;
    }
    return digestsOnly ? Depth.DIGESTS : Depth.FULL;
  }

  private ResourceLimits limits() {
    if (threads == null) {
      return ResourceLimits.ofThisMachine();
    }
    if (threads < 1 || threads > MAX_THREADS) {
      throw new Refusal("--threads must be from 1 to " + MAX_THREADS);
    }
    return ResourceLimits.ofThisMachine().withThreads(threads);
  }
}
