package dev.chunkwatch.queries.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.JobLaunch;
import java.util.List;
import org.junit.jupiter.api.Test;

class RankCoverageTest {
  @Test
  void thoseThatWouldReadTheSameShareAPhrase() {
    List<JobLaunch> launches =
        List.of(new JobLaunch("a", 2, 2), new JobLaunch("a", 4, 3), new JobLaunch("b", 2, 2));

    assertThat(RankCoverage.describe(launches))
        .containsExactly("watched 2 of 2 ranks in each of 2 launches", "watched 3 of 4 ranks");
  }
}
