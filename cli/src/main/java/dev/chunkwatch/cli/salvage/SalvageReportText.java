package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.schemas.Units;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Formats a salvage report for a terminal. */
final class SalvageReportText {
  private static final int REGIONS_SHOWN = 4;
  private static final int DATASETS_SHOWN = 20;
  private static final int SLICES_SHOWN = 100;
  private static final int NOTES_SHOWN = 20;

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
    if (report.mayHoldDamage()) {
      lines.add("not whole: damage is known, but not exactly where, so wrong values may remain");
    }
    datasets(lines, report.datasets());
    addFirst(
        lines,
        report.rewrite(),
        SLICES_SHOWN,
        "slices",
        slice -> "rewrite " + slice.array() + slice(slice.region()) + "  (" + slice.kind() + ")");
    if (report.means().contains(SalvageReport.Means.ZARR_LIST) && report.rewrite().isEmpty()) {
      lines.add("found no region to rewrite");
    }
    if (report.unplacedBytes() > 0) {
      String chunks = report.unplacedChunks() > 0 ? chunks(report.unplacedChunks()) + ", " : "";
      lines.add("left out: " + chunks + Units.bytes(report.unplacedBytes()));
    }
    SalvageReport.Bytes bytes = report.bytes();
    if (bytes != null && report.nothingBecause() == null) {
      lines.add(
          "of %s: %s used, %s metadata, %s free, %s left out"
              .formatted(
                  Units.bytes(bytes.total()),
                  Units.bytes(bytes.used()),
                  Units.bytes(bytes.metadata()),
                  Units.bytes(bytes.free()),
                  Units.bytes(bytes.leftOut())));
    }
    addFirst(lines, report.notes(), NOTES_SHOWN, "notes", note -> "note: " + note);
    if (report.datasets().stream().anyMatch(array -> array.inferred().chunks() > 0)) {
      lines.add(
          "Inferred chunks are bytes from the file, but nothing vouches for their place or that they were finished. Check them against what you know of the data.");
    }
    return terminal.styled(Terminal.Style.BOLD, Terminal.escape(report.path()))
        + lines.stream().map(line -> "\n  " + Terminal.escape(line)).collect(Collectors.joining());
  }

  /** Of many datasets, gives the totals and then those that have fared worst. */
  private static void datasets(List<String> lines, List<SalvageReport.Array> all) {
    List<SalvageReport.Array> shown = all;
    if (all.size() > DATASETS_SHOWN) {
      lines.add(
          "%d datasets: %d whole, %d with inferred chunks, %d with lost chunks"
              .formatted(
                  all.size(),
                  all.stream()
                      .filter(a -> a.inferred().chunks() == 0 && a.lost().chunks() == 0)
                      .count(),
                  all.stream().filter(a -> a.inferred().chunks() > 0).count(),
                  all.stream().filter(a -> a.lost().chunks() > 0).count()));
      shown =
          all.stream()
              .sorted(
                  Comparator.comparing((SalvageReport.Array a) -> a.lost().chunks() == 0)
                      .thenComparing(a -> a.inferred().chunks() == 0))
              .limit(DATASETS_SHOWN)
              .toList();
    }
    for (SalvageReport.Array array : shown) {
      lines.add((array.name().isEmpty() ? "/" : array.name()) + " " + array.shape());
      part(lines, "recovered", array.recovered());
      part(lines, "inferred", array.inferred());
      part(lines, "lost", array.lost());
    }
    addRest(lines, all.size() - shown.size(), "datasets");
  }

  private static <T> void addFirst(
      List<String> lines, List<T> items, int max, String what, Function<T, String> line) {
    items.stream().limit(max).map(line).forEach(lines::add);
    addRest(lines, items.size() - max, what);
  }

  private static void addRest(List<String> lines, int count, String what) {
    if (count > 0) {
      lines.add("and %d more %s (see --json)".formatted(count, what));
    }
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
      case ZARR_COPY -> "a copy of the store, with damaged shards rebuilt";
      case TEXT_MODE -> "the undoing of a text-mode transfer";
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
