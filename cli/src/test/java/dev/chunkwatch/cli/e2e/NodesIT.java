package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.cli.e2e.Site.Settled;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What takes namespaces or control groups to show, and so takes root. */
class NodesIT {
  private final Site site = Site.shared();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void twoHostsWithClocksMinutesApartGiveTheAlertsOfOne(boolean twoHosts) {
    String job = twoHosts ? "two-hosts" : "one-host";
    Path out = site.folder(job);
    List<Object> task =
        List.of(
            Project.file("chunkwatch"),
            "run",
            "--job",
            job,
            "--shared",
            out,
            "--wait",
            "60s",
            "--",
            Python.CURRENT.executable(),
            Site.writer("task.py"),
            out);
    Command second = twoHosts ? onAnotherHost() : Command.of();

    try (var first = site.asClient(Command.of(task.toArray()).with(0)).start()) {
      site.asClient(second).with(task.toArray()).with(1);
      if (twoHosts) {
        second.env("CHUNKWATCH_SPOOL", site.root.resolve("node2-spool"));
      }
      Command.Result killed = second.run();
      assertThat(killed.status()).as(killed.err()).isEqualTo(137);
      assertThat(first.await().status()).isZero();
    }

    Settled settled = site.settle(job);
    assertThat(settled.kinds()).containsExactlyInAnyOrder("write-conflict", "missing-close");
    assertThat(settled.alert("write-conflict").get("path").asText()).endsWith("/shared_chunk.zarr");
    assertThat(Set.copyOf(settled.evidence("write-conflict").findValuesAsText("host")))
        .hasSize(twoHosts ? 2 : 1);
    assertThat(settled.words())
        .isEqualTo(
            Map.of(
                "shared_chunk.zarr",
                "intact",
                "in_turn.zarr",
                "intact",
                "killed.h5",
                "incomplete"));
  }

  @Test
  void aKillForLackOfMemoryIsToldFromAnyOther() throws IOException {
    Path group = ownControlGroup().resolve(site.root.getFileName());
    assumeTrue(group.toFile().mkdir(), "making a control group needs root");
    try {
      Optional<Path> limit =
          Stream.of("memory.max", "memory.limit_in_bytes")
              .map(group::resolve)
              .filter(Files::exists)
              .findFirst();
      assumeTrue(limit.isPresent(), "the memory controller is not delegated");
      Files.writeString(limit.orElseThrow(), "200M");
      String limited = "echo $$ > $0/cgroup.procs; exec \"$@\"";
      Path out = site.folder("oom-kill");

      // The agent must have seen the writer alive, as it has by the time of an alert about it.
      try (var job =
          site.submit(
                  "oom-kill",
                  List.of("--deadline", "4m"),
                  "sh",
                  "-c",
                  limited,
                  group,
                  Python.CURRENT.executable(),
                  Site.writer("faults.py"),
                  out,
                  "outgrow_memory")
              .start()) {
        site.awaitAlert("oom-kill", "deadline-near");
        Files.createFile(out.resolve("go"));
        assertThat(job.await().status()).isEqualTo(137);
      }

      JsonNode alert = site.settle("oom-kill").alert("missing-close");
      assertThat(alert.at("/evidence/out_of_memory").asBoolean()).isTrue();
      assertThat(alert.get("advice").asText()).contains("more memory");
    } finally {
      await().until(() -> group.toFile().delete());
    }
  }

  private static Path ownControlGroup() throws IOException {
    String groups = Files.readString(Path.of("/proc/self/cgroup"));
    Matcher versionOne = Pattern.compile(":memory:(.*)").matcher(groups);
    return versionOne.find()
        ? Path.of("/sys/fs/cgroup/memory", versionOne.group(1))
        : Path.of("/sys/fs/cgroup", groups.substring(groups.indexOf("0::") + 3).strip());
  }

  /** Another host name, with both clocks ten minutes ahead for the command. */
  private static Command onAnotherHost() {
    Object[] unshare = {"unshare", "--uts", "--time", "--monotonic", 600, "--fork"};
    assumeTrue(Command.of(unshare).with("true").run().status() == 0, "namespaces need root");
    String script =
        "echo node2 > /proc/sys/kernel/hostname; \"$0\" -m -f +10m sh -c '\"$@\"; exit $?' - \"$@\"";
    return Command.of(unshare)
        .with("sh", "-c", script, Project.program("faketime"))
        .env("FAKETIME_DONT_FAKE_MONOTONIC", 1);
  }
}
