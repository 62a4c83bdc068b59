package dev.chunkwatch.formats.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A seeded run of Jazzer from our fixtures. {@code -Dchunkwatch.fuzz.runs=N} makes it longer. */
class Hdf5FuzzTest {
  private static final int RUNS = Integer.getInteger("chunkwatch.fuzz.runs", 1_500);
  private static final int SEED = Integer.getInteger("chunkwatch.seed", 1);
  private static final int LARGEST_SEED = 100_000;

  @ParameterizedTest
  @ValueSource(classes = {Hdf5FuzzTarget.class, SalvageFuzzTarget.class})
  void noInputCrashesOrHangsTheParsers(Class<?> target, @TempDir Path corpus) throws IOException {
    Path oddities = Hdf5Fixtures.oddity(Python.CURRENT, "");
    for (Path folder : List.of(Hdf5Fixtures.healthy(Python.CURRENT).folder(), oddities)) {
      try (Stream<Path> files = Files.list(folder)) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          if (Files.size(file) <= LARGEST_SEED) {
            Files.copy(file, corpus.resolve(file.getFileName()));
          }
        }
      }
    }
    Command.Result result =
        Command.of(Path.of(System.getProperty("java.home"), "bin", "java"), "-Xmx256m")
            .with("-cp", System.getProperty("java.class.path"))
            .with("com.code_intelligence.jazzer.Jazzer")
            .with("--target_class=" + target.getName())
            .with("--custom_hooks=" + Hdf5FuzzTarget.Hooks.class.getName())
            .with(
                "--instrumentation_includes=dev.chunkwatch.formats.hdf5.**:dev.chunkwatch.formats.salvage.**")
            .with("--custom_hook_includes=dev.chunkwatch.formats.hdf5.**")
            .with("--trace=cov", "-timeout=30", "-seed=" + SEED, "-runs=" + RUNS, corpus)
            .in(Project.file("formats/target")) // where a crashing input is kept
            .within(Duration.ofSeconds(120L + RUNS / 20))
            .run();
    assertThat(result.status()).as(result.err()).isZero();
    assertThat(result.err()).contains("Done " + RUNS + " runs");
  }
}
