package dev.chunkwatch.cli.verify;

import dev.chunkwatch.cli.process.Jvm;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.Depth;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.manifest.FindingSpool;
import dev.chunkwatch.formats.manifest.TargetHashes;
import dev.chunkwatch.formats.remote.Locations;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.workers.ResourceLimits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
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
      description =
          "A file, a store, or a folder to search for them; also as an s3:// or http(s):// URL.")
  private List<String> paths;

  @Option(names = "--json", description = "Print a line of JSON per target.")
  private boolean json;

  @Option(names = "--all", description = "List every finding, and a folder's intact targets too.")
  private boolean all;

  @Option(
      names = "--list",
      paramLabel = "bad|intact",
      description = "Print only the paths of those targets. Bad is all that is not intact.")
  private @Nullable String list;

  @Option(
      names = "--newest-intact",
      description = "Print only the path of the newest intact target. Exit 1 if there is none.")
  private boolean newestIntact;

  @Option(names = "--null", description = "End each such path with a NUL, as xargs -0 expects.")
  private boolean nullEnded;

  @Option(
      names = "--allow-gaps",
      description = "Pass arrays of which a part seems to hold no data.")
  private boolean allowGaps;

  @Option(names = "--anonymous", description = "Read public buckets without credentials.")
  private boolean anonymous;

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

  /**
   * The command for {@code verify [--json] PATH...}, and nothing for any other command line. The
   * parser takes longer to start than a small file takes to check.
   */
  public static Optional<VerifyCommand> ifPlain(List<String> arguments) {
    if (arguments.isEmpty() || !arguments.get(0).equals("verify")) {
      return Optional.empty();
    }
    VerifyCommand command = new VerifyCommand();
    command.paths = new ArrayList<>(arguments.subList(1, arguments.size()));
    command.json = command.paths.remove("--json");
    return command.paths.isEmpty() || command.paths.stream().anyMatch(path -> path.startsWith("-"))
        ? Optional.empty()
        : Optional.of(command);
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    VerifyOptions options =
        VerifyOptions.DEFAULT
            .withDepth(depth())
            .withRequireAllChunks(requireAllChunks)
            .withAllowGaps(allowGaps);
    requireOneOutput();
    Verifier verifier = new Verifier(limits());
    if (paths.stream().anyMatch(Locations::isUrl) && !Jvm.areTasksScarce()) {
      WarmUp.start(verifier);
    }
    Terminal errors = Terminal.standardError();
    VerifyTargets targets =
        new VerifyTargets(places(errors), manifestToCompare != null || manifestToWrite != null);
    VerdictPrinter printer = printer(targets);
    Set<Outcome> outcomes = EnumSet.noneOf(Outcome.class);
    try (VerifyManifests manifests =
            new VerifyManifests(targets, manifestToCompare, manifestToWrite);
        ProgressLine progress =
            ProgressLine.start(errors, quick || newestIntact ? List.of() : targets.localPaths())) {
      targets.mentionOffline(errors);
      if (!newestIntact && manifests.isEmpty()) {
        targets.requireSome(errors);
      }
      for (Location target : newestIntact ? NewestFirst.sort(targets.all()) : targets.all()) {
        try (FindingSpool findings = new FindingSpool();
            TargetHashes hashes = manifests.hashesOf(target)) {
          VerifyOptions own = options.withOnRead(progress::advance).withOnFinding(findings);
          VerifyReport report =
              verifier.verify(target, hashes == null ? own : hashes.attachTo(own));
          report.requireCodecs();
          progress.interrupt(() -> printer.print(report, findings));
          outcomes.add(report.outcome());
          if (newestIntact && report.outcome() == Outcome.INTACT) {
            return 0;
          } else if (newestIntact) {
            String why = report.path() + ", which is " + VerdictPrinter.word(report.outcome());
            progress.interrupt(
                () -> errors.line("chunkwatch: passed over " + Terminal.escape(why)));
          }
        }
      }
      progress.close();
      if (newestIntact) {
        errors.line("chunkwatch: no target is intact");
        return 1;
      }
      for (VerifyReport report : manifests.finish()) {
        try (FindingSpool findings = new FindingSpool()) {
          report.findings().forEach(findings);
          printer.print(report, findings);
          outcomes.add(report.outcome());
        }
      }
      manifests.mentionUnlisted(errors);
      printer.otherFiles(targets.skipped() - manifests.othersCompared(), manifests.othersMatched());
    }
    printer.finish();
    return exitStatus(Collections.max(outcomes));
  }

  /** A restart script's pattern matches nothing before the first checkpoint is written. */
  private List<Location> places(Terminal errors) throws IOException {
    Locations locations = new Locations(System.getenv(), anonymous);
    List<Location> places = new ArrayList<>();
    for (String path : paths) {
      Location place = VerifyTargets.locate(path, locations);
      if (!newestIntact) {
        places.add(VerifyTargets.existing(place));
      } else if (VerifyTargets.isMissing(place)) {
        errors.line("chunkwatch: " + Terminal.escape(place + ": no such file or folder"));
      } else {
        places.add(place);
      }
    }
    return places;
  }

  private VerdictPrinter printer(VerifyTargets targets) {
    Terminal out = Terminal.standardOutput();
    if (list != null || newestIntact) {
      return new PathListPrinter(out.writer(), !"bad".equals(list), nullEnded ? '\0' : '\n');
    }
    return json
        ? new JsonVerdictPrinter(out.writer(), false)
        : new TextVerdictPrinter(out, all, false, targets.searched());
  }

  private void requireOneOutput() {
    if (list != null && !list.equals("bad") && !list.equals("intact")) {
      throw new Refusal("--list takes bad or intact");
    } else if (Collections.frequency(List.of(json, list != null, newestIntact), true) > 1) {
      throw new Refusal("give only one of --json, --list and --newest-intact");
    } else if (nullEnded && list == null && !newestIntact) {
      throw new Refusal("--null goes with --list or --newest-intact");
    } else if (newestIntact && (quick || manifestToWrite != null)) {
      throw new Refusal("--newest-intact goes with neither --quick nor --write-manifest");
    }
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
