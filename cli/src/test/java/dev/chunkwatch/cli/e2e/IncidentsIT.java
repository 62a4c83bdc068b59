package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.cli.StartsEarly;
import dev.chunkwatch.cli.e2e.Site.Settled;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The programs of examples/ that have no test class of their own, each with its healthy twin. */
@StartsEarly
class IncidentsIT {
  private final Site site = Site.shared();

  @Test
  void aWorkerThatDiesTwiceOnOneFileIsOneAlertWithBothAttempts() {
    Settled job = example("oom", List.of(), "split_oom.py", "--mode", "oom");

    assertThat(job.kinds()).containsExactly("missing-close");
    assertThat(job.alert("missing-close").get("path").asText()).endsWith("/row_007.nc");
    JsonNode evidence = job.evidence("missing-close");
    assertThat(evidence.get("rss_bytes").asLong()).isGreaterThan(300L << 20);
    assertThat(evidence.get("earlier_attempts")).hasSize(1);
    assertThat(evidence.at("/earlier_attempts/0/pid")).isNotEqualTo(evidence.get("pid"));
    assertThat(job.words().values()).hasSize(12).filteredOn("intact"::equals).hasSize(11);
  }

  @Test
  void tasksThatAllWriteTheSameSliceAreDuplicates() {
    Settled job = example("same-slice", List.of(), "split_oom.py", "--mode", "same-slice");

    assertThat(job.kinds()).containsExactly("duplicate-output");
    assertThat(job.evidence("duplicate-output").get("files")).hasSize(12);
  }

  @Test
  void aHealthySplitRaisesNothing() {
    example("split", List.of(), "split_oom.py", "--healthy")
        .assertHealthy(
            IntStream.range(0, 12).mapToObj("row_%03d.nc"::formatted).toArray(String[]::new));
  }

  @ParameterizedTest
  @ValueSource(strings = {"hdf5", "zarr"})
  void aFullDiskIsNamed(String format) {
    new SmallDisk(site.folder("may-mount"), "4k").close();

    Settled job = example("full-" + format, List.of(), "disk_full.py", "--format", format);

    JsonNode evidence = job.evidence("write-failed");
    assertThat(evidence.get("errno").asText()).isEqualTo("ENOSPC");
    assertThat(evidence.get("mount").asText())
        .isEqualTo(site.folder("full-" + format) + "/scratch");
    assertThat(evidence.get("memory_backed").asBoolean()).isTrue();
    assertThat(evidence.get("node_local").asBoolean()).isTrue();
    assertThat(
            example("roomy-" + format, List.of(), "disk_full.py", "--format", format, "--healthy")
                .kinds())
        .isEmpty();
  }

  @Test
  void reopeningEveryResultIsAStormOnASharedFileSystem() {
    Settled storm = example("storm", List.of("--shared", site.folder("storm")), "open_storm.py");
    Settled calm =
        example("calm", List.of("--shared", site.folder("calm")), "open_storm.py", "--healthy");

    assertThat(storm.kinds()).containsExactly("open-storm");
    assertThat(storm.evidence("open-storm").get("rate").asInt()).isGreaterThanOrEqualTo(1000);
    assertThat(storm.evidence("open-storm").at("/busiest_paths/0").asText())
        .startsWith(site.folder("storm").toString());
    calm.assertHealthy(
        IntStream.range(0, 200).mapToObj("result_%03d.h5"::formatted).toArray(String[]::new));
  }

  @ParameterizedTest
  @CsvSource({"openmpi, -shlib", "openmpi, -noshlib", "mpich, -shlib", "mpich, -noshlib"})
  void theRankThatNeverClosesIsNamedWhileTheOthersWait(String mpi, String linking) {
    String job = mpi + linking;
    Path out = site.folder(job);
    Path program = out.resolve("close_hang");
    Command.of(
            Project.program("h5pcc." + mpi), linking, "-o", program, Site.example("close_hang.c"))
        .in(out)
        .output();

    try (var hanging = launch(mpi, job, program, out, 120).start()) {
      JsonNode evidence = site.awaitAlert(job, "close-hang").get("evidence");

      assertThat(hanging.process().isAlive()).isTrue();
      assertThat(evidence.get("waiting_ranks")).map(JsonNode::asInt).containsExactly(0, 1, 2);
      assertThat(evidence.get("missing_ranks")).map(JsonNode::asInt).containsExactly(3);
      assertThat(evidence.at("/missing/0/last_call").asText()).isEqualTo("MPI_Recv");
    }
    launch(mpi, job + "-healthy", program, out.resolve("healthy"), "--healthy").output();
    site.settle(job + "-healthy").assertHealthy("cutouts.h5");
  }

  private Command launch(String mpi, String job, Object... program) {
    return site.submitRanks(job, mpi, 4).with(program);
  }

  private Settled example(String job, List<?> flags, String script, String... arguments) {
    site.submit(job, flags, Python.CURRENT.executable(), Site.example(script), site.folder(job))
        .with((Object[]) arguments)
        .run();
    return site.settle(job);
  }
}
