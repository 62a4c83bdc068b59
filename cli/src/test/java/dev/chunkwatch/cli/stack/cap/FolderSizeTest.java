package dev.chunkwatch.cli.stack.cap;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderSizeTest {
  private static final int BLOCK = 4096;

  @TempDir Path folder;

  @Test
  void onlyWhatTheStackKeepsCounts() throws IOException {
    write("kafka/chunkwatch.events-0/0.log");
    write("kafka/chunkwatch.files-0/0.log");
    write("kept/chunkwatch.events-0/0.gz");
    write("stack.log");
    write("kafka/chunkwatch.events-0/1.log.deleted");
    write("backup.tar");
    write("kafka.old/chunkwatch.files-0/0.log");

    assertThat(FolderSize.of(folder)).isEqualTo(new FolderSize(4 * BLOCK, BLOCK));
  }

  private void write(String name) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    Files.write(file, new byte[BLOCK]);
  }
}
