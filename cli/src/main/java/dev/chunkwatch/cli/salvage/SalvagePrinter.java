package dev.chunkwatch.cli.salvage;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.verify.ProgressLine;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.SalvageReportJson;
import dev.chunkwatch.formats.storage.Location;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints how each target's salvage ended, and counts that for the summary and the exit status. */
final class SalvagePrinter {
  private static final String UNCHECKED =
      "values without a checksum cannot be checked, and --all also looks for blocks of zeros in them";

  private final Terminal terminal = Terminal.standardOutput();
  private final ProgressLine progress;
  private final boolean json;
  private int salvaged;
  private int listed;
  private int sound;
  private int nothing;
  private int doubtful;
  private int failed;

  SalvagePrinter(ProgressLine progress, boolean json) {
    this.progress = progress;
    this.json = json;
  }

  void report(SalvageReport report, @Nullable Path out) throws IOException {
    if (report.nothingBecause() != null) {
      nothing++;
    } else if (report.mayHoldDamage()) {
      doubtful++;
    } else if (report.means().contains(SalvageReport.Means.ZARR_LIST)) {
      listed++;
    } else {
      salvaged++;
    }
    Path written = report.nothingBecause() == null ? out : null;
    print(
        json
            ? SalvageReportJson.of(report, written)
            : SalvageReportText.of(report, written, terminal));
  }

  /** In text, a sound target is only counted. */
  void leftAlone(Location target, Format format) throws IOException {
    sound++;
    if (json) {
      ObjectMapper ascii = JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
      SalvageReport report =
          SalvageReport.nothing(
              target.toString(), format, "no damage was found, so it was left alone; " + UNCHECKED);
      ObjectNode line = (ObjectNode) ascii.readTree(SalvageReportJson.of(report, null));
      print(ascii.writeValueAsString(line.put("sound", true)));
    }
  }

  void failed(Location target, IOException why) throws IOException {
    failed++;
    String message = "chunkwatch: " + target + " is not salvaged: " + why.getMessage();
    progress.interrupt(() -> Terminal.standardError().line(Terminal.escape(message)));
  }

  void summarise() throws IOException {
    List<String> parts = new ArrayList<>();
    count(parts, salvaged, "salvaged");
    count(parts, listed, "with slices to rewrite");
    count(parts, doubtful, "that may still hold damage");
    count(parts, nothing, "with nothing to recover");
    count(parts, failed, "failed");
    count(parts, sound, "with no damage found");
    int all = salvaged + listed + doubtful + nothing + failed + sound;
    if (!json && sound > 0) {
      print("Targets with no damage found are left alone; " + UNCHECKED + ".");
    }
    if (!json) {
      print(all + (all == 1 ? " target: " : " targets: ") + String.join(", ", parts));
    }
  }

  int status() {
    return failed > 0 ? Refusal.STATUS : Math.min(1, nothing + doubtful);
  }

  private static void count(List<String> parts, int count, String what) {
    if (count > 0) {
      parts.add(count + " " + what);
    }
  }

  private void print(String text) throws IOException {
    progress.interrupt(() -> terminal.line(text));
  }
}
