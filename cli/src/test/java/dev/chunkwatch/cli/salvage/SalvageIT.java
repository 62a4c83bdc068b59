package dev.chunkwatch.cli.salvage;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SalvageIT {
  private static final String WRITE =
      """
      import os, h5py, numpy as np, zarr
      os.makedirs("job/more")
      def write(name):
          file = h5py.File(name, "w", rdcc_nbytes=5000)
          values = np.random.default_rng(1).random((100, 50))
          return file, file.create_dataset("energy", data=values, chunks=(10, 50), maxshape=(None, 50), compression="gzip")
      write("healthy.h5")[0].close()
      write("job/sound.h5")[0].close()
      kept = write("job/rank0.h5"), write("job/more/rank1.h5")
      open("job/rank2.h5", "w").close()
      os.chmod("job/rank0.h5", 0o600)
      os.chmod("job/more", 0o700)
      with h5py.File("empty.h5", "w") as file:
          file.create_dataset("energy", (100,), "f8", chunks=(10,))
      zarr.create_array("store.zarr", data=np.arange(1, 41), chunks=(10,))
      os.remove("store.zarr/c/1")
      open("store.zarr/c/3", "w").close()
      os._exit(0)
      """;

  @TempDir static Path files;
  @TempDir Path temp;

  @BeforeAll
  static void write() {
    Python.CURRENT.command("-c", WRITE).in(files).output();
  }

  @Test
  void aFolderGivesAFolderAndAFileWithNothingInItSaysSo() throws IOException {
    Command.Result result = salvage("job", "-o", temp.resolve("out"), "--like", "healthy.h5").run();

    assertThat(result.status()).isOne();
    assertThat(result.out())
        .contains(
            "carved from the raw bytes",
            "inferred   9 chunks  [0:90, 0:50]",
            "nothing to recover: the file is empty",
            "4 targets: 2 salvaged, 1 with nothing to recover, 1 with no damage found");
    assertThat(mode("out/rank0.h5")).isEqualTo("rw-------");
    assertThat(mode("out/more")).isEqualTo("rwx------");
    assertThat(mode("out/more/rank1.h5")).isEqualTo("rw-------");
    try (Stream<Path> written = Files.walk(temp)) {
      assertThat(written.filter(Files::isRegularFile))
          .containsExactlyInAnyOrder(
              temp.resolve("out/rank0.h5"), temp.resolve("out/more/rank1.h5"));
    }
  }

  @Test
  void flagsStandInForASiblingAndTheResultCarriesTheReport() throws IOException {
    Path out = temp.resolve("out.h5");
    String printed =
        salvage(
                "job/rank0.h5",
                "-o",
                out,
                "--json",
                "--dataset=energy",
                "--dtype=f8",
                "--chunks=10,50",
                "--filters=gzip")
            .output();

    ObjectNode report = (ObjectNode) new ObjectMapper().readTree(printed);
    assertThat(report.remove("output").asText()).isEqualTo(out.toString());
    assertThat(report.at("/datasets/0/inferred").toString())
        .isEqualTo("{\"chunks\":9,\"regions\":[[[0,90],[0,50]]]}");
    String read =
        """
        import sys, h5py
        out = h5py.File(sys.argv[1])
        assert (out["energy"][:] == h5py.File("healthy.h5")["energy"][:90]).all()
        print(out.attrs["chunkwatch_salvage"].decode())
        """;
    assertThat(
            new ObjectMapper().readTree(Python.CURRENT.command("-c", read, out).in(files).output()))
        .isEqualTo(report);
  }

  @Test
  void aZarrStoreIsListedAsSlicesToRewrite() throws IOException {
    assertThat(
            salvage("store.zarr", "-o", temp.resolve("list.json"))
                .output()
                .lines()
                .filter(line -> line.contains("rewrite "))
                .map(String::strip))
        .containsExactlyInAnyOrder(
            "rewrite [10:20]  (absent-chunks)", "rewrite [30:40]  (empty-chunk)");
    assertThat(mode("list.json")).isEqualTo("rw-------");
  }

  @Test
  void withoutAnAnswerFromKafkaSalvageStopsAndAResultWithoutDataIsNoSuccess() throws IOException {
    Path client =
        Files.writeString(temp.resolve("client.properties"), "bootstrap.servers=no-port\n");
    Path out = temp.resolve("out.h5");
    Command command = salvage("empty.h5", "-o", out).env("CHUNKWATCH_KAFKA_CONFIG", client);

    Command.Result stopped = command.run();
    assertThat(stopped.status()).isEqualTo(2);
    assertThat(stopped.err()).contains("cannot read the history", "--no-history");

    Command.Result empty = command.with("--no-history").run();
    assertThat(empty.status()).isOne();
    assertThat(empty.out())
        .contains("nothing to recover", "--allow-empty", "if `h5clear -s` was run");
    assertThat(out).doesNotExist();
  }

  @Test
  void wrongUsageIsRefusedInOneLineAndWritesNothing() throws IOException {
    Path taken = Files.writeString(temp.resolve("taken.h5"), "mine");
    Path out = temp.resolve("out.h5");

    assertRefused("replaces nothing", "job/rank0.h5", "-o", taken);
    assertRefused("-o OUT", "job/rank0.h5");
    assertRefused("does not change", "job", "-o", "job/out");
    assertRefused(
        "not a healthy HDF5 file", "job/rank0.h5", "-o", out, "--like", "job/more/rank1.h5");
    assertRefused("needs all of", "job/rank0.h5", "-o", out, "--dtype=f8");
    assertThat(taken).hasContent("mine");
    assertThat(temp.toFile().list()).containsExactly("taken.h5");
  }

  private String mode(String name) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(temp.resolve(name)));
  }

  private static void assertRefused(String reason, Object... arguments) {
    Command.Result result = salvage(arguments).run();
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.out() + result.err()).hasLineCount(1).contains(reason);
  }

  private static Command salvage(Object... arguments) {
    return Command.of(Project.file("chunkwatch"), "salvage")
        .with(arguments)
        .env("CHUNKWATCH_JAVA_OPTS", "-Xmx256m")
        .env("CHUNKWATCH_DATA", files.resolve("no-stack"))
        .in(files);
  }
}
