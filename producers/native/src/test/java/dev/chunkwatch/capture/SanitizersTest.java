package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs under a {@code run} and a library that are built with a sanitizer, as the jobs are. */
@ParameterizedClass
@ValueSource(strings = {"address,undefined", "thread"})
class SanitizersTest extends CaptureTestBase {
  private static final Map<String, Path> BUILT = new ConcurrentHashMap<>();
  private static final Command.Result CLEAN = new Command.Result(0, "", "");

  @Parameter String sanitizer;

  @ParameterizedTest
  @CsvSource({
    "safety.c, threads",
    "safety.c, cancels_threads",
    "safety.c, forks_amid_threads",
    "safety.c, vforks_and_execs",
    "safety.c, writes_in_a_signal_handler",
    "crowd.c, churns_targets",
    "crowd.c, churns_chunks",
    "crowd.c, races_to_the_first_write",
    "crowd.c, has_a_long_target",
    "crowd.c, has_a_long_chunk"
  })
  void nothingIsReportedOfACWriter(String program, String name) {
    Command.Result result = run(job(program), name).env("BYTES", 4095).run();

    assertThat(result).extracting("status", "err").containsExactly(0, "");
    assertThat(all(Entry.Opened.class)).isNotEmpty();
    assertThat(journals()).allMatch(journal -> journal.torn() == 0);
  }

  @Test
  void nothingIsReportedOfThreadsThatWriteHdf5UnderTheGuard() {
    Path job =
        compiled(Project.program("h5cc"), source("threaded_rows.c"), "-shlib", flag(), "-pthread");

    assertThat(run(job).run()).isEqualTo(CLEAN);

    assertThat(all(Entry.Closed.class)).hasSize(12).allMatch(Entry.Closed::finished);
    assertThat(all(Entry.DatasetDescribed.class)).hasSize(12);
  }

  @Test
  void nothingIsReportedWhileSignalsAreForwarded() {
    Command.Result result = run(job("signals.c"), "counts_signals").run();

    assertThat(result)
        .isEqualTo(new Command.Result(0, "group 1, run alone 1, job alone and then run 2\n", ""));
  }

  @Test
  void aFaultInsideTheLibraryIsReported() {
    Command.Result result = run(job("crowd.c"), "misleads_the_library").run();

    assertThat(result.status()).isNotZero();
    assertThat(result.err())
        .containsAnyOf("heap-buffer-overflow", "data race")
        .containsPattern("#0 .*libchunkwatch.so");
  }

  private String flag() {
    return "-fsanitize=" + sanitizer;
  }

  private Path job(String program) {
    return compiled(Project.program("gcc"), source(program), flag(), "-pthread");
  }

  private Command run(Object... job) {
    // GCC 12's sanitizers cannot cope with all the address randomisation of newer kernels.
    List<?> fixed =
        Command.of("setarch", "-R", "true").run().status() == 0
            ? List.of("setarch", "-R")
            : List.of();
    return Command.of("setsid", "--wait")
        .with(fixed.toArray())
        .with(
            BUILT.computeIfAbsent(sanitizer, same -> build()),
            "--wait=0",
            "--guard=1ms",
            "--shared=.")
        .with(job)
        .in(out)
        .env("CHUNKWATCH_SPOOL", spool)
        // run frees nothing, and a cancelled thread leaves poison where the signal stack is set.
        .env("ASAN_OPTIONS", "symbolize=0:detect_leaks=0:use_sigaltstack=0")
        // Looking up symbols would call the hooks from inside the report; addr2line does it later.
        .env("TSAN_OPTIONS", "symbolize=0:halt_on_error=1")
        .within(Duration.ofMinutes(1));
  }

  private Path build() {
    Path libexec = LIBEXEC.resolveSibling("sanitized/" + sanitizer + "/libexec");
    Command.of(
            Project.file("producers/native/build.sh"),
            LIBEXEC.resolveSibling("generated-c"),
            libexec)
        .env("CC", Project.program("gcc"))
        .env("CFLAGS", "-O0 -g1 -fno-sanitize-recover=all " + flag())
        .output();
    return libexec.resolve("chunkwatch-run");
  }
}
