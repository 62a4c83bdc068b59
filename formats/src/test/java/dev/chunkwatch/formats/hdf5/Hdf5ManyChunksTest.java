package dev.chunkwatch.formats.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class Hdf5ManyChunksTest {
  private static final int CHUNKS = 200_000;

  /** A fifth of a million chunks in an eighth of 256 MB. */
  @Test
  void theHeapNeedNotGrowWithTheChunks(@TempDir Path folder) {
    Path file = folder.resolve("many.h5");
    Hdf5Fixtures.script(Python.CURRENT, "writers.py", "interleaved", file, CHUNKS).output();
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    String classes = System.getProperty("java.class.path");
    assertThat(Command.of(java, "-Xmx32m", "-cp", classes, Child.class.getName(), file).output())
        .isEqualToIgnoringNewLines("INTACT " + CHUNKS);
  }

  static final class Child {
    private Child() {}

    public static void main(String[] arguments) {
      VerifyReport report = Hdf5Fixtures.verify(Path.of(arguments[0]));
      System.out.println(report.outcome() + " " + report.chunks());
    }
  }
}
