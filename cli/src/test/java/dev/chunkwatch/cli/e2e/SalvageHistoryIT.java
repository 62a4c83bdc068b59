package dev.chunkwatch.cli.e2e;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Kills watched writers, and gets their data back from the log alone. */
class SalvageHistoryIT {
  private static final Path HISTORIES = Site.writer("histories.py");
  private static final Path REBUILT = Site.writer("rebuilt.py");
  private static final Path KILLS = Project.file("formats/src/test/resources/salvage/kills.py");

  private final Site site = Site.shared();
  private final Path python = Python.CURRENT.executable();

  @TempDir Path temp;

  @Test
  void everyChunkOfTheKilledExampleThatReachedTheDiskIsRecovered() {
    Path folder = site.folder("history-example");
    String modes =
        """
        for mode in flushed unflushed superblock-only; do
          "$0" "$1" "$2/$mode" --mode $mode --pause 0
          "$0" "$1" "$2/$mode-gzip" --mode $mode --pause 0 --gzip
        done
        """;
    site.submit(
            "history-example", "sh", "-c", modes, python, Site.example("swmr_killed.py"), folder)
        .run();

    assertThat(salvage(folder).status()).isZero();
    assertThat(check("example", folder)).hasSize(6);
  }

  @Test
  void datasetsWrittenInTurnRewrittenMovedAndCutComeBackAsTheJobLeftThem() {
    Path folder = site.folder("history-turns");
    Command.Result job = site.submit("history-turns", python, HISTORIES, "write", folder).run();
    assertThat(job.status()).as(job.err()).isEqualTo(137);

    assertThat(salvage(folder).err()).isEmpty();
    assertThat(check("check", folder))
        .as("recovered, inferred and lost")
        .containsExactly(
            "run/records 12 0 0",
            "run/plain 24 0 0",
            "packed 24 0 0",
            "wide 1 0 0",
            "result 4 0 0",
            "cut 2 0 2");
  }

  @Test
  void whatWasNeverWrittenOrHasLostItsSpaceIsNotCalledRecovered() {
    Path folder = site.folder("history-unfinished");
    site.submit("history-unfinished", python, HISTORIES, "unfinished", folder).run();

    assertThat(salvage(folder).err()).isEmpty();
    assertThat(check("regions", folder))
        .containsExactly(
            "columns recovered 0:20,0:20 right",
            "columns recovered 20:40,0:20 right",
            "columns inferred 0:20,20:30 other",
            "columns inferred 20:40,20:30 other",
            "columns lost 0:20,30:100 fill",
            "columns lost 20:40,30:100 fill",
            "filled inferred 0:40,0:10000 right",
            "flushed recovered 0:10,0:10000 right",
            "flushed inferred 10:40,0:10000 fill",
            "rows recovered 0:25,0:10000 right",
            "rows lost 25:40,0:10000 fill",
            "deleted inferred 0:10000 other",
            "regrown recovered 0:20 right",
            "regrown inferred 20:30 other",
            "state inferred 0:10000 other",
            "state.new recovered 0:10000 right",
            "usurper recovered 0:10000 right");
  }

  @Test
  void whatAnUnwatchedJobWroteBetweenWatchedOnesIsKept() {
    Path folder = site.folder("history-between");
    site.submit("history-between", python, HISTORIES, "append", folder, 1).output();
    Python.CURRENT.command(HISTORIES, "append", folder, 2).output();
    site.submit("history-between", python, HISTORIES, "append", folder, 3).output();

    assertThat(salvage(folder).err()).isEmpty();
    assertThat(check("regions", folder))
        .containsExactly("first recovered 0:30 right", "second recovered 0:20 right");
  }

  @Test
  void theHistoryOfAFileThatWasReplacedUnwatchedIsNotUsed() throws IOException {
    Path folder = site.folder("history-replaced");
    Path example = Site.example("swmr_killed.py");
    site.submit("history-replaced", python, example, folder, "--pause=0", "--blocks=40").run();
    Python.CURRENT
        .command(example, temp, "--pause=0", "--blocks=40", "--gzip", "--healthy")
        .output();
    Files.copy(temp.resolve("events.h5"), folder.resolve("events.h5"), REPLACE_EXISTING);

    Command.Result result = salvage(folder);

    assertThat(result.err()).contains("has changed since a watched job wrote it");
    JsonNode events = Site.lines(result.out()).get(0).get("datasets").get(1);
    assertThat(events.at("/recovered/chunks").asInt()).as(result.out()).isEqualTo(40);
  }

  @Test
  void whatWasExtendedCopiedOrHasVariableLengthComesBackAlsoAfterAnUnwatchedMove()
      throws IOException {
    Path folder = site.folder("history-rebuilt");
    site.submit("history-rebuilt", python, REBUILT, "write", folder).run();
    Files.move(folder.resolve("extended.h5"), folder.resolve("moved.h5"));
    Files.copy(folder.resolve("copied.h5"), folder.resolve("copy.h5"));
    byte[] similar = Files.readAllBytes(folder.resolve("moved.h5"));
    similar[similar.length - 1] ^= 1;
    Files.write(folder.resolve("similar.h5"), similar);

    Command.Result salvage = salvage(folder);

    assertThat(salvage.err())
        .contains("moved.h5 holds what was written to")
        .doesNotContain("similar.h5 holds");
    assertThat(states("moved.h5")).containsExactly("rows: recovered right");
    assertThat(states("copy.h5"))
        .isEqualTo(states("copied.h5"))
        .containsExactlyInAnyOrder(
            "group/flat: recovered right",
            "group/deep/tiles: recovered right",
            "single: recovered right",
            "sideways: lost empty");
    assertThat(salvage.out()).contains("the data of sideways is left out");
    assertThat(states("strings.h5", "flat_strings.h5"))
        .containsExactly(
            "records: recovered right", "words: inferred partial", "words: inferred partial");

    Command named =
        site.command(
            "salvage", folder.resolve("similar.h5"), "--was", folder.resolve("extended.h5"));
    named.with("-o", results().resolve("named.h5")).output();
    assertThat(states("named.h5")).containsExactly("rows: lost empty, recovered right");
  }

  @ParameterizedTest
  @CsvSource({"openmpi, ''", "mpich, collective-metadata"})
  void whatRanksWroteBeforeAnAbortComesBack(String mpi, String mode) {
    Path folder = site.folder("history-" + mpi);
    Path program = temp.resolve("program");
    Command.of(
            Project.program("h5pcc." + mpi),
            "-shlib",
            "-o",
            program,
            Site.writer("parallel_abort.c"))
        .in(temp)
        .output();
    Command job =
        site.submitRanks("history-" + mpi, mpi, 3).with(program, folder.resolve("step.h5"));
    (mode.isEmpty() ? job : job.with(mode)).run();

    site.command("salvage", folder.resolve("step.h5"), "-o", temp.resolve("out.h5")).output();

    assertThat(Python.CURRENT.command(REBUILT, "check", temp.resolve("out.h5")).output().lines())
        .containsExactly(
            "mesh/flat: recovered right",
            "mesh/gap: inferred partial, lost empty",
            "mesh/tiles: recovered right",
            "unwritten: lost empty",
            "packed: inferred right, recovered right");
  }

  @Test
  void aRestoredFileAsItWasLeftHasTheHistoryOfItsDeadWriter() {
    Path folder = site.folder("history-restored");
    site.submit("history-restored", List.of("--guard"), python, REBUILT, "guarded", folder).run();

    Command.Result salvage =
        site.command("salvage", folder, "-o", results(), "--as-left", "--json").run();

    assertThat(salvage.out()).contains("the restore was undone");
    assertThat(states("guarded.h5")).contains("after: recovered right");
  }

  @Test
  void whereNothingWasEverWatchedNoStackIsStarted() throws IOException {
    Path folder = Files.createDirectory(temp.resolve("unwatched"));
    Python.CURRENT
        .command(Site.example("swmr_killed.py"), folder, "--blocks=2", "--healthy")
        .output();

    site.command("salvage", folder, "-o", results())
        .env("CHUNKWATCH_DATA", temp.resolve("data"))
        .output();

    assertThat(temp.resolve("data")).doesNotExist();
  }

  @Test
  void noChunkOfAWriterKilledAtRandomIsRecoveredWrong() throws IOException {
    int cases = Integer.getInteger("chunkwatch.cases", 8);
    Path folder = site.folder("history-kills");
    site.submit("history-kills", python, KILLS, "write", folder, 0, cases).output();
    for (int seed = 0; seed < cases; seed++) {
      Files.delete(folder.resolve(seed + "/sibling.h5"));
    }

    Command.Result salvage = salvage(folder);
    for (JsonNode report : Site.lines(salvage.out())) {
      if (report.has("output")) {
        Path killed = Path.of(report.get("path").asText());
        Files.move(Path.of(report.get("output").asText()), killed.resolveSibling("salvaged.h5"));
      }
    }
    Command.Result judged = Python.CURRENT.command(KILLS, "judge", folder).run();
    System.out.println("Chunks of " + cases + " watched writers: " + judged.out());

    assertThat(salvage.err()).isEmpty();
    assertThat(judged.status()).as(judged.err()).isZero();
    JsonNode counts = Site.lines(judged.out()).get(0);
    for (String state : List.of("wrong", "unreadable", "fill", "unfinished")) {
      assertThat(counts.path("recovered " + state).asInt()).as(judged.err()).isZero();
    }
    assertThat(counts.path("recovered right").asInt())
        .isGreaterThan(counts.get("written").asInt() * 3 / 4);
  }

  private Path results() {
    return temp.resolve("results");
  }

  private Command.Result salvage(Path folder) {
    return site.command("salvage", folder, "-o", results(), "--json", "--all").run();
  }

  private List<String> states(String... names) {
    Object[] files = Stream.of(names).map(results()::resolve).toArray();
    return Python.CURRENT.command(REBUILT, "check").with(files).output().lines().toList();
  }

  private List<String> check(String name, Path folder) {
    return Python.CURRENT.command(HISTORIES, name, folder, results()).output().lines().toList();
  }
}
