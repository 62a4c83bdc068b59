package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.cli.e2e.Site.Settled;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ZarrRaceIT {
  private final Site site = Site.shared();

  @ParameterizedTest
  @EnumSource(names = {"OLD", "CURRENT"})
  void aTornReadIsBlamedOnTheOtherWriters(Python python) {
    Settled job = race(python, 1, "--mode", "torn");

    assertThat(job.kinds()).containsExactly("decode-failed");
    JsonNode evidence = job.evidence("decode-failed");
    assertThat(evidence.get("cause").asText()).isEqualTo("concurrent-write");
    assertThat(evidence.get("chunk").asText()).isEqualTo("time/0");
    assertThat(evidence.get("writers").findValues("pid"))
        .hasSize(3)
        .doesNotContain(evidence.at("/reader/pid"));
    assertThat(job.words()).isEqualTo(Map.of("combined.zarr", "intact"));
  }

  @ParameterizedTest
  @EnumSource(names = {"OLD", "CURRENT"})
  void aLostUpdateFailsTheJobThoughTheStoreVerifies(Python python) {
    Settled job = race(python, 0, "--mode", "lost");

    assertThat(job.kinds()).containsExactly("write-conflict");
    assertThat(job.evidence("write-conflict").get("chunks"))
        .map(JsonNode::asText)
        .containsExactly("temperature/0.0.0", "temperature/1.0.0");
    assertThat(job.alert("write-conflict").get("advice").asText()).contains("(12, 64, 64)");
    assertThat(job.words()).isEqualTo(Map.of("combined.zarr", "intact"));
    assertThat(job.status()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({"OLD, torn", "CURRENT, torn", "OLD, lost", "CURRENT, lost"})
  void theHealthyTwinsRaiseNothing(Python python, String mode) {
    race(python, 0, "--mode", mode, "--healthy").assertHealthy("combined.zarr");
  }

  private Settled race(Python python, int status, String... flags) {
    String job = python + String.join("", flags);
    Command.Result result =
        site.submit(job, python.executable(), Site.example("zarr_race.py"), site.folder(job))
            .with((Object[]) flags)
            .run();
    assertThat(result.status()).as(result.err()).isEqualTo(status);
    return site.settle(job);
  }
}
