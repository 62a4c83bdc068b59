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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills watched writers, and gets their data back from the log alone. */
class SalvageHistoryIT {
  private static final Path HISTORIES = Site.writer("histories.py");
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

  private List<String> check(String name, Path folder) {
    return Python.CURRENT.command(HISTORIES, name, folder, results()).output().lines().toList();
  }
}
