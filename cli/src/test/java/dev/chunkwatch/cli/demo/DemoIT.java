package dev.chunkwatch.cli.demo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoIT {
  @TempDir Path folder;

  @AfterEach
  void nothingIsLeftBehind() {
    assertThat(folder).isEmptyDirectory();
    await().untilAsserted(() -> assertThat(processes()).isEmpty());
  }

  @Test
  void eachFaultRaisesItsAlertAndTheHealthyTwinNone() {
    String path = Python.CURRENT.executable().getParent() + ":" + System.getenv("PATH");

    String shown = demo().env("PATH", path).output();

    assertThat(shown)
        .containsPattern("CRITICAL unflushed-swmr .*/events.h5")
        .containsPattern("CRITICAL missing-close .*/spectrum.h5")
        .containsPattern("CRITICAL content-mismatch .*/ocean.zarr")
        .containsPattern("CRITICAL write-conflict .*/regions.zarr")
        .containsPattern("intact .*/healthy.zarr")
        .contains("was restored", "reads 200 of its 200 steps right")
        .contains("What to do:", "No alerts.");
  }

  @Test
  void withoutH5pyItSaysWhatIsLeftOutAndWhenAnAlertIsLateItFails(@TempDir Path modules)
      throws IOException {
    Files.writeString(modules.resolve("h5py.py"), "raise ImportError");

    Command.Result result = demo().with("--timeout", "0s").env("PYTHONPATH", modules).run();

    assertThat(result.status()).isEqualTo(1);
    assertThat(result.out()).contains("Running 4 jobs", "The demo failed here", "With h5py");
  }

  @Test
  void anInterruptWhileTheWritersRunEndsItQuietly() {
    try (Command.Running demo = demo().start()) {
      await().atMost(Duration.ofMinutes(2)).until(() -> demo.out().contains("side by side"));
      assertThat(processes()).hasSizeGreaterThan(2);

      Command.of("sh", "-c", "kill -INT " + demo.process().pid()).output();

      assertThat(demo.await().status()).isEqualTo(130);
      assertThat(demo.err()).isEmpty();
    }
  }

  /** A build that runs in a shell's background ignores SIGINT, and would hand that on. */
  private Command demo() {
    return Command.of("env", "--default-signal=INT")
        .with(Project.file("cli/target/dist/bin/chunkwatch"), "demo")
        .env("TMPDIR", folder)
        .env("CHUNKWATCH_DATA", folder.resolve("must-not-be-used"));
  }

  /** Those that have this test's folder in their environment. */
  private List<ProcessHandle> processes() {
    return ProcessHandle.allProcesses().filter(this::isOurs).toList();
  }

  private boolean isOurs(ProcessHandle process) {
    try {
      Path environment = Path.of("/proc/" + process.pid() + "/environ");
      return Files.readString(environment, ISO_8859_1).contains("TMPDIR=" + folder);
    } catch (IOException e) {
      return false;
    }
  }
}
