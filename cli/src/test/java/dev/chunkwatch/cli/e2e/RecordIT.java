package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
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
import org.junit.jupiter.api.Test;

/** Jobs that are recorded on nodes with no Java, and ingested elsewhere. */
class RecordIT {
  private final Site site = Site.shared();

  @Test
  void aLateIngestGivesTheAlertsVerdictsReplayAndSalvageOfALiveRunAndASecondNothing()
      throws IOException {
    Path records = site.folder("late-records");
    Path killed = site.folder("late-killed");
    Path healthy = site.folder("late-healthy");
    Object[] writer = {Python.CURRENT.executable(), Site.example("swmr_killed.py")};
    try (var one =
        recorded("late-killed", records, "--deadline=1h").with(writer).with(killed).start()) {
      assertThat(
              recorded("late-healthy", records).with(writer).with(healthy, "--healthy").run().err())
          .isEmpty();
      assertThat(one.await().status()).isEqualTo(137);
    }

    assertThat(site.command("ingest", records).output())
        .contains("job late-killed: ", "job late-healthy: ");

    Settled whole = site.settle("late-healthy");
    whole.assertHealthy("events.h5");
    Settled settled = site.settle("late-killed");
    assertThat(settled.kinds()).containsExactlyInAnyOrder("missing-close", "unflushed-swmr");
    assertThat(settled.evidence("missing-close").get("signal").asInt()).isEqualTo(9);
    assertThat(Site.lines(site.command("replay", "--job", "late-killed", "--json").output()))
        .containsExactlyInAnyOrderElementsOf(settled.alerts());
    Path saved = killed.resolve("saved.h5");
    site.command("salvage", killed.resolve("events.h5"), "-o", saved).run();
    String check =
        "import sys, h5py; from swmr_killed import expected_rows; rows = h5py.File(sys.argv[1])['events'];"
            + " print((rows[:100000] == expected_rows(0, 100000)).all())";
    assertThat(Python.CURRENT.command("-B", "-c", check, saved).in(Site.example("")).output())
        .isEqualTo("True\n");

    assertThat(site.command("ingest", records).output()).isEqualTo("Nothing new.\n");
    assertThat(site.alerts("late-killed")).isEqualTo(settled.alerts());
  }

  @Test
  void aCloseHangAcrossTwoHostsNamesTheMissingRankWhileItHangs() throws IOException {
    Path out = site.folder("two-host-hang");
    Path program = out.resolve("close_hang");
    Path log = out.resolve("alerts.jsonl");
    Command.of(
            Project.program("h5pcc.openmpi"), "-shlib", "-o", program, Site.example("close_hang.c"))
        .in(out)
        .output();

    try (var hosts = new Hosts();
        var ingest =
            site.command("ingest", out.resolve("records"), "--follow", "--alert-log", log).start();
        var hanging =
            hosts
                .on(Hosts.FIRST, withoutJava())
                .with(
                    "--job",
                    "two-host-hang",
                    "--shared",
                    out,
                    "--record",
                    out.resolve("records"),
                    "--")
                .with(hosts.mpirun(2))
                .with(program, out, 120)
                .start()) {
      JsonNode evidence = site.awaitAlert("two-host-hang", "close-hang").get("evidence");

      assertThat(hanging.process().isAlive()).as(hanging.err() + ingest.err()).isTrue();
      assertThat(evidence.get("waiting_ranks")).map(JsonNode::asInt).containsExactly(0, 1, 2);
      assertThat(evidence.get("missing_ranks")).map(JsonNode::asInt).containsExactly(3);
      assertThat(evidence.at("/missing/0/host").asText()).isEqualTo(Hosts.SECOND);
      assertThat(evidence.at("/missing/0/last_call").asText()).isEqualTo("MPI_Recv");
      Polls.until(() -> assertThat(Files.readString(log)).contains("close-hang"));
    }
  }

  @Test
  void aRecordThatStopsInMidJobIsALostNodeAndAFullFolderIsAGap() throws IOException {
    Path records = site.folder("stopped-records");
    Path out = site.folder("stopped");
    // The end of a pid namespace kills the job, run and the recorder at once, as a node's does.
    String job =
        "exec 3> $0/open.h5; printf '\\211HDF\\r\\n\\032\\n' >&3; until grep -qs open.h5 $1/*; do sleep 0.1; done; echo recorded; sleep 600";
    try (var node =
        Command.of("unshare", "--pid", "--kill-child", "--mount-proc")
            .with(withoutJava())
            .with("--job", "stopped", "--record", records, "sh", "-c", job, out, records)
            .env("CHUNKWATCH_SPOOL", out.resolve("spool"))
            .start()) {
      Polls.until(() -> assertThat(node.out() + node.err()).isNotEmpty());
      assumeTrue(!node.err().startsWith("unshare"), "namespaces need root");
    }
    try (var disk = new SmallDisk(site.folder("full-records"), "4k")) {
      Files.write(disk.path().resolve("filler"), new byte[4096]);
      Command.Result full = recorded("no/room", disk.path(), "sh", "-c", "exit 7").run();
      assertThat(full.status()).isEqualTo(7);
      assertThat(full.err()).hasLineCount(1).contains("cannot record", "No space left");

      assertThat(
              site.command("ingest", records, disk.path(), "--set", "agent-lost.after=5s")
                  .run()
                  .err())
          .contains("stops in mid-job", "was full");
    }

    assertThat(site.awaitAlert("no/room", "capture-gap").at("/evidence/cause").asText())
        .contains("full");
    assertThat(site.awaitAlert("stopped", "agent-lost").at("/evidence/open_targets").asInt())
        .isOne();
    assertThat(site.awaitAlert("stopped", "missing-close").get("summary").asText())
        .contains("went silent");
  }

  private Command recorded(String job, Path records, Object... more) throws IOException {
    return Command.of(withoutJava())
        .with("--job", job, "--record", records, "--wait", "60s")
        .with(more)
        .env("CHUNKWATCH_SPOOL", site.spool());
  }

  /** The installed {@code run}, with a PATH of the few programs that the jobs here need. */
  private Object[] withoutJava() throws IOException {
    Path bin = site.folder("node-bin");
    for (String name : List.of("bash", "readlink", "sh", "grep", "sleep", "env", "orted")) {
      if (!Files.exists(bin.resolve(name))) {
        Files.createSymbolicLink(bin.resolve(name), Project.program(name));
      }
    }
    return new Object[] {
      "env", "-u", "JAVA_HOME", "PATH=" + bin, Project.file("cli/target/dist/bin/chunkwatch"), "run"
    };
  }
}
