package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What kills leave of guarded files. {@code -Dchunkwatch.cases=200} runs all of kills.py. */
class GuardKillsTest extends GuardTestBase {
  private static final int CASES = Integer.getInteger("chunkwatch.cases", 3);
  private static final List<String> KINDS =
      List.of(
          "gzip",
          "gzip-latest",
          "strings",
          "updated",
          "updated-latest",
          "self-flushed",
          "replacing",
          "copying",
          "shrinking",
          "netcdf4",
          "netcdf4-c",
          "netcdf3",
          "pandas",
          "pynwb");

  @ParameterizedTest
  @EnumSource
  void aRestoredFileOpensHoldsNoWrongValueAndLacksAtMostOneInterval(Python python) {
    Command.Result result = kills(python, CASES, KINDS).run();

    System.out.println(python + "\n" + result.out());
    assertThat(result.out().lines())
        .as(result.err())
        .hasSameSizeAs(KINDS)
        .allMatch(line -> line.matches("kind=\\S+ right=[1-9].* unreadable=0 wrong=0 late=0"));
  }

  @Test
  void theSameKillsDoSpoilFilesThatAreNotRestored() {
    String report = kills(Python.CURRENT, 200, List.of("gzip")).env("UNRESTORED", 1).output();

    assertThat(report).doesNotContain("unreadable=0 wrong=0");
  }

  private Command kills(Python python, int cases, List<String> kinds) {
    Path prefix = python.executable().getParent().getParent();
    Path netcdfSteps =
        compiled(
            Project.program("gcc"),
            source("netcdf_steps.c"),
            "-shared",
            "-fPIC",
            "-I" + prefix.resolve("include"),
            "-L" + prefix.resolve("lib"),
            "-Wl,-rpath," + prefix.resolve("lib"),
            "-lnetcdf");
    Command command = python.command(source("kills.py"), cases, Long.getLong("chunkwatch.seed", 1));
    return guarded(command.with(kinds.toArray()), 100)
        .env("NETCDF_STEPS", netcdfSteps)
        .env("PYTHONDONTWRITEBYTECODE", 1)
        .env("OPENBLAS_NUM_THREADS", 1)
        .within(Duration.ofMinutes(3 + cases));
  }
}
