package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How the launchers find Java while a conda environment with an old one is active. */
class LauncherIT {
  private static final Path LAUNCHER = Project.file("cli/target/dist/bin/chunkwatch");

  @TempDir Path temp;
  private Path path;

  @BeforeEach
  void activateConda() throws IOException {
    path = Files.createDirectory(temp.resolve("bin"));
    for (String program : List.of("bash", "readlink", "grep", "dirname", "flock", "env", "gcc")) {
      script(path.resolve(program), "exec " + Project.program(program) + " \"$@\"");
    }
    Path conda = fakeJdk("conda", "11.0.1");
    for (String program : List.of("java", "javac")) {
      Files.createSymbolicLink(path.resolve(program), conda.resolve("bin").resolve(program));
    }
  }

  @Test
  void aNewerJavaLaterOnThePathIsUsed() throws IOException {
    Path newer = fakeJdk("newer", "21");

    assertThat(inConda(LAUNCHER, "--version").env("PATH", path + ":" + newer + "/bin").output())
        .isEqualTo("21\n");
  }

  @Test
  void theBuildGetsTheNewerJdk() throws IOException {
    Path newer = fakeJdk("newer", "21");
    Path checkout = Files.createDirectory(temp.resolve("checkout"));
    Command.of("cp", "--parents", "chunkwatch", "cli/src/main/sh/find-java.sh", checkout)
        .in(Project.file(""))
        .output();
    script(checkout.resolve("mvnw"), "echo $JAVA_HOME; exit 1");

    Command build = inConda(checkout.resolve("chunkwatch"));

    assertThat(build.env("PATH", path + ":" + newer + "/bin").run().err()).contains(newer + "\n");
  }

  @Test
  void theSystemsJavaIsFoundAndWithoutOneOnlyRunWorks() throws IOException {
    assumeTrue(Command.of("unshare", "--mount", "test", "-d", "/usr/lib/jvm").run().status() == 0);
    Path none = Files.createDirectory(temp.resolve("none"));

    assertThat(withSystemJavas(fakeJdk("system/17", "17.0.2").getParent(), "verify").output())
        .isEqualTo("17.0.2\n");
    Command.Result refused = withSystemJavas(none, "verify").run();
    assertThat(refused.status()).isEqualTo(2);
    assertThat(refused.err()).contains("found no Java 17 or later").hasLineCount(1);
    assertThat(withSystemJavas(none, "run", "--help").output()).contains("--job");
  }

  @Test
  void theShellCompletesCommandsAndTheirFlags() {
    String script =
        """
        source <("$0" completion)
        COMP_WORDS=(chunkwatch "$@") COMP_CWORD=$# COMP_LINE="chunkwatch $*"
        _complete_chunkwatch; echo "${COMPREPLY[@]}"
        """;

    assertThat(Command.of("bash", "-c", script, LAUNCHER, "sal").output()).isEqualTo("salvage\n");
    assertThat(Command.of("bash", "-c", script, LAUNCHER, "ingest", "--fo").output())
        .isEqualTo("--follow\n");
  }

  private Command withSystemJavas(Path folder, Object... arguments) {
    String mount = Project.program("mount") + " --bind $0 /usr/lib/jvm && exec \"$@\"";
    return inConda(Project.program("unshare"), "--mount", "bash", "-c", mount, folder, LAUNCHER)
        .with(arguments);
  }

  private Command inConda(Object... words) {
    return Command.of(words).env("JAVA_HOME", temp.resolve("conda")).env("PATH", path);
  }

  /** One whose programs print its version. */
  private Path fakeJdk(String name, String version) throws IOException {
    Path home = temp.toRealPath().resolve(name);
    Files.createDirectories(home.resolve("bin"));
    Files.writeString(home.resolve("release"), "JAVA_VERSION=\"" + version + "\"\n");
    script(home.resolve("bin/java"), "echo " + version);
    script(home.resolve("bin/javac"), "echo " + version);
    return home;
  }

  private static void script(Path file, String text) throws IOException {
    Command.of("chmod", "755", Files.writeString(file, "#!/bin/sh\n" + text + "\n")).output();
  }
}
