package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** What counts towards an open storm, with Python itself on a shared file system. */
class ImportsTest extends CaptureTestBase {
  private long opensOf(String script) {
    String shared = Python.CURRENT.executable().getParent().getParent() + ":" + out;
    captured(Python.CURRENT.command("-c", script)).env("CHUNKWATCH_SHARED", shared).output();
    return all(Entry.OpensCounted.class).stream().mapToLong(Entry.OpensCounted::count).sum();
  }

  @Test
  void importsDoNotCountButTheOpensBetweenThemDo() throws IOException {
    Path own = Files.createDirectory(out.resolve("model"));
    for (int i = 0; i < 500; i++) {
      Files.createFile(Files.createDirectory(own.resolve("part" + i)).resolve("__init__.py"));
    }
    String script =
        """
        import importlib, os, h5py, netCDF4, zarr
        for i in range(500):
            importlib.import_module(f"model.part{i}")
        """;

    assertThat(opensOf(script)).isLessThan(100);
    assertThat(opensOf(script + "    [os.path.exists(f'result{j}.h5') for j in range(4)]"))
        .isGreaterThan(1900);
  }
}
