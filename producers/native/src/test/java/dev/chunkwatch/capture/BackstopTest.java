package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What {@code run} finds of writers that no hook sees, and the healthy jobs that look like them.
 */
class BackstopTest extends RunTestBase {
  private static final String UNSEEN = "%s wrote %s in a way that capture does not see";

  @TempDir static Path inputs;

  /** Neither the working folder nor named by an argument. */
  private Path far;

  @BeforeAll
  static void writeInputs() {
    String script =
        """
        import h5py, netCDF4, numpy
        with h5py.File("hdf5", "w") as file:
            file["x"] = numpy.arange(50_000.0)
        netCDF4.Dataset("netcdf", "w", format="NETCDF3_CLASSIC").close()
        open("zarr", "w").write('{"zarr_format": 3, "node_type": "group"}')
        open("text", "w").write("a line\\n" * 50_000)
        """;
    Python.CURRENT.command("-c", script).in(inputs).output();
  }

  @BeforeEach
  void makeFarFolder() throws IOException {
    far = Files.createDirectory(out.resolveSibling("far"));
  }

  private Command job(String script) {
    Path gcc = Project.program("gcc");
    return runAndLeave("--job", "job", "--", "bash", "-ec", script)
        .env("CHUNKWATCH_KAFKA_CONFIG", "/kafka")
        .env("STATIC", compiled(gcc, source("unhooked.c"), "-static"))
        .env("DYNAMIC", compiled(gcc, source("unhooked.c")))
        .env("PYTHON", Python.CURRENT.executable())
        .env("IN", inputs)
        .env("FAR", far);
  }

  private List<String> causes() {
    return all(Entry.Unwatched.class).stream().map(Entry.Unwatched::cause).toList();
  }

  private void assumeWritesAreCharged() {
    String type = Command.of("stat", "-f", "-c", "%T", out).output().strip();
    assumeTrue(List.of("ext2/ext3", "xfs", "btrfs", "overlayfs").contains(type), type);
  }

  @Test
  void aHeldTargetIsNamedWhileTheJobRunsButNoLogNorAnInheritedOrIdleDescriptor()
      throws IOException {
    Path idle = Files.copy(inputs.resolve("hdf5"), out.resolve("idle.h5"));
    Files.setLastModifiedTime(idle, FileTime.from(Instant.now().minusSeconds(1)));
    String script =
        """
        import ctypes, h5py, os, subprocess
        idle = open("idle.h5", "r+b")
        late = os.open("late.nc", os.O_RDWR | os.O_CREAT)
        ctypes.CDLL("libc.so.6").write(late, b"CDF\\1" + bytes(28), 32)
        os.pwrite(late, b"CDF\\1", 0)
        with h5py.File("first.h5", "w") as file:
            file["x"] = [1, 2]
            os.rename("first.h5", "moved.h5")
            subprocess.run(["bash", "-c", os.environ["LAST"]], pass_fds=[file.id.get_vfd_handle()])
        """;
    String last =
        """
        cp $DYNAMIC logger; OUTPUTS=a.log ./logger raw hold <$IN/text & logger=$!
        OUTPUTS=$FAR/a.nc $DYNAMIC raw hold <$IN/netcdf & writer=$!
        echo ready; mkfifo end; read <end; kill $logger $writer
        """;

    try (var job =
        job("\"$PYTHON\" -c \"$SCRIPT\"").env("SCRIPT", script).env("LAST", last).start()) {
      await().until(() -> !causes().isEmpty());
      Files.writeString(out.resolve("end"), "\n");
      assertThat(job.await().status()).isZero();
    }

    assertThat(causes()).containsExactly(UNSEEN.formatted("unhooked", far.resolve("a.nc")));
  }

  @Test
  void aQuickWriterIsNamedIfItOpenedItsFileThroughLibc() {
    job("OUTPUTS=$FAR/a.nc $DYNAMIC libc leave <$IN/netcdf").output();

    assertThat(causes()).containsExactly(UNSEEN.formatted("unhooked", far.resolve("a.nc")));
  }

  @Test
  void aQuickWriterThatUsesNoHookAtAllIsNamedToo() {
    assumeWritesAreCharged();

    job("mkdir sub; OUTPUTS=sub/a.h5 $DYNAMIC raw leave <$IN/hdf5").output();

    assertThat(causes()).containsExactly(UNSEEN.formatted("unhooked", path("sub/a.h5")));
  }

  @Test
  void soIsOneThatWritesOtherTargetsInFullView() {
    String script =
        """
        import ctypes, h5py, os
        h5py.File("seen.h5", "w").close()
        libc, data = ctypes.CDLL("libc.so.6"), open(os.environ["IN"] + "/hdf5", "rb").read(4096)
        fd = libc.creat(b"unseen.h5", 0o644)
        libc.write(fd, data, len(data)), libc.close(fd)
        """;

    job("\"$PYTHON\" -c \"$SCRIPT\"").env("SCRIPT", script).output();

    assertThat(causes()).singleElement().asString().contains(" wrote " + path("unseen.h5"));
  }

  @Test
  void soIsOneThatIsKilledAtOnceWhileItsScriptGoesOn() {
    assumeWritesAreCharged();

    job("OUTPUTS=a.h5 $DYNAMIC raw die <$IN/hdf5 || true").output();

    assertThat(causes()).singleElement().asString().contains(" wrote " + path("a.h5"));
  }

  @Test
  void anotherJobsFileInTheSameFolderIsNotBlamedOnThisOne() throws IOException {
    String script =
        """
        import h5py, os
        for i in range(100):
            h5py.File(f"own{i}.h5", "w").close()
        print("x" * 500_000)
        os.system("seq 100000; seq 100000 >log; mkfifo go; read _ <go")
        """;

    try (var job = job("\"$PYTHON\" -c \"$SCRIPT\" | cat").env("SCRIPT", script).start()) {
      await().until(() -> Files.exists(out.resolve("go")));
      Files.copy(inputs.resolve("netcdf"), out.resolve("other.nc"));
      Files.writeString(out.resolve("go"), "\n");
      assertThat(job.await().status()).isZero();
    }

    assertThat(causes()).isEmpty();
  }

  @Test
  void norOnAScriptThatHasOnlyStartedManyPrograms() throws IOException {
    try (var job = job("for _ in {1..50}; do sleep 0.1; done; mkfifo go; read _ <go").start()) {
      await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(out.resolve("go")));
      Files.copy(inputs.resolve("netcdf"), out.resolve("other.nc"));
      Files.writeString(out.resolve("go"), "\n");
      assertThat(job.await().status()).isZero();
    }

    assertThat(causes()).isEmpty();
  }

  @Test
  void anAnnouncementEndsWithItsProcess() {
    // The clock of files is coarse, so the rewrite waits for its next tick.
    String script =
        """
        cp $IN/netcdf a.nc; touch one; until [ two -nt one ]; do touch two; done
        OUTPUTS=a.nc $DYNAMIC libc leave <$IN/netcdf
        """;

    job(script).output();

    assertThat(causes()).containsExactly(UNSEEN.formatted("unhooked", path("a.nc")));
  }

  @ParameterizedTest
  @CsvSource({"hdf5, a.h5, a.h5", "netcdf, sub/a.nc, sub/a.nc", "zarr, sub/zarr.json, sub"})
  void aStaticProgramThatWritesATargetIsReported(String input, String output, String target) {
    job("mkdir sub; OUTPUTS=%s $STATIC raw leave <$IN/%s; true".formatted(output, input)).output();

    assertThat(causes()).containsExactly("unhooked is linked statically");
    assertThat(all(Entry.Unwatched.class).get(0).advice()).contains(path(target) + ":");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "OUTPUTS=$FAR/a.h5 $STATIC raw leave <$IN/hdf5",
        "cp $IN/hdf5 a.h5; OUTPUTS=a.h5 $STATIC raw leave <$IN/hdf5; true",
        "(OUTPUTS= $STATIC raw hold <$IN/text >&- 2>&- & echo $! >pid; until grep -q unhooked /proc/$!/comm; do :; done)"
      })
  void soDoesOneWhoseWritesAreNotAllKnown(String script) throws IOException {
    assumeWritesAreCharged();

    job(script).output();

    if (Files.exists(out.resolve("pid"))) {
      Command.of("sh", "-c", "kill $(cat pid)").in(out).output();
    }
    assertThat(causes()).containsExactly("unhooked is linked statically");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "OUTPUTS= $STATIC raw leave <$IN/text",
        "cp $IN/hdf5 a.h5; OUTPUTS=a.txt $STATIC raw leave <$IN/text; cp a.h5 b.h5",
        "cp $IN/hdf5 a.h5; OUTPUTS=$FAR/a.txt exec $STATIC raw leave --to=$FAR/a <$IN/text",
        "OUTPUTS=/dev/stdout $STATIC raw leave <$IN/text >$FAR/a.txt",
        "OUTPUTS=a.txt \"$PYTHON\" -c 'import os; os.system(\"exec $STATIC raw leave <$IN/text\")'"
      })
  void aStaticToolThatWritesNoArrayFileRaisesNothing(String script) {
    assertThat(job(script).run()).extracting("status", "err").containsExactly(0, "");
    assertThat(causes()).isEmpty();
  }
}
