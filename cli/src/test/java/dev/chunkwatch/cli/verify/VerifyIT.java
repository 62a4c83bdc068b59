package dev.chunkwatch.cli.verify;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VerifyIT {
  private static final String WRITE =
      """
      import os, h5py, numpy as np, zarr
      values = np.random.default_rng(1).random((40, 50))
      os.mkdir("data")
      group = zarr.open_group("data/a store.zarr", mode="w")
      group.create_array("temperature", data=values, chunks=(10, 25), compressors=None)
      with h5py.File("data/events.h5", "w") as file:
          file.create_dataset("energy", data=values, chunks=(10, 50), compression="gzip")
          file.attrs["title"] = np.bytes_("original")
      file = h5py.File("killed.h5", "w", libver="latest")
      file.create_dataset("energy", data=values, chunks=(10, 50), maxshape=(None, 50))
      file.swmr_mode = True
      file.flush()
      os._exit(0)
      """;
  private static final String STORE = "data/a store.zarr";

  @TempDir static Path originals;
  @TempDir Path temp;

  @BeforeAll
  static void write() {
    Python.CURRENT.command("-c", WRITE).in(originals).output();
  }

  @BeforeEach
  void copy() {
    Command.of("cp", "-r", originals.resolve("."), temp).output();
  }

  @Test
  void aFolderOfHealthyTargetsIsALineOfJsonEachAndStatusZero() throws IOException {
    Command.Result result = verify("--json", "data").run();

    assertThat(result.status()).isZero();
    assertThat(result.err()).isEmpty();
    assertThat(verdicts(result))
        .map(
            v ->
                Stream.of("path", "format", "verdict", "arrays", "chunks", "findings")
                    .map(field -> v.get(field).toString())
                    .collect(Collectors.joining(" ")))
        .containsExactly(
            "\"" + temp.resolve(STORE) + "\" \"zarr3\" \"intact\" 1 8 []",
            "\"" + temp.resolve("data/events.h5") + "\" \"hdf5\" \"intact\" 1 4 []");
  }

  @Test
  void damageIsNamedForScriptsAndForPeople() throws IOException {
    Files.write(temp.resolve(STORE + "/temperature/c/3/0"), new byte[0]);

    Command.Result json = verify("--json", STORE).run();
    Command.Result human = verify("data").run();

    assertThat(json.status()).isEqualTo(1);
    assertThat(verdicts(json).get(0).get("findings").toString())
        .isEqualTo(
            """
            [{"kind":"empty-chunk","severity":"critical","array":"temperature","chunk":[3,0],\
            "region":[[30,40],[0,25]],"detail":"the chunk is empty"}]""");
    assertThat(human.out())
        .contains("critical empty-chunk in temperature", "chunk [3, 0], elements [30:40, 0:25]")
        .contains("What probably happened", "2 targets: 1 damaged, 1 intact")
        .doesNotContain("\033", "events.h5");
    assertThat(verify("--all", "data").run().out())
        .contains("events.h5", "a checksum vouches for 100%");
  }

  @Test
  void scriptsGetPathsAlone() throws IOException {
    Path file = temp.resolve("data/events.h5");
    Path empty = Files.createFile(temp.resolve("data/later.h5"));
    Files.setLastModifiedTime(file, FileTime.fromMillis(1000));
    // A store is as new as its newest file, whatever its own folder says.
    Files.setLastModifiedTime(temp.resolve(STORE), FileTime.fromMillis(0));

    Command.Result bad = verify("--list", "bad", "data").run();
    assertThat(bad.out()).isEqualTo(empty + "\n");
    assertThat(bad.status()).isEqualTo(1);
    assertThat(verify("--list", "intact", "--null", "data").run().out())
        .isEqualTo(temp.resolve(STORE) + "\0" + file + "\0");
    assertThat(verify("--newest-intact", "data").output().strip())
        .isEqualTo(temp.resolve(STORE).toString());
    Command.Result none = verify("--newest-intact", "killed.h5", "unmatched*.h5").run();
    assertThat(none.out()).isEmpty();
    assertThat(none.status()).isEqualTo(1);
    assertRefused(verify("--list", "bad", "--json", "data"), "only one of");
  }

  @Test
  void aManifestCoversTheOtherFilesOfAFolder() throws IOException {
    for (String name : List.of("kept.txt", "changed.txt", "lost.txt")) {
      Files.writeString(temp.resolve("data").resolve(name), "before");
    }
    verify("--write-manifest", "data/manifest", "data").output();
    Files.writeString(temp.resolve("data/changed.txt"), "after!");
    Files.delete(temp.resolve("data/lost.txt"));
    Files.createFile(temp.resolve("data/new.txt"));

    Command.Result result = verify("--manifest", "data/manifest", "data").run();

    assertThat(result.status()).isEqualTo(1);
    assertThat(result.out())
        .containsSubsequence("changed.txt", "content-mismatch", "lost.txt", "missing-target")
        .contains("1 other file as in the manifest");
    assertThat(result.err()).contains("ignored 1 other file");
  }

  @Test
  void theCommandAdvisedForAKilledWritersFileMakesAnIntactCopy() {
    Command.Result killed = verify("killed.h5").run();
    assertThat(killed.status()).isEqualTo(1);
    assertThat(killed.out()).startsWith("incomplete").contains("Never run plain `h5clear -s`");

    String advised = killed.out().substring(killed.out().indexOf("chunkwatch salvage"));
    Path tools = Project.file("");
    Command.of("sh", "-c", advised).env("PATH", tools + ":" + System.getenv("PATH")).output();

    assertThat(verify("killed.salvaged.h5").output()).startsWith("intact");
  }

  @Test
  void quickAndRequireAllChunksChangeTheVerdict() throws IOException {
    Files.delete(temp.resolve(STORE + "/temperature/c/0/1"));

    assertThat(verify(STORE).run().status()).isEqualTo(3);
    assertThat(verify("--allow-gaps", STORE).run().status()).isZero();
    assertThat(verify("--require-all-chunks", STORE).run().status()).isEqualTo(1);
    Command.Result quick = verify("--quick", STORE).run();
    assertThat(quick.status()).isEqualTo(3);
    assertThat(quick.out()).contains("structure alone was checked");
  }

  @Test
  void aManifestProvesACopyWholeAndNamesWhatChanged() throws IOException {
    verify("--write-manifest", "manifest", "data").output();
    Path copy = Files.move(temp.resolve("data"), temp.resolve("copy"));
    assertThat(verify("--manifest", "manifest", "--digests-only", "copy").output())
        .doesNotContain("vouches for 0%");
    assertThat(verify("--manifest", "manifest", "copy/events.h5").output()).startsWith("intact");

    Path chunks = copy.resolve("a store.zarr/temperature/c");
    Files.delete(chunks.resolve("0/1"));
    Files.write(chunks.resolve("2/0"), new byte[10 * 25 * 8]);
    String bytes = Files.readString(copy.resolve("events.h5"), StandardCharsets.ISO_8859_1);
    Files.writeString(
        copy.resolve("events.h5"),
        bytes.replace("original", "tampered"),
        StandardCharsets.ISO_8859_1);
    assertThat(verify("--allow-gaps", "copy").run().status()).isZero();
    assertThat(problems(verify("--json", "--allow-gaps", "--manifest", "manifest", "copy").run()))
        .containsExactly("content-mismatch [2,0]", "missing-chunk [0,1]", "content-mismatch null");

    Command.of("rm", "-r", copy.resolve("a store.zarr"), copy.resolve("events.h5")).output();
    assertThat(problems(verify("--json", "--manifest", "manifest", "copy").run()))
        .containsExactly("missing-target null", "missing-target null");
  }

  @Test
  void targetsOfOneNameAreToldApartByTheirFolders() throws IOException {
    Path inner = Files.createDirectory(temp.resolve("data/sub")).resolve("events.h5");
    String bytes = Files.readString(temp.resolve("data/events.h5"), StandardCharsets.ISO_8859_1);
    Files.writeString(inner, bytes.replace("original", "a second"), StandardCharsets.ISO_8859_1);
    verify("--write-manifest", "manifest", "data").output();

    assertThat(verify("--manifest", "manifest", "data/sub/events.h5").run().status()).isZero();
    assertThat(verify("--manifest", "manifest", "data/sub").run().status()).isZero();
    assertThat(verify("--manifest", "manifest", "data/events.h5").run().status()).isZero();

    Files.move(temp.resolve("data"), temp.resolve("sub"));
    assertThat(verify("--manifest", "manifest", "sub").run().status()).isZero();

    Files.delete(temp.resolve("sub/sub/events.h5"));
    assertThat(verify("--manifest", "manifest", "sub").run().out())
        .contains("missing-target")
        .doesNotContain("damaged");
  }

  @Test
  void matchingDigestsDoNotMakeACopyOfDamageIntact() throws IOException {
    Files.write(temp.resolve(STORE + "/temperature/c/3/0"), new byte[5]);
    verify("--write-manifest", "manifest", STORE).run();
    Files.move(temp.resolve(STORE), temp.resolve("renamed"));

    assertThat(
            problems(verify("--json", "--manifest", "manifest", "--digests-only", "renamed").run()))
        .containsExactly("not-decoded null");
  }

  @Test
  void wrongUsageIsOneLineAndStatusTwoAndLosesNothing() throws IOException {
    verify("--write-manifest", "cut", "data").output();
    List<String> lines = Files.readAllLines(temp.resolve("cut"));
    Files.write(temp.resolve("cut"), lines.subList(0, lines.size() - 2));
    Files.createDirectory(temp.resolve("empty"));

    assertRefused(verify("--json", "data", "missing.h5"), "missing.h5: no such file");
    assertRefused(verify("empty"), "found no HDF5");
    assertRefused(verify("--manifest", "cut", "data"), "cut short or changed");
    assertRefused(verify("--manifest", "killed.h5", "data"), "not a manifest");
    assertRefused(verify("--write-manifest", "killed.h5", "data"), "left alone");
    assertThat(temp.resolve("killed.h5")).hasSameBinaryContentAs(originals.resolve("killed.h5"));
  }

  @Test
  void whatMayNotBeReadIsUnverified() throws IOException {
    Command.of(
            "chmod", "0", temp.resolve("data/events.h5"), temp.resolve(STORE + "/temperature/c/1"))
        .output();
    // Root reads anything unless it gives up its capabilities.
    Command unprivileged =
        System.getProperty("user.name").equals("root")
            ? Command.of(Project.program("setpriv"), "--bounding-set=-all", "--inh-caps=-all")
            : Command.of();

    Command.Result result =
        unprivileged.with(Project.file("chunkwatch"), "verify", "--json", "data").in(temp).run();

    assertThat(result.status()).isEqualTo(3);
    assertThat(problems(result)).containsExactly("unreadable null", "unreadable null");
    assertThat(result.out()).contains("permission denied");
  }

  @Test
  void aTerminalShowsProgressWithTheRateAndTheTimeLeft() throws IOException {
    Path store = Files.createDirectory(temp.resolve("huge"));
    Files.writeString(
        store.resolve(".zarray"),
        """
        {"zarr_format": 2, "shape": [1099511627776], "chunks": [1099511627776], "dtype": "|u1",
         "compressor": null, "fill_value": 0, "filters": null, "order": "C"}""");
    Command.of("truncate", "--size=1T", store.resolve("0")).output();
    Command onTerminal =
        Python.CURRENT.command(
            "-c",
            "import pty, sys; pty.spawn(sys.argv[1:])",
            Project.file("chunkwatch"),
            "verify",
            store);

    try (Command.Running running = onTerminal.env("TERM", "xterm").start()) {
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () -> assertThat(running.out()).containsPattern("\\[[#-]+] \\d+% .*iB/s .* left"));
    }
  }

  private Command verify(String... arguments) {
    return Command.of(Project.file("chunkwatch"), "verify").with((Object[]) arguments).in(temp);
  }

  private static void assertRefused(Command command, String reason) {
    Command.Result result = command.run();
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).hasLineCount(1).contains(reason);
  }

  private static List<JsonNode> verdicts(Command.Result result) throws IOException {
    List<JsonNode> verdicts = new ArrayList<>();
    for (String line : result.out().lines().toList()) {
      verdicts.add(new ObjectMapper().readTree(line));
    }
    return verdicts;
  }

  /** Each finding above info, as its kind and chunk. */
  private static List<String> problems(Command.Result result) throws IOException {
    return verdicts(result).stream()
        .flatMap(verdict -> verdict.get("findings").valueStream())
        .filter(finding -> !finding.get("severity").asText().equals("info"))
        .map(finding -> finding.get("kind").asText() + " " + finding.get("chunk"))
        .toList();
  }
}
