package dev.chunkwatch.cli.e2e;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The built tree where every user can run it, which the checkout need not be. Needs root. */
public final class Installation implements AutoCloseable {
  public final Path root;

  public Installation() throws IOException {
    assumeTrue(as("nobody", "true").run().status() == 0, "only root can act as other users");
    root = Files.createTempDirectory("chunkwatch-installed").toRealPath();
    String copy = "cp -rl \"$0\" \"$1\" || { rm -rf \"$1\"; cp -r \"$0\" \"$1\"; }";
    Command.of("sh", "-c", copy, Project.file("cli/target/dist"), home()).output();
    Command.of("chmod", "755", root).output();
  }

  public static Command as(String user, Object... words) {
    return Command.of("setpriv", "--reuid", user, "--regid", 65534, "--clear-groups")
        .with(words)
        .in(Path.of("/"));
  }

  public Path home() {
    return root.resolve("chunkwatch");
  }

  public Path launcher() {
    return home().resolve("bin/chunkwatch");
  }

  /** A new folder that only this user can enter. */
  public Path folderOf(String user, String name) {
    Command.of("install", "-d", "-m", 700, "-o", user, root.resolve(name)).output();
    return root.resolve(name);
  }

  @Override
  public void close() {
    Command.of("rm", "-rf", root).output();
  }
}
