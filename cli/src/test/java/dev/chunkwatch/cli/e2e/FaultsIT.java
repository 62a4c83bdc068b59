package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.cli.e2e.Site.Settled;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FaultsIT {
  private final Site site = Site.shared();

  @Test
  void everyWayOfLeavingAFileOpenIsMissingClose() {
    Settled job = suffer("unclosed");

    assertThat(job.kinds()).containsOnly("missing-close");
    assertThat(byName(job, "/evidence/ended"))
        .isEqualTo(
            Map.of(
                "child.dat", "exited with status 0",
                "no extension", "exited with status 0",
                "classic.nc", "killed by SIGTERM",
                "modern.nc", "killed by SIGTERM"));
    assertThat(job.status()).isEqualTo(1);
  }

  @Test
  void aDeathWithManyFilesOpenIsOneIncident() {
    int files = Integer.getInteger("chunkwatch.cases", 300);
    fault("many", List.of(), "die_with_many_open", files).run();

    Settled job = site.settle("many");

    assertThat(job.kinds()).hasSize(files).containsOnly("missing-close");
    String incident = job.alerts().get(0).get("incident").asText();
    assertThat(site.command("alerts", "--job", "many").output())
        .containsOnlyOnce("missing-close")
        .contains("All " + files + ": chunkwatch alerts --incident " + incident);
    assertThat(site.command("alerts", "--incident", incident, "--json").output())
        .hasLineCount(files);
  }

  @Test
  void unflushedDataNearTheDeadlineIsWarnedOf() {
    try (var job = fault("late", List.of("--deadline", "4m"), "wait_unflushed").start()) {
      JsonNode evidence = site.awaitAlert("late", "deadline-near").get("evidence");

      assertThat(evidence.get("seconds_left").asInt()).isBetween(120, 240);
      assertThat(evidence.get("unflushed_bytes").asInt()).isEqualTo(4096 * 8);
      assertThat(job.process().isAlive()).isTrue();
    }
  }

  @Test
  void aFailedWriterLeavesIncompleteOutputEvenIfItClosed() {
    Settled job = suffer("fail_half_way");

    assertThat(job.kinds()).hasSize(3).containsOnly("incomplete-output");
    Map<String, String> missing = byName(job, "/evidence/missing/0");
    assertThat(missing.get("half.h5")).contains("[4:8, 0:64]");
    assertThat(missing.get("half.zarr")).contains("[4:8, 0:64]");
    assertThat(missing.get("contiguous.h5")).matches("at least 76.\\.. KiB of its 1.0 MiB");
    assertThat(job.status()).isEqualTo(1);
  }

  @Test
  void anUnmetExpectationNamesWhatIsMissingAndWhatIsBad() {
    Path out = site.folder("expect");
    fault("expect", List.of("--expect", "part_*.h5=6"), "skip_some").in(out).output();

    JsonNode evidence = site.settle("expect").evidence("incomplete-output");

    assertThat(evidence.get("missing").asInt()).isEqualTo(1);
    assertThat(evidence.get("missing_names")).singleElement().asString().contains("part_2.h5");
    assertThat(evidence.get("bad")).map(JsonNode::asText).containsExactly(out + "/part_4.h5");
    assertThat(site.command("status", "--job", "expect").run().out())
        .contains("part_*.h5: 5 of 6 written");
  }

  @Test
  void twoProcessesWritingOneFileConflict() {
    assertThat(
            suffer("two_writers").evidence("write-conflict").get("writers").findValuesAsText("pid"))
        .doesNotHaveDuplicates()
        .hasSize(2);
  }

  @Test
  void twoThreadsUpdatingOneShardConflict() {
    Settled job = suffer("threads_share_a_shard");

    assertThat(job.evidence("write-conflict").get("chunks"))
        .map(JsonNode::asText)
        .containsExactly("c/0/0");
    assertThat(job.alert("write-conflict").get("advice").asText()).contains("(8, 64)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"empty_own", "empty_then_fail_on_lock"})
  void emptyingAFinishedFileIsCritical(String fault) {
    Settled job = suffer(fault);

    assertThat(job.kinds()).containsExactly("overwritten");
    assertThat(job.alert("overwritten").get("severity").asText()).isEqualTo("critical");
  }

  @Test
  void aJobThatOnlyReadsIsToldOfLastingDamage() {
    Path out = site.folder("reader");
    unwatched(out, "compressed");
    unwatched(out, "damage");

    assertThat(fault("reader", List.of(), "read_all").output()).hasLineCount(4);

    Settled job = site.settle("reader");
    assertThat(job.verdicts()).isEmpty();
    assertThat(byName(job, "/evidence/chunk"))
        .isEqualTo(
            Map.of(
                "gzip.h5",
                "x",
                "gzip.zarr",
                "c/1/0",
                "zstd.zarr",
                "c/1/0",
                "crc32c.zarr",
                "c/1/0"));
    assertThat(byName(job, "/evidence/cause").values()).containsOnly("persistent");
    assertThat(job.status()).isEqualTo(1);
  }

  @Test
  void bytesThatChangeAfterTheyWereWrittenAreFoundThoughTheyDecode() throws IOException {
    suffer("plain").assertHealthy("plain.h5", "plain.zarr");
    Path out = site.folder("plain");
    unwatched(out, "damage");
    Files.delete(out.resolve("plain.zarr/c/3/0"));
    assertThat(site.command("verify", "--allow-gaps", out).run().status()).isZero();

    Command.Result again = site.command("revalidate", "--json", out).run();

    assertThat(again.status()).isEqualTo(1);
    assertThat(Site.lines(again.out()))
        .hasSize(2)
        .allMatch(verdict -> verdict.get("verdict").asText().equals("damaged"));
    Settled job = site.settle("plain");
    assertThat(job.kinds()).containsExactly("content-mismatch", "content-mismatch");
    assertThat(job.alerts())
        .flatMap(alert -> alert.at("/evidence/chunks").valueStream().map(JsonNode::asText).toList())
        .containsExactlyInAnyOrder("x/1", "c/1/0", "c/3/0");
  }

  @Test
  void aGateDoesNotPassOnAVerdictThatIsVisiblyOutdated() {
    fault("outdated", List.of(), "plain").output();
    site.settle("outdated").assertHealthy("plain.h5", "plain.zarr");
    Path out = site.folder("outdated");
    Command.of("truncate", "-s", 1000, out.resolve("plain.h5")).output();
    Command.of("rm", "-r", out.resolve("plain.zarr")).output();

    assertThat(site.settle("outdated").words())
        .isEqualTo(Map.of("plain.h5", "damaged", "plain.zarr", "unverified"));
  }

  @Test
  void aFillingDiskIsForecast() {
    try (SmallDisk disk = new SmallDisk(site.folder("filling"), "32m")) {
      fault("filling", List.of(), "fill_slowly").output();

      JsonNode evidence = site.settle("filling").evidence("space-low");
      assertThat(evidence.get("mount").asText()).isEqualTo(disk.path().toString());
      assertThat(evidence.get("memory_backed").asBoolean()).isTrue();
      assertThat(evidence.get("seconds_left").asInt()).isLessThan(60);
    }
  }

  @Test
  void aFullDiskCountsEvenUnderALog() {
    try (SmallDisk disk = new SmallDisk(site.folder("log"), "64k")) {
      site.submit("log", "sh", "-c", "seq 100000 > job.log").in(disk.path()).run();

      JsonNode alert = site.settle("log").alert("write-failed");
      assertThat(alert.get("path").isNull()).isTrue();
      assertThat(alert.at("/evidence/file").asText()).isEqualTo(disk.path() + "/job.log");
      assertThat(alert.at("/evidence/errno").asText()).isEqualTo("ENOSPC");
    }
  }

  private Settled suffer(String fault) {
    fault(fault, List.of(), fault).run();
    return site.settle(fault);
  }

  private Command fault(String job, List<String> flags, Object... arguments) {
    return site.submit(
            job, flags, Python.CURRENT.executable(), Site.writer("faults.py"), site.folder(job))
        .with(arguments);
  }

  private static void unwatched(Path out, String step) {
    Python.CURRENT.command(Site.writer("faults.py"), out, step).output();
  }

  private static Map<String, String> byName(Settled job, String field) {
    Map<String, String> values = new TreeMap<>();
    job.alerts()
        .forEach(
            alert ->
                values.put(
                    Path.of(alert.get("path").asText()).getFileName().toString(),
                    alert.at(field).asText()));
    return values;
  }
}
