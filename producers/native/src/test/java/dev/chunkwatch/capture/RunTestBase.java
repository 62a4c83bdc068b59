package dev.chunkwatch.capture;

import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** An installation whose agent is a script. */
abstract class RunTestBase extends CaptureTestBase {
  Path home;

  @BeforeEach
  void install() throws IOException {
    installIn("home");
  }

  /** The stand-in agent ends when its installation is gone, and must not write to it meanwhile. */
  @AfterEach
  void uninstall() throws IOException {
    Path gone = Files.move(home, out.resolveSibling("gone"));
    await().pollDelay(Duration.ZERO).until(() -> Command.of("rm", "-rf", gone).run().status() == 0);
  }

  void installIn(String name) throws IOException {
    home = out.resolveSibling(name);
    Command.of(
            "cp",
            source("launcher.sh"),
            Files.createDirectories(home.resolve("bin")).resolve("chunkwatch"))
        .output();
    Command.of("cp", "-r", LIBEXEC, home).output();
  }

  Path program() {
    return home.resolve("libexec/chunkwatch-run");
  }

  Command inSpool(Command command) {
    return command
        .in(out)
        .env("CHUNKWATCH_SPOOL", spool)
        .env("XDG_STATE_HOME", home.resolve("state"));
  }

  Command run(Object... arguments) {
    return inSpool(Command.of(program()).with(arguments));
  }

  Command runAndLeave(Object... arguments) {
    return run("--wait", 0).with(arguments);
  }
}
