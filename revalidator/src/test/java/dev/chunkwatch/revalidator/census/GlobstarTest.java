package dev.chunkwatch.revalidator.census;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.schemas.Glob;
import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The census on disk and the monitor's match of a path must both agree with Bash. */
class GlobstarTest {
  private static final List<String> FILES = new ArrayList<>();
  private static Path root;

  @BeforeAll
  static void makeTree(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    for (String name :
        List.of(
            "a.nc",
            "b.h5",
            ".a.nc",
            "x/a.nc",
            "x/b1.nc",
            "x/y/a.nc",
            "x/y/x/c.h5",
            "x/.h/a.nc",
            "xz/a.nc")) {
      Files.createDirectories(root.resolve(name).getParent());
      FILES.add(Files.createFile(root.resolve(name)).toString());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "*.nc",
        "**/*.nc",
        "x/**/a.nc",
        "x/**",
        "**",
        "**/x/**/*",
        "**/**/a.nc",
        "*/*.nc",
        "x**/a.nc",
        "**/*.{nc,h5}",
        "{x,x/y}/?.nc",
        "**/[!a]*",
        "**/[a-b][0-9].nc",
        "**/.h/*",
        ".*.nc",
        "./x//a.nc"
      })
  void agreesWithBash(String pattern) throws Exception {
    String script =
        "for f in %s; do if [ -f \"$f\" ]; then realpath \"$f\"; fi; done".formatted(pattern);
    List<String> expected =
        Command.of("bash", "-O", "globstar", "-c", script)
            .in(root)
            .env("LC_ALL", "C")
            .output()
            .lines()
            .distinct()
            .toList();
    String glob = CensusTaker.globIn(root, pattern);

    assertThat(expected).isNotEmpty();
    assertThat(CensusTaker.findHere(glob)).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(FILES)
        .filteredOn(file -> Glob.matches(glob, file))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void starsThatBeginANameAlsoStandForFolders() {
    assertThat(Glob.matches("/out/**.nc", "/out/a.nc")).isTrue();
    assertThat(Glob.matches("/out/**.nc", "/out/x/a.nc")).isTrue();
    assertThat(Glob.matches("/out/**.nc", "/out/x/a.h5")).isFalse();
  }
}
