package dev.chunkwatch.capture;

import static dev.chunkwatch.journal.Entry.Format.HDF5;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Apptainer;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs that start a real Apptainer, whose image has a far older glibc than the host. */
class ContainerTest extends CaptureTestBase {
  private static final String LIBRARY = "/.chunkwatch/libexec/portable/libchunkwatch.so";
  private static final String JOB = "it's \"a\" $job `x` \\ 100%";

  private static Apptainer apptainer;

  @BeforeAll
  static void buildImage(@TempDir Path folder) {
    apptainer = Apptainer.in(folder);
  }

  /** No agent can start, so the journals stay. */
  private Command job(String script, Object... flags) {
    return Command.of(LIBEXEC.resolve("chunkwatch-run"), "--job", JOB, "--wait", 0)
        .with(flags)
        .with("--", "bash", "-ec", script)
        .in(out)
        .env(apptainer.variables())
        .env("IMAGE", apptainer.image())
        .env("CHUNKWATCH_SPOOL", spool)
        .env("CHUNKWATCH_KAFKA_CONFIG", "/dev/null");
  }

  private List<String> unwatchedCauses() {
    return all(Entry.Unwatched.class).stream().map(Entry.Unwatched::cause).toList();
  }

  @Test
  void journalsSpeakOfTheHostThoughTheJobKnowsNothingOfIt() throws IOException {
    Path real = Files.createDirectory(out.resolve("it's $here"));
    String script =
        """
        apptainer exec --cleanenv --containall --hostname inside -B "$REAL:/data" -B "$BIND" \\
          "$IMAGE" "$PYTHON" - <"$PROGRAM"
        """;

    String said =
        job(script, "--shared", out)
            .env("REAL", real)
            .env("BIND", Apptainer.bindFor(Python.CURRENT))
            .env("PYTHON", Python.CURRENT.executable())
            .env("PROGRAM", source("contained.py"))
            .env("SLURM_ARRAY_TASK_ID", 7)
            .output();

    assertThat(said).startsWith("glibc 2.17 on inside, task None, hooked True");
    Journal run = journals().get(0);
    Journal writer = journals().get(1);
    Entry.Started started = writer.all(Entry.Started.class).get(0);
    assertThat(writer.name().run()).isEqualTo(run.name().run());
    assertThat(started.host()).isEqualTo(run.all(Entry.Started.class).get(0).host());
    assertThat(started.environment().lines())
        .contains("CHUNKWATCH_JOB=" + JOB, "SLURM_ARRAY_TASK_ID=7");
    assertThat(all(Entry.Opened.class))
        .satisfiesExactly(
            bound -> {
              assertThat(bound.path()).isEqualTo(real + "/a.h5");
              assertThat(bound.shared()).isTrue();
            },
            own -> {
              assertThat(own.path()).matches("/\\[container \\p{XDigit}{8}]/tmp/own\\.h5");
              assertThat(own.shared()).isFalse();
            },
            full -> assertThat(full.path()).isEqualTo(real + "/large.h5"));
    assertThat(only(Entry.Renamed.class, Entry.Emptied.class, Entry.Removed.class))
        .containsExactly(
            new Entry.Renamed(HDF5, true, real + "/a.h5", real + "/b.h5"),
            new Entry.Emptied(true, real + "/b.h5"),
            new Entry.Removed(true, real + "/large.h5"));
    Entry.WriteFailed failed = all(Entry.WriteFailed.class).get(0);
    assertThat(failed.path()).isEqualTo(real + "/large.h5");
    assertThat(failed.mount()).isEqualTo(Command.of("stat", "-c", "%m", real).output().strip());
    Entry.OpensCounted opens = all(Entry.OpensCounted.class).get(0);
    assertThat(opens.mount()).isEqualTo(out.toString());
    assertThat(opens.busiest()).contains(" " + real + "/b.h5\n");
    assertThat(unwatchedCauses()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "'', :libm.so.6",
    "--cleanenv, ''",
    "--compat --env LD_PRELOAD=libutil.so.1, :libutil.so.1",
    "-e --env LD_PRELOAD=$LD_PRELOAD, :libm.so.6"
  })
  void whatTheJobWouldHavePreloadedAndBoundStays(String options, String preloaded) {
    String script =
        """
        PYTHONPATH=/mine:$PYTHONPATH apptainer --version >/dev/null
        apptainer run %s -B "$PWD:/two" "$IMAGE" -c 'echo $LD_PRELOAD $PYTHONPATH $APPTAINER_BIND' -w
        """;

    String said =
        job(script.formatted(options))
            .env("LD_PRELOAD", "libm.so.6")
            .env("APPTAINER_BIND", out + ":/one")
            .output();

    assertThat(said).startsWith(LIBRARY + preloaded + " /of/the/image /two,/one\n");
    assertThat(unwatchedCauses()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "apptainer exec -B /dev/null:/lib64/libpthread.so.0, does not load",
    "apptainer exec --no-mount cwd -iw, --writable",
    "echo 'user bind control = no' >site.conf; apptainer -c site.conf exec, configuration",
    "APPTAINER_WRITABLE=1 singularity exec --no-mount cwd, --writable"
  })
  void whatCannotBeWatchedRunsAsItWouldHaveAndIsNamed(String launch, String cause) {
    Command.Result result =
        job(launch + " \"$IMAGE\" sh -c 'echo \"[$LD_PRELOAD]\"; exit 5'").run();

    assertThat(result.status()).as(result.err()).isEqualTo(5);
    assertThat(result.out()).startsWith("[]\n");
    assertThat(result.err()).doesNotContain("ld.so", "libpthread");
    assertThat(unwatchedCauses()).singleElement().asString().contains(cause);
  }

  @Test
  void ranksAreCountedThoughTheirEnvironmentIsCleaned() {
    String rank =
        """
        case $PMI_RANK in
          0) apptainer exec -e "$IMAGE" sh -c : ;;
          1) apptainer exec -e "$IMAGE" sh -c 'LD_PRELOAD= sh -c :' ;;
          2) apptainer exec -e -B /dev/null:/lib64/libpthread.so.0 "$IMAGE" sh -c : ;;
        esac
        """;

    Command.Result result =
        job("$MPIEXEC -n 3 sh -c \"$RANK\"")
            .env("MPIEXEC", Project.program("mpiexec.mpich"))
            .env("RANK", rank)
            .run();

    assertThat(result.err()).contains("watched 1 of 3 ranks");
  }

  @Test
  void onlyAnInstanceThatTheRunStartedIsWatched() {
    Command.of(Apptainer.program(), "instance", "start", apptainer.image(), "before")
        .env(apptainer.variables())
        .output();
    String script =
        """
        apptainer instance start --cleanenv "$IMAGE" ours
        for name in ours before; do apptainer exec instance://$name sh -c 'echo "[$LD_PRELOAD]"'; done
        """;
    try {
      assertThat(job(script).output()).startsWith("[" + LIBRARY + "]\n[]\n");
    } finally {
      for (String name : List.of("ours", "before")) {
        Command.of(Apptainer.program(), "instance", "stop", "--force", name)
            .env(apptainer.variables())
            .run();
      }
    }

    assertThat(unwatchedCauses()).singleElement().asString().contains("instance before");
  }

  @Test
  void aJobCanBuildAnImageAndRunItAsAProgram() {
    String script =
        """
        apptainer --quiet build image.sif "$IMAGE"
        ./image.sif -c 'echo $LD_PRELOAD'
        """;

    assertThat(job(script).output()).startsWith(LIBRARY + "\n");
    assertThat(unwatchedCauses()).isEmpty();
  }
}
