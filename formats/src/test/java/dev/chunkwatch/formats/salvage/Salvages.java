package dev.chunkwatch.formats.salvage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.Salvager;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.salvage.hdf5.model.ExpectedLayouts;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Runs a salvage, and holds every result against the verifier. */
public final class Salvages {
  private static final Verifier VERIFIER = new Verifier(ResourceLimits.ofThisMachine());

  private Salvages() {}

  public static Command script(Python python, String name, Object... arguments) {
    return python.command("-B", Project.file("formats/src/test/resources/" + name)).with(arguments);
  }

  public static SalvageHints like(Path sibling) throws IOException, Defect {
    return new SalvageHints(
        Optional.empty(), ExpectedLayouts.like(Location.of(sibling)), Optional.empty());
  }

  public static SalvageReport salvage(Path file, Path out, SalvageHints hints)
      throws IOException, InterruptedException {
    byte[] before = Files.readAllBytes(file);
    SalvageReport report = Salvager.salvage(Location.of(file), out, hints, work -> {});
    assertThat(Arrays.mismatch(Files.readAllBytes(file), before))
        .as("a change in %s", file)
        .isEqualTo(-1);
    assertThat(Files.exists(out)).isEqualTo(report.nothingBecause() == null);
    if (Files.exists(out)) {
      // What was lost reads as fill, which is a gap.
      VerifyReport verdict = VERIFIER.verify(out, VerifyOptions.DEFAULT.withAllowGaps(true));
      assertThat(verdict.outcome())
          .as("%s: %s", file, verdict.findings())
          .isEqualTo(Outcome.INTACT);
    }
    return report;
  }

  /** Each dataset's parts, as in {@code a recovered 0:4,0:2}. */
  public static List<String> brief(SalvageReport report) {
    List<String> lines = new ArrayList<>();
    for (SalvageReport.Array array : report.datasets()) {
      array
          .recovered()
          .regions()
          .forEach(box -> lines.add(array.name() + " recovered " + brief(box)));
      array
          .inferred()
          .regions()
          .forEach(box -> lines.add(array.name() + " inferred " + brief(box)));
      array.lost().regions().forEach(box -> lines.add(array.name() + " lost " + brief(box)));
    }
    return lines;
  }

  public static String brief(List<Range> box) {
    return box.stream()
        .map(range -> range.start() + ":" + range.stop())
        .collect(Collectors.joining(","));
  }
}
