package dev.chunkwatch.revalidator.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.revalidator.access.TargetMounts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TargetMountsTest {
  @Test
  void aDeletedFileOrFolderIsLackedByItsOwnFileSystem(@TempDir Path folder) throws IOException {
    String mount = TargetMounts.holding(folder.toRealPath());

    assertThat(mount).isNotNull();
    assertThat(TargetMounts.lacking(folder.resolve("a.h5"))).isEqualTo(mount);
    assertThat(TargetMounts.lacking(folder.resolve("out/1/a.h5"))).isEqualTo(mount);
    assertThat(TargetMounts.lacking(Path.of("/proc/out/a.h5"))).isEqualTo("/proc");
  }

  @Test
  void aDanglingLinkProvesNothing(@TempDir Path folder) throws IOException {
    Path link = Files.createSymbolicLink(folder.resolve("scratch"), folder.resolve("unmounted"));

    assertThat(TargetMounts.lacking(link.resolve("a.h5"))).isNull();
    assertThat(TargetMounts.lacking(link)).isNull();
  }
}
