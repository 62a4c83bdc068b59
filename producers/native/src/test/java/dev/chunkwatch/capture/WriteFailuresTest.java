package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Writes that the file system refuses. Small disks are mounted in a namespace of the test's own.
 */
class WriteFailuresTest extends CaptureTestBase {
  private Command.Result inNamespace(Object... command) {
    Path unshare = Project.program("unshare");
    Project.require(
        Command.of(unshare, "-rm", "true").run().status() == 0, "unshare -rm is not allowed here");
    return captured(Command.of(unshare, "-rm").with(command)).run();
  }

  private Command.Result onSmallDisk(String script) {
    return inNamespace(
        "bash",
        "-c",
        "mkdir 'my disk'; mount -t tmpfs -o size=64k,nr_inodes=8 none 'my disk'; cd 'my disk';"
            + script);
  }

  @ParameterizedTest
  @CsvSource({"hdf5, field.h5", "zarr, field.zarr"})
  void aFullDiskIsBlamedOnTheTargetAndNamesItsMount(String format, String target) {
    assertThat(
            inNamespace(
                    Python.CURRENT.executable(), example("disk_full.py"), out, "--format", format)
                .status())
        .isEqualTo(1);

    Journal writer = journals().get(0);
    assertThat(writer.all(Entry.Opened.class))
        .extracting("path")
        .containsExactly(path("scratch/" + target));
    assertThat(writer.all(Entry.WriteFailed.class))
        .hasSizeBetween(1, 4)
        .extracting("handle", "error", "mount", "fileSystem", "shared", "freeBytes")
        .containsOnly(tuple(1, "ENOSPC", path("scratch"), "tmpfs", false, 0L));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "seq 100000 > log",
        "dd if=/dev/zero of=log",
        "awk 'BEGIN { while (i++ < 99999) printf \"%d\", i }' > log",
        "fallocate -l 1M log",
        "mkdir 1 2 3 4 5 6 7 log",
        "touch 1 2 3 4 5 6 7 log"
      })
  void aFullDiskCountsForAnyFile(String script) {
    onSmallDisk(script);

    assertThat(all(Entry.WriteFailed.class))
        .hasSizeBetween(1, 2)
        .extracting("handle", "error", "path", "mount", "fileSystem")
        .containsOnly(tuple(0, "ENOSPC", path("my disk/log"), path("my disk"), "tmpfs"));
  }

  @Test
  void aReadOnlyDiskCountsOnlyForTargets() {
    onSmallDisk(
        "mkdir s; echo {} > s/zarr.json; mount -o remount,ro .; touch cache; mkdir folder; touch s/0");

    assertThat(all(Entry.WriteFailed.class))
        .extracting("error", "path")
        .containsExactly(tuple("EROFS", path("my disk/s/0")));
  }

  @Test
  void aFileSizeLimitIsAFailureOfTheTarget() {
    Path rows = compiled(Project.program("h5cc"), source("rows.c"), "-noshlib");

    shell("trap '' XFSZ; ulimit -f 1024; '" + rows + "' plain kill").run();

    assertThat(all(Entry.WriteFailed.class))
        .extracting("handle", "error")
        .containsOnly(tuple(1, "EFBIG"));
  }

  @Test
  void errorsThatOnlySyncCloseOrRenameReportAreSeenThroughAnotherPreload() {
    Path server = compiled(Project.program("gcc"), source("bad_server.c"), "-shared", "-fPIC");

    testCase("writes.c", "meets_late_errors")
        .env("LD_PRELOAD", LIBEXEC + "/libchunkwatch.so:" + server)
        .output();

    assertThat(all(Entry.WriteFailed.class))
        .extracting("handle", "call", "error", "path")
        .containsExactly(
            tuple(1, "fsync", "EIO", path("t")),
            tuple(1, "close", "EDQUOT", path("t")),
            tuple(0, "rename", "ESTALE", path("u")));
  }

  @Test
  void devicesAndPipesAreNoDisks() {
    shell("seq 10 > /dev/full || true; trap '' PIPE; seq 1000000 | true").run();

    assertThat(journals()).isEmpty();
  }

  @Test
  void aFullSpoolCostsTheJobNothing() {
    Path job = compiled(Project.program("gcc"), source("safety.c"), "-pthread");

    var result =
        onSmallDisk(
            "export CHUNKWATCH_SPOOL=$PWD; cd ..; '" + job + "' threads && '" + job + "' threads");

    assertThat(result).isEqualTo(new Command.Result(0, "", ""));
  }
}
