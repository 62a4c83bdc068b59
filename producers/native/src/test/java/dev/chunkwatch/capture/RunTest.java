package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code run}, in an installation whose agent is a script. */
class RunTest extends RunTestBase {
  @Test
  void itExitsAsTheJobDidOnceShippedAndSummarised() throws IOException {
    String job = "echo $CHUNKWATCH_RUN; (sleep 0.3; touch ../home/go) >/dev/null 2>&1 & kill -9 $$";

    Command.Result result =
        run(
                "--job",
                "mc 17",
                "--deadline=1h30m",
                "--expect",
                "a/*.nc=12",
                "--expect",
                "/b=1",
                "--",
                "bash",
                "-c",
                job)
            .run();

    assertThat(result.status()).isEqualTo(137);
    assertThat(result.err()).isEqualTo("run-summary --job=mc 17 --run=" + result.out());
    Journal own = Journal.allIn(home.resolve("shipped")).get(0);
    assertThat(own.name().run()).isEqualTo(result.out().strip());
    assertThat(own.all(Entry.Started.class).get(0).environment())
        .contains("CHUNKWATCH_JOB=mc 17\n");
    assertThat(own.entries())
        .hasSize(4)
        .contains(new Entry.RunStarted(5_400_000, path("a/*.nc") + "=12\n/b=1\n", false))
        .endsWith(new Entry.RunEnded(9));
    assertThat(own.all(Entry.ChildEnded.class)).extracting("waitStatus").containsExactly(9);
  }

  @ParameterizedTest
  @CsvSource({"CHUNKWATCH_KAFKA_CONFIG, kafka.properties", "PMI_RANK, 1"})
  void thereIsNoSummaryOnAClusterOrOnOtherRanks(String name, String value) {
    var job = run("--job=mc", "bash", "-c", "(sleep 0.3; touch ../home/go) &").env(name, value);

    assertThat(job.run()).isEqualTo(new Command.Result(0, "", ""));
    assertThat(journals()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"--guard, 30000", "--guard=100ms, 100"})
  void theGuardIsPassedOnWithTheTimeOfDayOfTheDeadline(String flag, String millis) {
    long earliest = Instant.now().plusSeconds(3600).toEpochMilli();
    String job = "echo $CHUNKWATCH_GUARD_MILLIS $CHUNKWATCH_DEADLINE_MILLIS";

    String[] told =
        runAndLeave("--deadline=1h", flag, "sh", "-c", job).output().strip().split(" ", -1);

    assertThat(told[0]).isEqualTo(millis);
    assertThat(Long.parseLong(told[1]))
        .isBetween(earliest, Instant.now().plusSeconds(3600).toEpochMilli());
    assertThat(runAndLeave("sh", "-c", job).output()).isBlank();
  }

  @ParameterizedTest
  @ValueSource(strings = {"--guard=0", "--guard=", "--guard=30", "--guard 10s"})
  void aGuardWithoutAUsableIntervalIsRefused(String flags) {
    Command.Result result = run((Object[]) flags.split(" ", -1)).with("true").run();

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("--guard");
  }

  @Test
  void manyRunsAtOnceStartOneAgentThatKeepsNothingOfTheirs() throws IOException {
    var runs =
        Command.of(
            "bash",
            "-c",
            "exec 7> theirs; for i in {1..64}; do \"$0\" --wait 0 true & done; wait",
            program());

    inSpool(runs).env("CHUNKWATCH_DATA", "data").env("LD_PRELOAD", "libm.so.6").output();

    Path saw = home.resolve("agent-saw");
    await().untilAsserted(() -> assertThat(saw).content().contains("CHUNKWATCH_SPOOL=" + spool));
    List<String> agents = Files.readAllLines(home.resolve("agents"));
    assertThat(agents).hasSize(1);
    assertThat(Files.readAllLines(saw))
        .startsWith("/", "/dev/null")
        .contains(spool + "/agent.lock", spool + "/agent.log", "CHUNKWATCH_DATA=" + path("data"))
        .noneMatch(line -> line.startsWith("LD_PRELOAD") || line.equals(path("theirs")));
    assertThat(journals()).hasSize(64);
    Path stackLog = Path.of(path("data/stack.log"));
    await().untilAsserted(() -> assertThat(stackLog).content().contains("up --background"));
  }

  @Test
  void anAgentThatDiesDuringTheJobIsReplaced() {
    runAndLeave("bash", "-c", "until [ $(cat ../home/agents | wc -l) = 2 ]; do sleep 0.05; done")
        .env("AGENT", "exit")
        .within(Duration.ofSeconds(20))
        .output();

    assertThat(home.resolve("agents")).content().matches("(\\d+\\n){2,3}");
  }

  @Test
  void anAgentThatCannotStartEndsTheWaitWithItsLastWords() {
    var job = run("--wait", "10m", "false").env("AGENT", "echo first; echo no Java here; exit 1");

    Command.Result result = job.within(Duration.ofSeconds(20)).run();

    assertThat(result.status()).isEqualTo(1);
    assertThat(result.err()).hasLineCount(1).endsWith(": no Java here\n");
  }

  @Test
  void aGeneratedNameIsPrintedWhereNoSummaryFollows() {
    Command.Result result =
        run("--wait=0s", "sh", "-c", "printf %s $CHUNKWATCH_JOB")
            .env("CHUNKWATCH_KAFKA_CONFIG", "/kafka")
            .run();

    assertThat(result.out()).startsWith("sh-");
    assertThat(result.err()).contains("this job is named " + result.out() + ";");
  }

  @Test
  void theWaitIsBounded() {
    Command.Result result = run("--wait", "200ms", "true").run();

    assertThat(result.status()).isZero();
    assertThat(result.err()).hasLineCount(1).contains("not shipped yet");
  }

  @Test
  void aSignalEndsTheWaitAndKeepsTheJobsStatus() {
    try (var job = run("--wait", "10m", "bash", "-c", "exit 5").start()) {
      await().until(() -> !all(Entry.RunEnded.class).isEmpty());
      job.process().destroy();

      assertThat(job.await()).isEqualTo(new Command.Result(5, "", ""));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"TERM", "INT", "HUP", "QUIT", "USR1", "USR2", "ALRM", "XCPU", "RTMIN"})
  void signalsAreForwarded(String signal) {
    String script =
        "trap 'exit 42' "
            + signal
            + "; kill -"
            + signal
            + " $PPID; for i in {1..200}; do sleep 0.05; done";

    assertThat(
            inSpool(
                    Command.of(
                        "env", "--default-signal", program(), "--wait", 0, "bash", "-c", script))
                .run()
                .status())
        .isEqualTo(42);
  }

  @Test
  void aSignalToTheWholeGroupArrivesOnce() {
    Path job = compiled(Project.program("gcc"), source("signals.c"));

    assertThat(
            inSpool(Command.of("setsid", "--wait", program(), "--wait", 0, job, "counts_signals"))
                .output())
        .isEqualTo("group 1, run alone 1, job alone and then run 2\n");
  }

  @Test
  void withoutItsSignalListenerItStillForwards() throws IOException {
    Files.delete(home.resolve("libexec/signal-witness"));

    assertThat(runAndLeave("bash", "-c", "kill $PPID; exec sleep 60").run().status())
        .isEqualTo(143);
  }

  @Test
  void anInterruptFromTheTerminalArrivesOnce() {
    String output = inSpool(Python.CURRENT.command(source("terminal.py"), program())).output();

    assertThat(output).contains("interrupts: 1 from the terminal");
  }

  @Test
  void theJobInheritsDescriptorsAndSignalsUnchanged() {
    String launch =
        "exec 0<&- 9>/dev/null; exec env --ignore-signal=HUP,CHLD --block-signal=USR1 \"$@\"";
    for (var look :
        List.of(List.of("grep", "^Sig[BI]", "/proc/self/status"), List.of("ls", "/proc/self/fd"))) {
      String alone = Command.of("bash", "-c", launch, "-").with(look.toArray()).output();

      var job = Command.of("bash", "-c", launch, "-", program(), "--wait", 0).with(look.toArray());

      assertThat(inSpool(job).output()).isEqualTo(alone);
    }
  }

  @Test
  void itPrependsToAnExistingPreloadEvenFromAnAwkwardPath() throws IOException {
    installIn("my home: $LIB");
    String script = "printf 'CDF\\1 and more' | cat > t; echo ${LD_PRELOAD#*:} $CHUNKWATCH_SHARED";

    var job =
        runAndLeave("--shared", ".", "--shared", "/new", "bash", "-c", script)
            .env("LD_PRELOAD", "libm.so.6");

    assertThat(job.run()).isEqualTo(new Command.Result(0, "libm.so.6 " + out + ":/new\n", ""));
    assertThat(all(Entry.Opened.class))
        .extracting("path", "shared")
        .containsExactly(tuple(path("t"), true));
  }

  @ParameterizedTest
  @CsvSource({
    "CHUNKWATCH_JOB=mine SLURM_JOB_ID=7, mine",
    "SLURM_JOB_ID=7 SLURM_ARRAY_JOB_ID=5, 5",
    "SLURM_JOB_ID=7 PMIX_NAMESPACE=x, 7",
    "PBS_JOBID=12[3].head, 12\\[].head",
    "PBS_JOBID=12.head-1, 12.head-1",
    "LSB_JOBID=9 LSB_JOBINDEX=2, 9",
    "PMIX_NAMESPACE=prterun@1, mpi-prterun@1",
    "NOTHING=1, printenv-\\d{8}-\\d{6}-[0-9a-f]{4}",
  })
  void theJobIsNamedByWhoeverStartedIt(String variables, String name) {
    var job =
        Command.of("env")
            .with((Object[]) variables.split(" ", -1))
            .with(program(), "--wait", 0, "printenv", "CHUNKWATCH_JOB");

    assertThat(inSpool(job).output().strip()).matches(name);
  }

  @ParameterizedTest
  @CsvSource({
    "SLURM_JOB_ID, squeue, echo 1-02:03:04, 93784000",
    "SLURM_JOB_ID, squeue, echo 59:30, 3570000",
    "SLURM_JOB_ID, squeue, echo UNLIMITED, 0",
    "SLURM_JOB_ID, squeue, exec sleep 60, 0",
    "PBS_JOBID, qstat, echo ' resources_used.walltime = 00:10:00'; echo ' Resource_List.walltime = 100:00:00', 359400000",
  })
  void theSchedulerIsAskedForTheDeadlineButNotForLong(
      String variable, String tool, String answer, long millis) throws IOException {
    Files.writeString(out.resolve(tool), "#!/bin/sh\n" + answer + "\n")
        .toFile()
        .setExecutable(true);

    runAndLeave("true")
        .env(variable, 7)
        .env("PATH", out + ":" + System.getenv("PATH"))
        .within(Duration.ofSeconds(20))
        .output();

    assertThat(all(Entry.RunStarted.class))
        .containsExactly(new Entry.RunStarted(millis, "", false));
  }

  @Test
  void slurmsEndTimeIsTheDeadline() {
    runAndLeave("true").env("SLURM_JOB_END_TIME", Instant.now().getEpochSecond() + 600).output();

    assertThat(all(Entry.RunStarted.class).get(0).deadlineMillis()).isBetween(570_000L, 600_000L);
  }

  @Test
  void theDefaultSpoolIsTheOneThatJavaFinds() throws IOException {
    Map<String, String> destination =
        Map.of(
            "CHUNKWATCH_DATA",
            path("data"),
            "XDG_STATE_HOME",
            "/state",
            "CHUNKWATCH_KAFKA_CONFIG",
            "");
    Path expected = Spool.locate(destination).folder();
    try {
      var job =
          runAndLeave("printenv", "CHUNKWATCH_SPOOL").env("CHUNKWATCH_SPOOL", "").env(destination);

      assertThat(job.output()).isEqualTo(expected + "\n");
      assertThat(Files.getPosixFilePermissions(expected))
          .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    } finally {
      Command.of("rm", "-rf", expected).output();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "chmod 775 $0, 700, true",
    "chmod 755 $0; touch $0/notes, 755, true",
    "chmod 775 $0; touch $0/notes, 775, false",
    "chmod 1777 $0, 1777, false",
    "chmod 700 $0; chown 65534 $0, 700, false",
    "chmod 700 $0; mv $0 $0.real; ln -s $0.real $0; chown -h 65534 $0, 700, false",
    "chmod 700 $0; mkfifo $0/agent.lock $0/agent.log, 700, true"
  })
  void bothItAndJavaUseOnlyASpoolThatNobodyElseCanWriteTo(
      String script, String mode, boolean used) {
    Path forJava = out.resolve("spool");
    for (Path folder : List.of(spool, forJava)) {
      assumeTrue(Command.of("sh", "-ec", "mkdir -p $0; " + script, folder).run().status() == 0);
    }

    Command.Result result = runAndLeave("true").within(Duration.ofSeconds(20)).run();
    Throwable refusal = catchThrowable(new Spool(forJava)::prepare);

    assertThat(result.status()).isZero();
    assertThat(result.err().contains("unwatched")).isEqualTo(!used);
    assertThat(journals()).hasSize(used ? 1 : 0);
    assertThat(refusal == null).isEqualTo(used);
    assertThat(Command.of("stat", "-Lc%a", spool, forJava).output().lines()).containsOnly(mode);
  }

  @Test
  void aJobNameFromTheEnvironmentHasTheSameLimit() {
    Command.Result result = run("true").env("CHUNKWATCH_JOB", "x".repeat(201)).run();

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).hasLineCount(1).contains("CHUNKWATCH_JOB", "200 bytes");
  }

  @Test
  void withAnUnusableSpoolTheJobRunsUnwatched() {
    var job =
        run("bash", "-c", "echo ${LD_PRELOAD:-alone}; exit 3")
            .env("CHUNKWATCH_SPOOL", "/dev/null/spool");

    Command.Result result = job.run();

    assertThat(result).extracting("status", "out").containsExactly(3, "alone\n");
    assertThat(result.err()).hasLineCount(1).contains("unwatched", "/dev/null/spool");
  }

  @ParameterizedTest
  @CsvSource({
    "--jobs x true, 2, no option '--jobs'",
    "--job, 2, --job needs a value",
    "--job -- true, 2, --job needs a value",
    "--job x, 2, needs a command",
    "--deadline 90 true, 2, not '90'",
    "--deadline 5x true, 2, not '5x'",
    "--wait=-1s true, 2, not '-1s'",
    "--expect *.nc true, 2, a pattern and a count",
    "no-such-program, 127, no such command",
    "/dev/null, 126, Permission denied",
  })
  void whatCannotRunGetsOneLine(String words, int status, String message) {
    Command.Result result = run((Object[]) words.split(" ", -1)).run();

    assertThat(result.status()).isEqualTo(status);
    assertThat(result.err()).hasLineCount(1).startsWith("chunkwatch: ").contains(message);
  }

  @Test
  void helpNamesEveryOption() {
    assertThat(run("--help").output())
        .contains("--job", "--deadline", "--expect", "--shared", "--wait");
  }
}
