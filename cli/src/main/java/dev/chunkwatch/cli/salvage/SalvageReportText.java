package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.schemas.Units;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Formats a salvage report for a terminal. */
final class SalvageReportText {
  private static final int REGIONS_SHOWN = 4;

  private SalvageReportText() {}

  static String of(SalvageReport report, @Nullable Path out, Terminal terminal) {
    List<String> lines = new ArrayList<>();
    if (report.nothingBecause() != null) {
      lines.add("nothing to recover: " + report.nothingBecause());
    } else {
      Optional.ofNullable(out).ifPresent(written -> lines.add("wrote " + written));
      if (!report.means().isEmpty()) {
        lines.add(
            "means: "
                + report.means().stream()
                    .map(SalvageReportText::describe)
                    .collect(Collectors.joining("; ")));
      }
    }
    for (SalvageReport.Array array : report.datasets()) {
      lines.add(array.name() + " " + array.shape());
      part(lines, "recovered", array.recovered());
      part(lines, "inferred", array.inferred());
      part(lines, "lost", array.lost());
    }
    report
        .rewrite()
        .forEach(
            slice ->
                lines.add(
                    "rewrite "
                        + slice.array()
                        + slice(slice.region())
                        + "  ("
                        + slice.kind()
                        + ")"));
    if (report.means().contains(SalvageReport.Means.ZARR_LIST) && report.rewrite().isEmpty()) {
      lines.add("found no region to rewrite");
    }
    if (report.unplacedBytes() > 0) {
      String chunks = report.unplacedChunks() > 0 ? chunks(report.unplacedChunks()) + ", " : "";
      lines.add("left out: " + chunks + Units.bytes(report.unplacedBytes()));
    }
    report.notes().forEach(note -> lines.add("note: " + note));
    if (report.datasets().stream().anyMatch(array -> array.inferred().chunks() > 0)) {
      lines.add(
          "Inferred chunks are bytes from the file, but nothing vouches for their place or that they were finished. Check them against what you know of the data.");
    }
    return terminal.styled(Terminal.Style.BOLD, Terminal.escape(report.path()))
        + lines.stream().map(line -> "\n  " + Terminal.escape(line)).collect(Collectors.joining());
  }

  private static String describe(SalvageReport.Means means) {
    return switch (means) {
      case ROLLBACK -> "a rollback to the last commit";
      case METADATA -> "the file's own metadata";
      case HISTORY -> "the job's event history";
      case SCAN -> "a scan for objects whose group is lost";
      case CARVING -> "chunks carved from the raw bytes";
      case RECORD_COUNT -> "the count of whole records";
      case ZARR_LIST -> "a list of regions to write again";
    };
  }

  private static void part(List<String> lines, String word, SalvageReport.Part part) {
    if (part.chunks() > 0) {
      long more = part.regions().size() + part.regionsLeftOut() - REGIONS_SHOWN;
      String regions =
          part.regions().stream()
              .limit(REGIONS_SHOWN)
              .map(SalvageReportText::slice)
              .collect(Collectors.joining(" "));
      lines.add(
          "  %-9s  %s  %s%s"
              .formatted(
                  word,
                  chunks(part.chunks()),
                  regions,
                  more > 0 ? " and " + more + " more (see --json)" : ""));
    }
  }

  private static String chunks(long count) {
    return count + (count == 1 ? " chunk" : " chunks");
  }

  private static String slice(List<Range> region) {
    return region.isEmpty()
        ? "[...]"
        : region.stream()
            .map(range -> range.start() + ":" + range.stop())
            .collect(Collectors.joining(", ", "[", "]"));
  }
}
