package dev.chunkwatch.formats.hdf5;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs the generators in {@code src/test/resources/hdf5}, and the verifier on what they make. */
final class Hdf5Fixtures {
  static final ObjectMapper JSON = new ObjectMapper();
  private static final Verifier VERIFIER = new Verifier(ResourceLimits.ofThisMachine());
  private static final Map<String, Made> MADE = new HashMap<>();

  private Hdf5Fixtures() {}

  /** A generator's folder, and what it printed. */
  record Made(Path folder, String output) {}

  static Command script(Python python, String name, Object... arguments) {
    Path script = Project.file("formats/src/test/resources/hdf5/" + name);
    return python.command("-B", script).with(arguments);
  }

  static Made healthy(Python python) {
    return made(python, "fixtures.py");
  }

  static Path oddity(Python python, String name) {
    return made(python, "oddities.py").folder().resolve(name);
  }

  static VerifyReport verify(Path file) {
    return verify(file, VerifyOptions.DEFAULT);
  }

  static VerifyReport verify(Path file, VerifyOptions options) {
    try {
      return VERIFIER.verify(file, options);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** Each finding as its kind, then such of array, chunk and region as it has. */
  static List<String> findings(VerifyReport report) {
    return report.findings().stream().map(Hdf5Fixtures::brief).toList();
  }

  private static String brief(Finding finding) {
    String region =
        finding.region() == null
            ? null
            : finding.region().stream()
                .map(range -> range.start() + ":" + range.stop())
                .collect(Collectors.joining(","));
    return Stream.of(finding.kind(), finding.array(), finding.chunk(), region)
        .filter(Objects::nonNull)
        .map(String::valueOf)
        .collect(Collectors.joining(" "));
  }

  /** Each generator runs once for all tests, which must not change its files. */
  private static synchronized Made made(Python python, String script) {
    return MADE.computeIfAbsent(
        python + "-" + script,
        name -> {
          Path folder = Project.file("formats/target/hdf5-fixtures").resolve(name);
          Command.of("rm", "-rf", folder).output();
          Command.of("mkdir", "-p", folder).output();
          return new Made(folder, script(python, script, folder).output());
        });
  }
}
