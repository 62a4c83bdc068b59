package dev.chunkwatch.cli.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CapturedPathTest {
  @TempDir Path folder;

  @Test
  void aLinkStillLeadsIntoAFolderThatWasPurged() throws IOException {
    Path link = Files.createSymbolicLink(folder.resolve("out"), Path.of("scratch/run"));

    assertThat(CapturedPath.of(link.resolve("events.h5")))
        .isEqualTo(folder.toRealPath().resolve("scratch/run/events.h5"));
  }

  @Test
  void aLinkToItselfStaysAsItIs() throws IOException {
    Path link = Files.createSymbolicLink(folder.resolve("loop"), Path.of("loop"));

    assertThat(CapturedPath.of(link)).isEqualTo(folder.toRealPath().resolve("loop"));
  }
}
