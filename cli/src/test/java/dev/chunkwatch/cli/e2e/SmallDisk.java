package dev.chunkwatch.cli.e2e;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.testing.Command;
import java.nio.file.Path;

/** A tmpfs of a given size, for as long as a test needs it. */
record SmallDisk(Path path, String size) implements AutoCloseable {
  SmallDisk {
    Command.of("mkdir", "-p", path).output();
    Command.Result mount =
        Command.of("mount", "-t", "tmpfs", "-o", "mode=700,size=" + size, "tmpfs", path).run();
    assumeTrue(mount.status() == 0, "mounting a tmpfs needs root");
  }

  @Override
  public void close() {
    Command.of("umount", "--lazy", path).output();
  }
}
