package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How capture follows a job's processes, and what {@code run} says of those it cannot follow. */
class LaunchTest extends RunTestBase {
  private static final String ELSEWHERE = "CHUNKWATCH_ORIGIN=elsewhere/";

  private static Path starts(Object... flags) {
    return compiled(Project.program("gcc"), source("starts.c"), flags);
  }

  private Command onCluster(Object... command) {
    return runAndLeave("--job", "job", "--").with(command).env("CHUNKWATCH_KAFKA_CONFIG", "/kafka");
  }

  private Command launch(String launcher, Object... rest) {
    return onCluster(Project.program(launcher))
        .with(rest)
        .env("OMPI_ALLOW_RUN_AS_ROOT", 1)
        .env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", 1)
        .env("OMPI_MCA_rmaps_base_oversubscribe", 1);
  }

  private static Object[] words(String text) {
    return text.split(" ", -1);
  }

  @Test
  void onAnotherHostAProcessRestartsUnderAContinuationOfTheRun() {
    String script = "echo $CHUNKWATCH_RUN $CHUNKWATCH_JOB $(cat /proc/$PPID/comm) $0 \"[$1]\"";

    Command.Result result =
        onCluster("env", ELSEWHERE, "bash", "-c", script, "zero", "a b")
            .env("SLURM_JOB_END_TIME", 4_000_000_000L)
            .run();

    String run = journals().get(0).name().run();
    assertThat(result)
        .isEqualTo(new Command.Result(0, run + " job chunkwatch-run zero [a b]\n", ""));
    assertThat(journals()).extracting(journal -> journal.name().run()).containsExactly(run, run);
    assertThat(all(Entry.RunStarted.class))
        .allMatch(started -> started.deadlineMillis() > 0)
        .extracting("branch")
        .containsExactly(false, true);
  }

  @Test
  void itGetsAllTheCoresThatItWouldHave() {
    Path program = compiled(Project.program("gcc"), source("bound.c"), "-fopenmp");
    String alone = Command.of(program).env("OMP_PLACES", "threads").output();

    assertThat(onCluster("env", ELSEWHERE, "OMP_PLACES=threads", program).output())
        .isEqualTo(alone);
    assertThat(all(Entry.RunStarted.class)).hasSize(2);
  }

  @Test
  void aToolThatLoadsOnlyIntoItDoesNotKillItsContinuation() {
    Path gcc = Project.program("gcc");
    Path tool = compiled(gcc, source("needy.c"), "-DTOOL", "-shared", "-fPIC");
    Path program = compiled(gcc, source("needy.c"), "-rdynamic");

    onCluster("sh", "-c", ELSEWHERE + " LD_PRELOAD=$LD_PRELOAD:$0 $1", tool, program).output();

    assertThat(all(Entry.RunStarted.class)).hasSize(2);
  }

  @Test
  void itGetsTheRarerSignalsOfItsContinuationAndDiesWithIt() {
    String script =
        "trap 'echo $$ > pid; kill -9 $PPID' URG; kill -URG $PPID; while :; do sleep 0.05; done";

    assertThat(onCluster("env", ELSEWHERE, "sh", "-c", script).run().status()).isEqualTo(137);

    await()
        .until(
            () ->
                ProcessStat.hasEnded(Long.parseLong(Files.readString(out.resolve("pid")).strip())));
  }

  @Test
  void itKeepsItsZerothArgumentAndEndsByItsOwnSignal() {
    String script = "(" + ELSEWHERE + " exec -a odd bash -c 'echo $0; kill -USR1 $$'); true";

    assertThat(onCluster("bash", "-c", script).output()).isEqualTo("odd\n");
    assertThat(journals().stream().filter(journal -> journal.all(Entry.RunStarted.class).isEmpty()))
        .as("what the shell saw of the continuation")
        .flatMap(journal -> journal.all(Entry.ChildEnded.class))
        .extracting("waitStatus")
        .containsExactly(10);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-u CHUNKWATCH_RUN -u CHUNKWATCH_JOB CHUNKWATCH_ORIGIN=site",
        "CHUNKWATCH_ORIGIN=elsewhere/7"
      })
  void aJobOfItsOwnBecomesAQuietRunOfItsOwn(String variables) {
    var job =
        onCluster("env")
            .with(words(variables + " SLURM_JOB_ID=8 SLURM_JOB_END_TIME=4000000000"))
            .with("printenv", "CHUNKWATCH_JOB");

    assertThat(job.run()).isEqualTo(new Command.Result(0, "8\n", ""));
    assertThat(all(Entry.RunStarted.class)).extracting("branch").containsExactly(false, false);
    assertThat(journals().stream().map(journal -> journal.name().run()).distinct()).hasSize(2);
  }

  @Test
  void aProcessThatCannotStartAnewJustGoesOn() {
    String script = "rm ../home/libexec/chunkwatch-run; " + ELSEWHERE + " sh -c 'exit 4'";

    assertThat(onCluster("sh", "-c", script).run()).isEqualTo(new Command.Result(4, "", ""));
  }

  @ParameterizedTest
  @CsvSource({
    "SLURM_JOB_NUM_NODES=2, 1",
    "PBS_NODEFILE=nodes, 1",
    "LSB_DJOB_HOSTFILE=nodes, 1",
    "PMI_RANK=0 PMI_SIZE=4 MPI_LOCALNRANKS=2, 1",
    "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_SIZE=2, 0"
  })
  void aJobOfSeveralHostsIsToldOnceThatTheEmbeddedBrokerWillNotDo(String variables, int lines)
      throws IOException {
    Files.writeString(out.resolve("nodes"), "one\none\ntwo\n");

    Command.Result result =
        inSpool(Command.of("env").with(words(variables)))
            .with(program(), "sh", "-c", "echo ${LD_PRELOAD:-alone}; exit 3")
            .run();

    assertThat(result).extracting("status", "out").containsExactly(3, "alone\n");
    assertThat(result.err().lines())
        .hasSize(lines)
        .allMatch(line -> line.matches(".*unwatched.*--record.*CHUNKWATCH_KAFKA_CONFIG"));
    assertThat(spool).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "execve",
        "execv",
        "execvp",
        "execvpe",
        "execl",
        "execlp",
        "execle",
        "posix_spawn",
        "posix_spawnp",
        "system",
        "popen",
        "vfork"
      })
  void anUnwatchedProgramIsReportedHoweverItIsStarted(String way) {
    String copy = "cp $0 static; cp $1 dynamic; cp $1 watched";
    Command.of("sh", "-c", copy, starts("-static"), starts()).in(out).output();
    String folder = way.matches(".*pe?") ? "" : "./";
    String script =
        "PATH=/none:$PWD; WRITES=a.nc $0 $1 $2static; echo $?; $0 $1 $2dynamic clean; echo $?;"
            + " $0 $1 $2watched; echo $?";

    Command.Result result = onCluster("sh", "-c", script, starts(), way, folder).run();

    assertThat(result.out()).isEqualTo("7\n7\n7\n");
    assertThat(all(Entry.Unwatched.class))
        .extracting("cause")
        .containsExactlyInAnyOrder(
            "static is linked statically", "dynamic was started without Chunkwatch in LD_PRELOAD");
    assertThat(result.err()).hasLineCount(2).contains("unwatched: static is linked statically");
    assertThat(spool).isDirectoryNotContaining("glob:**.roll");
  }

  @Test
  void theCommandItselfIsJudgedUnlessItIsCalledHarmless() {
    Command harmless = onCluster(starts("-static"), 0).env("CHUNKWATCH_HARMLESS", "a:starts");
    assertThat(harmless.env("WRITES", "a.nc").run().err()).isEmpty();
    assertThat(onCluster(starts("-static"), 0).env("WRITES", "b.nc").run().err())
        .contains("starts is linked statically");
    assertThat(all(Entry.Unwatched.class)).hasSize(1);
  }

  @Test
  void whatHealthyJobsRunIsNotReported() {
    String script =
        """
        import ctypes.util, os, platform, subprocess
        ctypes.util.find_library("m"), ctypes.util.find_library("none"), platform.processor()
        subprocess.run("uname -r 2>&1 | cat", shell=True, env={})
        subprocess.run(["ldd", "/bin/sh"])
        subprocess.run(["sh", "-c", "exec ./none"], stderr=subprocess.DEVNULL)
        try:
            subprocess.run(["none"], env={})
        except FileNotFoundError:
            pass
        """;

    Command.Result result = onCluster(Python.CURRENT.executable(), "-c", script).run();

    assertThat(result).extracting("status", "err").containsExactly(0, "");
    assertThat(all(Entry.Unwatched.class)).isEmpty();
  }

  @Test
  void aLimitOnFileSizeDoesNotMakeANoteFatal() {
    var job = onCluster("sh", "-c", "ulimit -f 0; exec $0 7", starts("-static"));

    assertThat(job.run().status()).isEqualTo(7);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mpirun.openmpi", "mpiexec.hydra"})
  void eachRankReportsOnceAndAnUnwatchedOneIsNotCounted(String launcher) {
    String rank = "/bin/true; [ $OMPI_COMM_WORLD_RANK$PMI_RANK != 1 ] || exec env -i sleep 0";

    Command.Result result = launch(launcher, "-n", 3, "bash", "-c", rank).run();

    assertThat(result.err()).hasLineCount(2).endsWith("chunkwatch: watched 2 of 3 ranks\n");
    assertThat(all(Entry.RankSeen.class))
        .extracting("rank", "watched")
        .containsExactlyInAnyOrder(
            tuple(-1, false), tuple(0, true), tuple(1, true), tuple(2, true), tuple(1, false));
  }

  @Test
  void launchesOfMpichAreToldApart() {
    Command.Result result =
        onCluster("sh", "-c", "$0 -n 2 true; $0 -n 2 true", Project.program("mpiexec.hydra")).run();

    assertThat(result.err()).isEqualTo("chunkwatch: watched 2 of 2 ranks\n".repeat(2));
  }

  @ParameterizedTest
  @CsvSource({
    "SLURM_STEP_ID=0, 1",
    "SLURM_NTASKS=4, 0",
    "SLURM_STEP_ID=4294967290, 0",
    "SLURM_STEP_ID=0 SLURM_PTY_PORT=1, 0",
    "SLURM_STEP_ID=0 CHUNKWATCH_RANKS=off, 0"
  })
  void aRunAnswersForItselfOnlyAsATaskOfAStep(String variables, int answers) {
    String step = " SLURM_JOB_ID=7 SLURM_JOB_END_TIME=4000000000 SLURM_STEP_NUM_TASKS=4";

    inSpool(Command.of("env").with(words(variables + step + " SLURM_PROCID=2")))
        .with(program(), "--wait", 0, "sh", "-c", "/bin/true; /bin/true")
        .output();

    assertThat(all(Entry.RankSeen.class))
        .hasSize(answers)
        .allMatch(new Entry.RankSeen("srun 7.0", 2, 4, true)::equals);
  }

  @ParameterizedTest
  @ValueSource(strings = {"$LD_PRELOAD:$0", "$0:$LD_PRELOAD"})
  void anotherPreloadedLibrarySeesWhatItWouldHaveOnEitherSideOfOurs(String preload)
      throws IOException {
    Path theirs = compiled(Project.program("gcc"), source("interposer.c"), "-shared", "-fPIC");
    Path writer = compiled(Project.program("h5cc"), source("rows.c"), "-shlib");
    List<Object> job = List.of(writer, "plain", "close");
    String alone = Command.of(job.toArray()).in(out).env("LD_PRELOAD", theirs).output();
    Files.delete(out.resolve("rows.h5"));

    Command.Result watched =
        onCluster("sh", "-c", "LD_PRELOAD=" + preload + " exec \"$@\"", theirs)
            .with(job.toArray())
            .run();

    assertThat(alone).containsPattern("[1-9]\\d* pwrite, [1-9]\\d* H5Dwrite");
    assertThat(watched).isEqualTo(new Command.Result(0, alone, ""));
    assertThat(all(Entry.DataWritten.class)).isNotEmpty();
    assertThat(bytesWithMatchingDigests("rows.h5")).isPositive();
  }
}
