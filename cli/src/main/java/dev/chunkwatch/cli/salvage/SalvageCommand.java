package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.verify.ProgressLine;
import dev.chunkwatch.formats.Salvager;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.remote.Locations;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.formats.salvage.RollbackMode;
import dev.chunkwatch.formats.salvage.SalvageOptions;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.formats.salvage.hdf5.model.ExpectedLayouts;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.Location;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The {@code salvage} command: rebuilds readable files from damaged or unfinished ones. */
@Command(
    name = "salvage",
    description =
        "Rebuilds a readable file from a damaged or unfinished one, which is never changed.",
    sortOptions = false,
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "0:every file was salvaged, or is sound",
      "1:a file had nothing to recover, or its result may hold known damage",
      "2:wrong usage, a failed read or write, or no answer from Kafka"
    })
public final class SalvageCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "FILE",
      description = "An HDF5 or NetCDF file, a Zarr store, or a folder of them, by path or URL.")
  private String path;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "OUT",
      description = "The file to write, or for a folder the folder. A Zarr store needs none.")
  private @Nullable Path out;

  @Option(names = "--json", description = "Print a line of JSON per file.")
  private boolean json;

  @Option(
      names = "--rollback",
      description = "Give a guarded file's last known commit, however old, or fail.")
  private boolean rollback;

  @Option(
      names = "--as-left",
      description = "Salvage a guarded file as its writer left it, in place of its last commit.")
  private boolean asLeft;

  @Option(
      names = "--no-history",
      description =
          "Do not ask Kafka for the history or known damage. This may recover less, and miss damage.")
  private boolean noHistory;

  @Option(
      names = "--was",
      paramLabel = "PATH",
      description = "Use the history of this path, from which FILE was moved or copied.")
  private @Nullable Path was;

  @Option(
      names = "--store",
      description =
          "Write a repaired copy of a Zarr store, in place of a list. An OUT that ends in .zarr implies this.")
  private boolean store;

  @Option(names = "--all", description = "In a folder, also copy the files that are sound.")
  private boolean all;

  @Option(
      names = "--allow-empty",
      description = "Write a result even if it has only structure and attributes.")
  private boolean allowEmpty;

  @Option(names = "--anonymous", description = "Read a public bucket without keys.")
  private boolean anonymous;

  @Mixin private LayoutOptions layout;
  @Spec private CommandSpec spec;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (rollback && asLeft) {
      throw new Refusal("--rollback and --as-left exclude each other; give one of them");
    }
    if (was != null && Locations.isUrl(path)) {
      throw new Refusal("--was needs a local file; download it first");
    }
    List<SalvageTask> tasks =
        SalvageTask.plan(path, new Locations(System.getenv(), anonymous), out, store);
    if (was != null && (noHistory || rollback || tasks.get(0).inFolder())) {
      throw new Refusal(
          "--was finds the history of one file; give no folder, --no-history or --rollback");
    }
    ExpectedLayouts layouts = layout.layouts();
    List<Path> targets =
        tasks.stream().flatMap(task -> task.target().localPath().stream()).toList();
    try (HistoryLookup histories = new HistoryLookup(targets, was);
        ProgressLine progress = ProgressLine.start(Terminal.standardError(), targets)) {
      SalvagePrinter printer = new SalvagePrinter(progress, json);
      // Files that need Kafka come first, so that OUT is still free if it does not answer.
      Map<Boolean, List<SalvageTask>> byNeed =
          tasks.stream().collect(Collectors.partitioningBy(this::needsKafka));
      for (boolean needsKafka : List.of(true, false)) {
        for (SalvageTask task : byNeed.getOrDefault(needsKafka, List.of())) {
          try {
            Optional<WriteHistory> history =
                needsKafka && !rollback && Salvager.usesHistory(task.target())
                    ? histories.of(task.target().localPath().orElseThrow())
                    : Optional.empty();
            KnownDamage damage =
                needsKafka
                    ? histories.damageIn(task.target().localPath().orElseThrow())
                    : KnownDamage.NONE;
            SalvageHints hints =
                new SalvageHints(history, layouts, layout.dataset(), rollbackMode())
                    .withDamage(damage);
            run(task, hints, printer, progress);
          } catch (IOException e) {
            if (!task.inFolder()) {
              throw e;
            }
            // Go on, so that one bad file does not keep the others from being saved.
            printer.failed(task.target(), e);
          }
        }
      }
      if (tasks.get(0).inFolder()) {
        printer.summarise();
      }
      return printer.status();
    }
  }

  private void run(
      SalvageTask task, SalvageHints hints, SalvagePrinter printer, ProgressLine progress)
      throws IOException, InterruptedException {
    Location target = task.target();
    Path result = task.out();
    if (result == null && (store || !Salvager.salvagesByListing(target))) {
      throw new Refusal("name the file to write with -o OUT");
    }
    // A file can pass the check and still lack what its dead writer never flushed.
    boolean abandoned = hints.history().filter(history -> !history.closed()).isPresent();
    if (task.inFolder() && !all && !abandoned && hints.damage().isEmpty()) {
      Optional<Format> sound = Salvager.formatIfSound(target, progress::advance);
      if (sound.isPresent()) {
        printer.leftAlone(task.target(), sound.get());
        return;
      }
    }
    boolean copyStore = store || (result != null && result.toString().endsWith(".zarr"));
    SalvageOptions options = new SalvageOptions(copyStore, !allowEmpty);
    task.createFolders();
    try {
      SalvageReport report = Salvager.salvage(target, result, hints, options, progress::advance);
      printer.report(new NextTry(givenFlags()).addTo(report), result);
    } finally {
      task.removeEmptyFolders();
    }
  }

  private boolean needsKafka(SalvageTask task) {
    try {
      return !noHistory
          && !task.target().isRemote()
          && (task.out() != null || (!store && Salvager.salvagesByListing(task.target())));
    } catch (IOException e) {
      // Its salvage reports this.
      return false;
    }
  }

  private Set<String> givenFlags() {
    return spec.commandLine().getParseResult().matchedOptions().stream()
        .map(OptionSpec::longestName)
        .collect(Collectors.toSet());
  }

  private RollbackMode rollbackMode() {
    if (rollback) {
      return RollbackMode.REQUIRED;
    }
    return asLeft ? RollbackMode.AS_LEFT : RollbackMode.AUTOMATIC;
  }
}
