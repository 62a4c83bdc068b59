package dev.chunkwatch.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.zarr.StoreFuzzer;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A seeded run of Jazzer from our own fixtures; {@code -Dchunkwatch.fuzz.runs=N} makes it longer.
 */
class StoresFuzzTest {
  private static final int RUNS = Integer.getInteger("chunkwatch.fuzz.runs", 1_500);

  @ParameterizedTest
  @ValueSource(strings = {"arrays", "netcdf3"})
  void noInputMakesAParserThrowHangOrReadOutOfBounds(String fixtures, @TempDir Path seeds)
      throws IOException {
    for (Path fixture : Stores.in(fixtures)) {
      Files.write(seeds.resolve(fixture.getFileName()), seed(fixture));
    }

    Command.Result result =
        Command.of(Path.of(System.getProperty("java.home"), "bin", "java"), "-Xmx512m")
            .with(
                "-cp", System.getProperty("java.class.path"), "com.code_intelligence.jazzer.Jazzer")
            .with("--target_class=" + StoreFuzzer.class.getName())
            .with("--instrumentation_includes=dev.chunkwatch.**")
            .with(
                "-runs=" + RUNS,
                "-seed=" + Long.getLong("chunkwatch.seed", 1),
                "-timeout=20",
                seeds)
            .in(Project.file("formats/target"))
            .within(Duration.ofSeconds(180 + RUNS / 200))
            .run();

    assertThat(
            result
                .err()
                .lines()
                .filter(line -> !line.matches("(#\\d|INFO).*"))
                .collect(Collectors.joining("\n")))
        .contains("Done " + RUNS + " runs");
    assertThat(result.status()).isZero();
  }

  private static byte[] seed(Path fixture) throws IOException {
    if (!Files.isDirectory(fixture)) {
      return Files.readAllBytes(fixture);
    }
    ByteArrayOutputStream seed = new ByteArrayOutputStream();
    String metadata = Files.readString(first(fixture, "zarr.json", ".zarray"));
    seed.write(metadata.replaceAll("\\s", "").getBytes(UTF_8));
    seed.write(0);
    Files.copy(first(fixture, "0.0", "c.0.0", "0/0", "c/0/0"), seed);
    return seed.toByteArray();
  }

  private static Path first(Path folder, String... names) {
    return Stream.of(names).map(folder::resolve).filter(Files::exists).findFirst().orElseThrow();
  }
}
