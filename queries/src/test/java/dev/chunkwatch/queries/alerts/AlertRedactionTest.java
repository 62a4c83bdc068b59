package dev.chunkwatch.queries.alerts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.schemas.AvroCodec;
import java.util.Objects;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class AlertRedactionTest {
  @BeforeAll
  static void trustTheGeneratedClasses() {
    Objects.requireNonNull(AvroCodec.ALERTS);
  }

  @Test
  void anotherUsersWriterIsLeftOutEvenUnderTheSameJobName() {
    Alert shown =
        shown(
            "Written at once by pid 11 on n1 and task 3, rank 0, pid 22 on n2.",
            """
            {"writers": [{"job": "sim", "user": "ada", "host": "n1", "pid": 11},
                         {"job": "sim", "user": "bob", "host": "n2", "pid": 22, "rank": 0, "task": "3"}]}
            """);

    assertThat(shown.getSummary())
        .isEqualTo("Written at once by pid 11 on n1 and another user's process.");
    assertThat(shown.getEvidence()).contains("n1").doesNotContain("bob", "n2", "22");
  }

  @Test
  void anEarlierJobIsNamedOnlyIfItIsKnownToBeTheSameUsers() {
    String summary = "What job old had finished here was replaced.";
    String evidence = "{\"previous_job\": \"old\", \"previous_user\": %s}";

    assertThat(shown(summary, evidence.formatted("\"ada\"")).getSummary()).isEqualTo(summary);
    assertThat(shown(summary, evidence.formatted("\"bob\"")).toString())
        .doesNotContain("old", "bob");
    assertThat(shown(summary, evidence.formatted("null")).toString()).doesNotContain("old");
  }

  private static Alert shown(String summary, String evidence) {
    return AlertRedaction.forOwner(
        AlertFilterTest.alert("a", "any", "/a").setSummary(summary).setEvidence(evidence).build());
  }
}
