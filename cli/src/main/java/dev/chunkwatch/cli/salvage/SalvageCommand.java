package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.verify.ProgressLine;
import dev.chunkwatch.formats.Salvager;
import dev.chunkwatch.formats.salvage.RollbackMode;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.SalvageReportJson;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.formats.salvage.hdf5.model.ExpectedLayouts;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code salvage} command: rebuilds readable files from damaged or unfinished ones. */
@Command(
    name = "salvage",
    description =
        "Rebuilds a readable file from a damaged or unfinished one, which is never changed.",
    sortOptions = false,
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "0:every result was written",
      "1:a file had nothing to recover",
      "2:wrong usage, or a failed read or write"
    })
public final class SalvageCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "FILE",
      description = "An HDF5 or NetCDF file, a Zarr store, or a folder of them.")
  private Path path;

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

  @Mixin private LayoutOptions layout;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (rollback && asLeft) {
      throw new Refusal("--rollback and --as-left exclude each other; give one of them");
    }
    List<SalvageTask> tasks = SalvageTask.plan(path, out);
    ExpectedLayouts layouts = layout.layouts();
    Terminal terminal = Terminal.standardOutput();
    int status = 0;
    List<Path> targets = tasks.stream().map(SalvageTask::target).toList();
    try (HistoryLookup histories = new HistoryLookup(targets);
        ProgressLine progress = ProgressLine.start(Terminal.standardError(), targets)) {
      for (SalvageTask task : tasks) {
        try {
          SalvageReport report = run(task, histories, layouts, progress);
          Path written = report.nothingBecause() == null ? task.out() : null;
          String text =
              json
                  ? SalvageReportJson.of(report, written)
                  : SalvageReportText.of(report, written, terminal);
          progress.interrupt(() -> terminal.line(text));
          status = Math.max(status, report.nothingBecause() == null ? 0 : 1);
        } catch (IOException e) {
          if (tasks.size() == 1) {
            throw e;
          }
          // Go on, so that one bad file does not keep the others from being saved.
          String message = "chunkwatch: " + task.target() + " is not salvaged: " + e.getMessage();
          progress.interrupt(() -> Terminal.standardError().line(Terminal.escape(message)));
          status = Refusal.STATUS;
        }
      }
    }
    return status;
  }

  private SalvageReport run(
      SalvageTask task, HistoryLookup histories, ExpectedLayouts layouts, ProgressLine progress)
      throws IOException, InterruptedException {
    Path result = task.out();
    if (result != null && task.inFolder()) {
      Files.createDirectories(result.getParent());
    }
    Location target = Location.of(task.target());
    boolean listed = Salvager.salvagesByListing(target);
    if (!listed && result == null) {
      throw new Refusal("name the file to write with -o OUT");
    }
    Optional<WriteHistory> history =
        listed || rollback ? Optional.empty() : histories.of(task.target());
    SalvageHints hints = new SalvageHints(history, layouts, layout.dataset(), rollbackMode());
    return Salvager.salvage(target, result, hints, progress::advance);
  }

  private RollbackMode rollbackMode() {
    if (rollback) {
      return RollbackMode.REQUIRED;
    }
    return asLeft ? RollbackMode.AS_LEFT : RollbackMode.AUTOMATIC;
  }
}
